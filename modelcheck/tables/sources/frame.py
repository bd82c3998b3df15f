"""A table that was given in Python."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from modelcheck.tables.sources.source import Source

if TYPE_CHECKING:
    from modelcheck.tables.raw import Raw


@dataclass(frozen=True)
class FrameSource(Source):
    """A data frame, or a dict of arrays. It has no fingerprint, since it can change in place."""

    frame: object = field(repr=False, compare=False)

    def open(self, wanted: frozenset[str], role: str) -> "Raw":
        from modelcheck.tables.formats.frames import scan_frame
        from modelcheck.tables.formats.scans import gather

        return gather(role, [(role, scan_frame(self.frame, role))])

    def is_same_table(self, other: Source) -> bool:
        return isinstance(other, FrameSource) and self.frame is other.frame
