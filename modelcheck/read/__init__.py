"""The second stage: the tables that the plans need.

Rules with the same spans of time share one reading. So a bad cell outside a rule's span is never
looked at for it, and what it reads does not depend on which other rules the file has.
"""

from modelcheck.read.future import future_notes
from modelcheck.read.headers import expanded, unread_faults
from modelcheck.read.loaded import LoadedTable, by_table
from modelcheck.read.requests import RuleTables, read, request_of

__all__ = [
    "LoadedTable",
    "RuleTables",
    "by_table",
    "expanded",
    "future_notes",
    "read",
    "request_of",
    "unread_faults",
]
