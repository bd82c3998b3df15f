"""What every kind of source can do."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import MISSING, dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from modelcheck.errors import ModelcheckError

if TYPE_CHECKING:
    from modelcheck.tables.raw import Raw


@dataclass(frozen=True)
class Source(ABC):
    """Where a table is, as the user said it.

    A kind's fields are its keys in a rule file, but for `base`, the folder that relative paths
    start from. Texts are as typed: `${NAME}` is filled in only at the moment of reading.
    """

    on_spark: ClassVar[bool] = False

    @abstractmethod
    def open(self, wanted: frozenset[str], role: str) -> "Raw":
        """Find the header. `wanted` are names to know it by; `role` names a nameless table."""

    def name(self, role: str) -> str:
        """What to call the table. It holds no secret."""
        return role

    def check(self) -> None:
        """Refuse what is wrong whatever the table holds. Nothing is read."""
        return

    def local_files(self) -> list[Path]:
        """The files on this machine that would be read. Empty if there are none, for any reason."""
        return []

    def fingerprint(self) -> Hashable | None:
        """What tells this content from any other, or None if that cannot be known."""
        return None

    def is_same_table(self, other: "Source") -> bool:
        """Whether both are known to give the same rows."""
        return self == other

    @property
    def secrets(self) -> tuple[str, ...]:
        """The texts that may hold a password or a `${NAME}`, for `hide` and `guarded`."""
        values = (getattr(self, field.name) for field in fields(self))
        return tuple(value for value in values if isinstance(value, str))

    @classmethod
    def key_names(cls) -> tuple[list[str], list[str]]:
        """The keys that a rule file must give for this kind, and those that it may."""
        own = [field for field in fields(cls) if field.name != "base"]
        required = [field.name for field in own if field.default is MISSING]
        return required, [field.name for field in own if field.name not in required]


@contextmanager
def needs_extra(extra: str, name: str) -> Iterator[None]:
    """Around an import: a library that is absent becomes an error with the command to get it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModelcheckError(
            f"{name}: this source needs {error.name}, which is not installed. "
            f'In modelcheck\'s folder, run: pip install ".[{extra}]"'
        ) from None
