"""Where a table is. Each kind of source is a `Source`, which opens as a `Raw` table.

`KINDS` are those that a rule file can name; `source_of_frame` takes a table given in Python.
Rule files are loaded with these types, so each imports its libraries only when it is opened.
"""

from modelcheck.tables.sources.files import FileSource
from modelcheck.tables.sources.frame import FrameSource
from modelcheck.tables.sources.source import Source
from modelcheck.tables.sources.spark import SparkFrame, SparkPath, SparkTable
from modelcheck.tables.sources.sql import QuerySource

__all__ = [
    "KINDS",
    "FileSource",
    "FrameSource",
    "QuerySource",
    "Source",
    "SparkFrame",
    "SparkPath",
    "SparkTable",
    "source_of_frame",
]

KINDS: tuple[type[Source], ...] = (FileSource, QuerySource, SparkPath, SparkTable)


def source_of_frame(frame: object) -> Source:
    """The source for a table that was given in Python."""
    libraries = {kind.__module__.partition(".")[0] for kind in type(frame).__mro__}
    return SparkFrame(frame) if "pyspark" in libraries else FrameSource(frame)
