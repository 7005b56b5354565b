import pandas as pd
import pytest

from wedge_core.store.erasure.mentions import MentionScrubber


@pytest.mark.parametrize(
    ("account", "text", "expected", "is_remaining"),
    [
        ("ab12", "AB12, ab12's and ab12-ring.", "[erased], [erased]'s and [erased]-ring.", False),
        ("ab12", "ab123", "ab123", False),
        ("ab12", "REFab12 ab12.1 ab12-2", "REFab12 ab12.1 ab12-2", True),
        ("ab12", "ab12/2025 20,ab12 给ab12谢", "[erased]/2025 20,[erased] 给[erased]谢", False),
        ("100000002", "order 100000002", "order 100000002", True),
        ("ab12", "ab12-two is another account", "ab12-two is another account", False),
        ("ab12", "ab12@example.org", "ab12@example.org", True),
        ("ann@x.org", "jo.ann@x.org or ann@x.org.uk", "jo.ann@x.org or ann@x.org.uk", True),
        ("ann@x.org", "Ask Ann@x.org.", "Ask [erased].", False),
        ("rent", "Rent for May", "Rent for May", True),
        ("12", "12.50 at 10:12 on 2025-12-01", "12.50 at 10:12 on 2025-12-01", False),
    ],
)
def test_mention_is_replaced_only_where_it_is_certain(account, text, expected, is_remaining):
    scrubber = MentionScrubber(account, [pd.Index([account, "ab12-two"])])
    assert scrubber.scrub_text(text, "notes") == expected
    assert bool(scrubber.remaining_counts) == is_remaining
