"""The SQL of `where`, `derive`, `share` and `count`.

`parse_condition` and `check_derived` check a text without any data, and `quoted` puts a column's
name into one. `tables.computed` computes them. The SQL parser is imported only on first use.
"""

from modelcheck.tables.expressions.where import Condition, check_derived, parse_condition, quoted

__all__ = ["Condition", "check_derived", "parse_condition", "quoted"]
