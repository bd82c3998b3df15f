"""Why a rule missed: the slices that account for it, and its worst rows.

misses -> cases (one result's rows) -> blame (a number a row) -> columns, bins (codes a row)
       -> search (on one half) -> confirm (on the other) -> conditions -> findings -> views
"""

from modelcheck.explain.explanation import Explanation, explain

__all__ = ["Explanation", "explain"]
