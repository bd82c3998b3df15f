"""A rule file, with what the command line or Python lays over it, becomes a Suite."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from modelcheck.errors import at
from modelcheck.metrics import plugins
from modelcheck.metrics.declaration import Metric
from modelcheck.rules import consistency
from modelcheck.rules.keys import KEYS
from modelcheck.rules.keys.contract import clause_rule, column_rules
from modelcheck.rules.keys.rule import DEFAULTS
from modelcheck.rules.merge import Merged, merged
from modelcheck.rules.nodes import Node
from modelcheck.rules.rule import build_rule
from modelcheck.rules.shapes import record
from modelcheck.rules.suite import Baseline, Clause, Columns, Rule, Suite
from modelcheck.tables.expressions import check_derived

Overrides = Mapping[str, Node]
"""Keys from outside the file. `rules`, `plugins` and `extends` add, and mappings merge."""

MAX_DERIVED = 1000
_FILE = record(KEYS)


def load_suite(file: Path | None, overrides: Overrides) -> Suite:
    """Read a rule file, or with no file, the overrides alone. No table is touched."""
    return build_suite(file, merged(file, overrides))


def default_name(file: Path | None) -> str:
    """The name of a suite that gives itself none: its path, less the endings."""
    if file is None:
        return "rules"
    return re.sub(r"(?<=[^/])(\.modelcheck)?\.[^./]+$", "", file.as_posix())


def build_suite(
    file: Path | None, source: Merged, find: Callable[[str], Metric] | None = None
) -> Suite:
    """Make a Suite of merged keys. With `find` to look metrics up, no plugin is run."""
    places = source.root.entries or {}
    keys: dict[str, Any] = {"name": default_name(file)}
    keys |= _FILE.read(source.root) if places else {}
    if "rules" not in keys and "contract" not in keys:
        raise source.root.error(
            "there are no rules. Add `rules`, a list of checks such as `f1 >= 0.7`."
        )
    keys["plugins"] = _plugins(keys.get("plugins", ()))
    find = find or partial(plugins.find, plugins.catalogue(keys["plugins"]))
    keys["columns"] = columns = Columns(**keys.get("columns", {}))
    keys["derived_at"] = tuple(node.place for _, node in keys.get("derive", {}).values())
    keys["derive"] = _derived(keys.get("derive", {}))
    if baseline := keys.get("baseline"):
        keys["baseline"] = Baseline(**baseline.pop("columns", {}), **baseline)

    written = keys.pop("rules", ())
    defaults = {key: keys.pop(key) for key in DEFAULTS if key in keys}
    keys["where"] = defaults.pop("where", None)
    clauses = list(_contract_rules(keys, defaults, places))
    for rule in clauses[:1]:  # they all have the same options
        consistency.check_rule(rule, columns, places)
    rules = [build_rule(own, node, defaults, columns, places, find) for own, node in written]
    rules = [
        replace(rule, reads_all_rows=True) if keys["where"] and not own.get("where", True) else rule
        for rule, (own, _) in zip(rules, written, strict=True)
    ]
    contract = (rule.clause.column for rule in clauses if rule.clause and rule.clause.column)
    keys["contract"] = tuple({column.column: column for column in contract}.values())
    suite = Suite(
        rules=(*clauses, *rules),
        file=file,
        sha256=source.sha256,
        extended=source.extended,
        owner=defaults.get("owner"),
        **keys,
    )
    consistency.check_suite(suite, defaults, places)
    return suite


def _plugins(named: tuple[tuple[str, Node], ...]) -> tuple[plugins.Plugin, ...]:
    distinct = {
        (name, node.base): plugins.Plugin(name, node.base, node.place) for name, node in named
    }
    return tuple(distinct.values())


def _derived(written: Mapping[str, tuple[str, Node]]) -> tuple[tuple[str, str], ...]:
    names = list(written)
    for position, (name, (text, node)) in enumerate(written.items()):
        if position == MAX_DERIVED:
            raise node.error(f"`derive` may name at most {MAX_DERIVED:,} columns.")
        with at(node.place):
            check_derived(name, text, names[:position], names[position + 1 :])
    return tuple((name, text) for name, (text, _) in written.items())


def _contract_rules(
    keys: dict[str, Any], defaults: Mapping[str, Any], places: Mapping[str, Node]
) -> Iterator[Rule]:
    """The rules that `contract` and `extra_columns` stand for. Both are taken out of `keys`."""
    contract, extra = keys.pop("contract", {}), keys.pop("extra_columns", "allow")
    rules = [rule for column, given in contract.items() for rule in column_rules(column, *given)]
    if extra != "allow":
        if not contract:
            raise places["extra_columns"].error(
                "`extra_columns` are those that the contract does not list. Add `contract`."
            )
        rules.append(clause_rule(Clause(None, "extra_columns"), places["extra_columns"], extra))
    taken = ("last", "delay", "owner") if defaults.get("last") else ("owner",)
    for rule in rules:
        yield replace(rule, **{option: defaults[option] for option in taken if option in defaults})
