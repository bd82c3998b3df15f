"""A rule file, with what the command line or Python lays over it, becomes a Suite."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

from modelcheck.errors import at
from modelcheck.metrics import plugins
from modelcheck.metrics.declaration import Metric
from modelcheck.rules import consistency
from modelcheck.rules.checks import parse_check
from modelcheck.rules.document import parse_yaml, read_bytes
from modelcheck.rules.keys import DEFAULTS, KEYS
from modelcheck.rules.nodes import Node
from modelcheck.rules.shapes import record
from modelcheck.rules.suite import Baseline, Columns, Rule, Suite

Overrides = Mapping[str, Node]
"""Keys from outside the file. `rules` and `plugins` add; `columns` and `baseline` merge."""

_FILE = record(KEYS)


def load_suite(file: Path | None, overrides: Overrides) -> Suite:
    """Read a rule file, or with no file, the overrides alone. No table is touched."""
    given = Node(overrides, "modelcheck")
    keys: dict[str, Any] = {"name": default_name(file)}
    root, digest = given, None
    if file is not None:
        content = read_bytes(file)
        root, digest = parse_yaml(content, file), sha256(content).hexdigest()
        keys |= _FILE.read(root)
    if overrides:
        keys = _overlaid(keys, _FILE.read(given))
    if "rules" not in keys:
        raise root.error("there are no rules. Add `rules`, a list of checks such as `f1 >= 0.7`.")
    places = {**(root.entries or {}), **overrides}
    suite = replace(_suite(keys, places), file=file, sha256=digest)
    consistency.check_joins(suite, places)
    return suite


def default_name(file: Path | None) -> str:
    if file is None:
        return "rules"
    return re.sub(r"(?<=[^/])(\.modelcheck)?\.[^./]+$", "", file.as_posix())


def _overlaid(keys: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    merged = keys | overrides
    for key in keys.keys() & overrides.keys():
        if key in ("rules", "plugins"):
            merged[key] = keys[key] + overrides[key]
        elif key in ("columns", "baseline"):
            merged[key] = keys[key] | overrides[key]
    return merged


def _suite(keys: dict[str, Any], places: Mapping[str, Node]) -> Suite:
    catalogue = plugins.catalogue(
        plugins.Plugin(name, node.base, node.place) for name, node in keys.pop("plugins", ())
    )
    find = partial(plugins.find, catalogue)
    columns = Columns(**keys.pop("columns", {}))
    if baseline := keys.pop("baseline", None):
        baseline = Baseline(**baseline.pop("columns", {}), **baseline)
    written = keys.pop("rules")
    where = keys.pop("where", None)
    # A suite's condition holds for all its rules. If one turns it off, the others each take it.
    is_shared = all(options.get("where", True) for options, _ in written)
    defaults = {key: keys.pop(key) for key in DEFAULTS if key in keys}
    rules = []
    for options, node in written:
        if where and not is_shared and options.get("where", True):
            own = options.get("where")
            options["where"] = f"({where}\n) AND ({own}\n)" if own else where
        rules.append(_rule(options, node, defaults, find))
        own_places = {**(node.entries or {}), "check": options["check"][1]}
        consistency.check_rule(rules[-1], columns, {**places, **own_places})
    for option, needed in consistency.NEEDS.items():
        if defaults.get(option) and not any(getattr(rule, needed) for rule in rules):
            raise places[option].error(consistency.without(option))
    where = where if is_shared else None
    return Suite(rules=tuple(rules), columns=columns, baseline=baseline, where=where, **keys)


def _rule(
    own: dict[str, Any], node: Node, defaults: dict[str, Any], find: Callable[[str], Metric]
) -> Rule:
    options = {key: value for key, value in (defaults | own).items() if value is not None}
    for option, needed in consistency.NEEDS.items():
        if option not in own and needed not in options:  # a default that is of no use here
            options.pop(option, None)
    text, check_node = options.pop("check")
    with at(check_node.place):
        check = parse_check(text, find)
    return Rule(check, node.place, node.line, **options)
