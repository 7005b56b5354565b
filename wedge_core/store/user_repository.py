"""The role of each user. A user has no role until one is assigned."""

from typing import Literal, get_args

import sqlalchemy as sa

from wedge_core.errors import WedgeError, validate_choices
from wedge_core.store import audit
from wedge_core.store.database import Database
from wedge_core.store.schema import people

Role = Literal["viewer", "analyst", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)

_MAX_NAME_LENGTH = 150


def normalize_user_name(name: str) -> str:
    """Strip `name`, and lowercase it if it is an ASCII e-mail address."""
    name = name.strip()
    if not name or not name.isprintable() or len(name) > _MAX_NAME_LENGTH:
        raise WedgeError(
            "A person is named by the e-mail address that they sign in with, in up to "
            f"{_MAX_NAME_LENGTH} printable characters."
        )
    return name.lower() if "@" in name and name.isascii() else name


class UserRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    def list_roles(self) -> dict[str, Role]:
        """Return each user's role, ordered by name."""
        with self._database.read_transaction() as connection:
            rows = connection.execute(people.select().order_by(people.c.name))
            return {row.name: row.role for row in rows}

    def get_role(self, name: str) -> Role | None:
        with self._database.read_transaction() as connection:
            return connection.scalar(sa.select(people.c.role).filter_by(name=name))

    def set_role(self, name: str, role: Role | None, author: str) -> None:
        """Assign `role`, or revoke the user's role with None. An unchanged role writes nothing."""
        validate_choices("role", {role} - {None}, ROLES)
        with self._database.write_transaction() as connection:
            if self.get_role(name) == role:
                return
            connection.execute(people.delete().filter_by(name=name))
            if role:
                connection.execute(people.insert(), {"name": name, "role": role})
            summary = f"Set the role of {name} to {role or 'none'}"
            audit.record_action(connection, author, "role", summary)
