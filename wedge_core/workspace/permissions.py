"""The acting user, and the role check that precedes every command and query."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

from wedge_core.errors import PermissionDeniedError
from wedge_core.store.database import Database
from wedge_core.store.user_repository import ROLES, Role, UserRepository

# The author of work that no user requested, such as a repair or the first run on new data.
SYSTEM_AUTHOR = "Wedge"


@dataclass(frozen=True)
class User:
    """A signed-in user or, without `repository`, the owner of the workspace's files (an admin)."""

    name: str
    repository: UserRepository | None = None

    def get_role(self) -> Role | None:
        """Query the role on each call, so that a revocation takes effect at once."""
        return self.repository.get_role(self.name) if self.repository else "admin"

    def has_role(self, minimum_role: Role) -> bool:
        return is_role_sufficient(self.get_role(), minimum_role)

    def require_role(self, minimum_role: Role) -> Role:
        """Return the user's role, or raise `PermissionDeniedError` if it is insufficient."""
        role = self.get_role()
        if role is None or not is_role_sufficient(role, minimum_role):
            actual = f"the role {role}" if role else "no role"
            raise PermissionDeniedError(
                f"That takes the role {minimum_role}, and {self.name} has {actual}. Ask an admin."
            )
        return role


def is_role_sufficient(role: Role | None, minimum_role: Role) -> bool:
    return role in ROLES[ROLES.index(minimum_role) :]


def list_analyst_names(database: Database, user_name: str) -> list[str]:
    """Return the users to whom `user_name` can assign work. The owner has no stored role."""
    roles = UserRepository(database).list_roles()
    analyst_names = (name for name, role in roles.items() if is_role_sufficient(role, "analyst"))
    return sorted({user_name, *analyst_names})


def require_role[Method: Callable[..., Any]](minimum_role: Role) -> Callable[[Method], Method]:
    """Decorate a method so that it first checks the role of `self.user`."""

    def wrap_method(method: Any) -> Any:
        @wraps(method)
        def call_with_role_check(self: Any, *args: Any, **kwargs: Any) -> Any:
            self.user.require_role(minimum_role)
            return method(self, *args, **kwargs)

        return call_with_role_check

    return wrap_method
