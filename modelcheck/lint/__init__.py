"""What `modelcheck lint` adds to loading a rule file.

`notes` points out rules that are sound but check less than they seem to, and `merged_text` shows a
file together with those that it extends.
"""

from modelcheck.lint.merged_text import merged_text
from modelcheck.lint.notes import notes

__all__ = ["merged_text", "notes"]
