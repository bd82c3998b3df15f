"""`{url, query}`: a table that a database gives."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from modelcheck.errors import ModelcheckError
from modelcheck.tables.sources.secrets import filled_in, hide
from modelcheck.tables.sources.source import Source, needs_extra

if TYPE_CHECKING:
    from modelcheck.tables.raw import Raw


@dataclass(frozen=True)
class QuerySource(Source):
    """One SELECT, and the database to run it on."""

    url: str = field(repr=False)
    query: str
    base: Path = Path()

    def name(self, role: str) -> str:
        return hide(self.url, *self.secrets)

    def check(self) -> None:
        if "${" not in self.url.partition("://")[0]:
            _check_url(self.url)

    def open(self, wanted: frozenset[str], role: str) -> "Raw":
        url = filled_in(self.url).strip()
        _check_url(url)
        with needs_extra("sql", role):
            from modelcheck.tables.sources.sql import open_query
        return open_query(self.name(role), url, filled_in(self.query), self.base, self.secrets)


def _check_url(url: str) -> None:
    if not re.match(r"\s*(postgres(ql)?|sqlite)(\+\w+)?://", url, re.I):
        raise ModelcheckError(
            "a database's `url` starts with postgresql:// or sqlite:///. "
            "From Python, any other database's rows can be given as a frame."
        )
