"""The changes between two suites: their top-level keys, and their rules, paired by meaning.

A key that has no comparison of its own here counts as `changed` whenever it differs.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from modelcheck.diff.changes import Change, Kind, change
from modelcheck.diff.contracts import doubt_about_added
from modelcheck.diff.meaning import differing, measured, sql_meaning, table_meaning
from modelcheck.diff.options import rows_of, rule_changes
from modelcheck.diff.usage import Usage
from modelcheck.diff.versions import Version
from modelcheck.reports.wording import title
from modelcheck.rules.load import default_name
from modelcheck.rules.suite import Rule, Suite
from modelcheck.tables.table import MISSING_WORDS

_NO_MEANING = ("file", "sha256", "extended", "description", "derived_at")
_COMPARED_APART = ("rules", "contract", "plugins")  # a contract is compared through its rules
_MOST_CANDIDATES = 50  # for one rule. Looking no further can overstate a loss, but never hide one.


def compare_suites(old: Version, new: Version) -> list[Change]:
    """Each difference in what two versions of a rule file mean."""
    usage = Usage.of(old.suite)
    changes = [
        found
        for name, before, after in differing(old.suite, new.suite)
        if name not in (*_NO_MEANING, *_COMPARED_APART)
        for found in _key_changes(name, before, after, usage, new.suite)
    ]
    for plugin in old.plugins | new.plugins:
        if (before := old.plugins.get(plugin)) != (after := new.plugins.get(plugin)):
            changes.append(change("changed", f"plugin {plugin}", before, after))
    placed = [replace(found, place=str(new.suite.file)) for found in changes]
    return [*placed, *_paired(usage, new.suite)]


def _key_changes(name: str, before: Any, after: Any, old: Usage, new: Suite) -> Iterator[Change]:
    match name:
        case "name" if (before, after) == (default_name(old.suite.file), default_name(new.file)):
            pass
        case "name" | "owner":
            yield change("neutral", name, before, after)
        case "where" if sql_meaning(before) == sql_meaning(after):
            pass
        case "baseline" | "reference" if before is None and not old.reads_table(name):
            yield change("neutral", name, before, after)
        case "data" | "targets" | "reference":
            yield from _table(name, before, after)
        case "baseline" if before and after:
            for key, was, now in differing(before, after):
                is_table = key == "data"
                changed = [change("changed", f"baseline.{key}", was, now)]
                yield from _table("baseline.data", was, now) if is_table else changed
        case "columns":
            for role, was, now in differing(before, after):
                yield from _role(role, was, now, old)
        case "derive":
            yield from _derived(dict(before), dict(after), old)
        case "missing":
            was, now = (MISSING_WORDS if words is None else words for words in (before, after))
            yield change("changed" if now >= was else "looser", name, was, now)
        case _:
            yield change("changed", name, before, after)


def _table(key: str, before: Any, after: Any) -> Iterator[Change]:
    if table_meaning(before) != table_meaning(after):
        yield change("changed", key, before, after)


def _role(role: str, before: Any, after: Any, old: Usage) -> Iterator[Change]:
    if isinstance(before, tuple) and isinstance(after, tuple) and set(before) == set(after):
        return
    kind: Kind = "changed"
    if before is None and role == "id":
        kind = "tighter"
    elif before is None and role == "time" and not old.reads_column(after):
        kind = "neutral"
    yield change(kind, f"columns.{role}", before, after)


def _derived(before: dict[str, str], after: dict[str, str], old: Usage) -> Iterator[Change]:
    for name in before | after:
        if sql_meaning(before.get(name)) != sql_meaning(after.get(name)):
            is_known = name in before or old.keys_of(name) or old.reads_column(name)
            kind: Kind = "changed" if is_known else "neutral"
            yield change(kind, f"derive.{name}", before.get(name), after.get(name))


def _paired(old: Usage, new: Suite) -> Iterator[Change]:
    """Each old rule against the new one that is nearest to it, and then the rules that are new."""
    taken: set[int] = set()  # the ids of new rules that some old one has become
    outcomes: dict[int, tuple[Rule, list[Change]]] = {}
    # The first round finds rules that are at least as strict, of which one may serve for several.
    # The later ones only choose the most telling way to show a loss.
    rounds: list[tuple[Callable[[Rule], Hashable], bool]] = [
        (lambda rule: (measured(rule), rows_of(rule), rule.cutoff, rule.check.limits), True),
        (lambda rule: (measured(rule), rows_of(rule)), True),
        (lambda rule: (measured(rule), rows_of(rule)), False),
        (lambda rule: (measured(rule), rule.name, rule.check.limits), False),
        (measured, False),
    ]
    for key, is_cover in rounds:
        groups: dict[Hashable, list[Rule]] = {}
        for rule in new.rules:
            groups.setdefault(key(rule), []).append(rule)
        for rule in (rule for rule in old.suite.rules if id(rule) not in outcomes):
            group = groups.get(key(rule), [])
            free = [other for other in group if id(other) not in taken]
            if nearest := _nearest(rule, [*free, *group] if is_cover else free, old, new, is_cover):
                outcomes[id(rule)] = nearest
                taken.add(id(nearest[0]))

    for rule in old.suite.rules:
        removed = [Change("looser", "rule", None, "removed")]
        successor, changes = outcomes.get(id(rule), (rule, removed))
        yield from (replace(c, rule=title(successor), place=successor.place) for c in changes)
    for rule in (rule for rule in new.rules if id(rule) not in taken):
        doubt = doubt_about_added(rule.clause, old) if rule.clause else None
        kind: Kind = "changed" if doubt else "tighter"
        yield Change(kind, "rule", None, "added", doubt, title(rule), rule.place)


def _nearest(
    rule: Rule, candidates: Sequence[Rule], old: Usage, new: Suite, must_cover: bool
) -> tuple[Rule, list[Change]] | None:
    """The candidate with the fewest changes. With `must_cover`, none of them may loosen."""
    found = []
    for candidate in candidates[:_MOST_CANDIDATES]:
        changes = rule_changes(rule, candidate, old, new)
        if not changes:
            return candidate, changes
        if not must_cover or all(each.is_safe for each in changes):
            found.append((candidate, changes))
    return min(found, key=lambda pair: len(pair[1]), default=None)
