"""Wait for a condition that another thread or process establishes."""

import time

TIMEOUT_SECONDS = 60.0
_POLL_INTERVAL_SECONDS = 0.02


def wait_until(predicate, description="", timeout_seconds=TIMEOUT_SECONDS):
    """Call `predicate` until its result is true, and return that result.

    Raises:
        AssertionError: `timeout_seconds` passed first.
    """
    deadline = time.monotonic() + timeout_seconds
    while not (result := predicate()):
        if time.monotonic() > deadline:
            raise AssertionError(
                f"Timed out after {timeout_seconds:g} s waiting for: {description or predicate}"
            )
        time.sleep(_POLL_INTERVAL_SECONDS)
    return result
