"""Handlers of the commands that browser components send through the acknowledged route.

They run in a server thread, outside any script run, so they must not call Streamlit.
"""

from collections.abc import Callable, Mapping
from typing import Any

from wedge_core.workspace.project import Project
from wedge_core.workspace.workspace import Workspace

type Command = Callable[[Workspace, Project, dict[str, Any]], object]


def give_verdicts(
    _workspace: Workspace, project: Project, arguments: dict[str, Any]
) -> dict[str, int | None]:
    """Give one `verdict` to `accounts`, a list of `{"id", "rank"}`.

    Returns:
        The change's `revision`, which is None if the user had already given these verdicts.
    """
    verdict = _require_type("verdict", arguments["verdict"], str)
    ranks = {
        _require_type("id", account["id"], str): _require_positive("rank", account["rank"])
        for account in arguments["accounts"]
    }
    verdicts: dict[str, Any] = dict.fromkeys(ranks, verdict)
    return {"revision": project.labelling.give_verdicts(verdicts, ranks)}


def undo_verdicts(
    _workspace: Workspace, project: Project, arguments: dict[str, Any]
) -> dict[str, str]:
    """Undo the change at `revision`, which gave a verdict to `account_ids`.

    Returns:
        An `outcome`: "undone"; "unchanged" if `revision` is None; "missing" if an erasure removed
        the verdicts; or "already_undone".
    """
    account_ids = [_require_type("id", value, str) for value in arguments["account_ids"]]
    if arguments["revision"] is None:
        return {"outcome": "unchanged"}
    if project.labelling.undo_change(_require_positive("revision", arguments["revision"])):
        return {"outcome": "undone"}
    has_missing_account = (project.dataset.find_account_indices(account_ids) < 0).any()
    return {"outcome": "missing" if has_missing_account else "already_undone"}


def undo_change(workspace: Workspace, project: Project, arguments: dict[str, Any]) -> None:
    """Undo `change`, an `UndoableChange`. If it is None or already undone, nothing changes."""
    change = arguments["change"]
    if change is None:
        return
    if change["version"] is None:
        project.labelling.undo_change(_require_positive("revision", change["revision"]))
    # Only while the replacement is the latest version, so that a retry cannot discard a later one.
    elif _require_positive("version", change["version"]) == project.version.number - 1:
        workspace.versions.restore_version(project.id, change["version"])


def _require_type[Value](name: str, value: object, expected_type: type[Value]) -> Value:
    if not isinstance(value, expected_type) or isinstance(value, bool):
        raise TypeError(f"{name} must be {expected_type.__name__}, not {type(value).__name__}.")
    return value


def _require_positive(name: str, value: object) -> int:
    integer = _require_type(name, value, int)
    if not 0 < integer < 2**31:
        raise TypeError(f"{name}={integer} is not a positive 32-bit integer.")
    return integer


COMMANDS: Mapping[str, Command] = {
    "give_verdicts": give_verdicts,
    "undo_verdicts": undo_verdicts,
    "undo_change": undo_change,
}
