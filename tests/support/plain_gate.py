"""The verdicts on a rule, worked out slowly from rows that are dicts. It shares no code with the
product, and knows two classes, days and a few metrics."""

from datetime import timedelta
from fractions import Fraction
from itertools import product
from typing import NamedTuple

DAY = timedelta(days=1)
UNKNOWN = object()  # a cell of a row that the model left out, if no other table has the column


class Verdict(NamedTuple):
    status: str
    severity: str
    value: Fraction | None = None
    rows: int | None = None
    support: int | None = None
    over_allowance: bool = False  # too many of its rows lack a value


def ratio(part, whole):
    return Fraction(part) / whole if whole else None


def measure(metric, rows, prediction):
    """The value, or None, and the support."""

    def weight(y, p):
        return sum(row.get("w", 1) for row in rows if (row["y_true"], row[prediction]) == (y, p))

    if metric == "rows":
        return len(rows), len(rows)
    if metric == "mae":
        return ratio(weight(0, 1) + weight(1, 0), sum(row.get("w", 1) for row in rows)), len(rows)
    tn, fp, fn, tp = (weight(y, p) for y, p in product((0, 1), repeat=2))
    positives, predicted = (sum(row[name] for row in rows) for name in ("y_true", prediction))
    return {
        "accuracy": (ratio(tp + tn, tn + fp + fn + tp), len(rows)),
        "recall": (ratio(tp, tp + fn), positives),
        "fpr": (ratio(fp, fp + tn), len(rows) - positives),
        "precision": (ratio(tp, tp + fp), max(positives, predicted)),
    }[metric]


class Gate:
    """`rule` has the options as they are written, and the check in pieces."""

    def __init__(self, rule, now):
        self.rule, self.now = rule, now
        self.metric, self.anchor, self.by = rule["metric"], rule["anchor"], rule.get("by", [])
        self.severity = rule.get("severity", "error")
        self.needed = ["y_true", "y_pred", *["w"] * rule["weighted"]]
        if self.metric == "rows":
            self.needed = []
        self.span = None
        if "last" in rule:
            end = now - timedelta(hours=int(rule.get("delay", "0h")[:-1]))
            self.span = (end - timedelta(hours=int(rule["last"][:-1])), end)

    def verdicts(self, rows, reference):
        """By the slice's values."""
        found = self.slices(rows, reference)
        if self.rule["spread"] and found:
            found = {(): self.spread(found)}
        else:
            found = {key: self.judged(*one) for key, one in found.items()}
        found = self.within_allowance(found)
        if not found:
            found = {(): Verdict("inconclusive", self.severity)}
        elif (silent := self.silent_window(rows)) is not None:
            there = [
                self.waived(key, verdict)[:2]
                for key, verdict in found.items()
                if key[-1:] == silent or not silent
            ]
            if ("fail", "error") not in there:  # unless `rows` closes the gate there by itself
                found[() if self.rule["spread"] else silent] = Verdict(
                    "inconclusive", self.severity
                )
        if all(verdict.status == "skipped" for verdict in found.values()):
            found["nothing checked",] = Verdict("inconclusive", self.severity)
        return {key: self.waived(key, verdict) for key, verdict in found.items()}

    def answer(self, row):
        """That of `where: amount > 2`."""
        if "where" not in self.rule:
            return True
        return None if row["amount"] in (None, UNKNOWN) else row["amount"] > 2

    def days(self, rows):
        if self.span:
            first = self.span[0].replace(hour=0)
            days = [first + n * DAY for n in range(30)]
            return [day for day in days if self.span[0] <= day and day + DAY <= self.span[1]]
        days = [row["at"].replace(hour=0) for row in dated(rows)]
        return days and [min(days) + n * DAY for n in range((max(days) - min(days)).days + 1)]

    def scoped(self, rows):
        """The rows that may be the rule's, and its windows."""
        rows = [row for row in rows if self.answer(row) is not False]
        spans = [self.span]
        if "every" in self.rule:
            spans = [(day, day + DAY) for day in self.days(rows)]
        return [row for row in rows if any(may_be_in(span, row) for span in spans)], spans

    def slices(self, rows, reference):
        """For each slice, its verdict so far, and the value that it is compared to."""
        ever_had = [
            *rows,
            *reference,
        ]  # `rows` judges their slices, whatever `where` and `last` say
        rows, spans = self.scoped(rows)
        sliced = ever_had if self.metric == "rows" else rows
        keys = {tuple(row[name] for name in self.by) for row in sliced}
        known = {key for key in keys if UNKNOWN not in key}
        alone = {key for key in keys if not any(may_equal(key, other) for other in known)}
        timed = ["at"] if spans != [None] else []
        models = ["y_pred", *["old"] * (self.anchor == "baseline")]
        needed = [*self.needed, *timed, *models[1:]]
        found = {}
        for key, span in product(known | alone if self.by else [()], spans):
            own = [row for row in rows if self.may_have(key, row, known) and may_be_in(span, row)]
            used, lost, over = self.sorted_out(own, needed)
            value, support = measure(self.metric, used, "y_pred")
            other = None
            if self.anchor == "baseline":
                other = measure(self.metric, used, "old")[0]
            elif self.anchor == "overall":
                other, _ = self.of_others(rows, needed)
            elif self.anchor == "reference":
                theirs = [
                    row
                    for row in reference
                    if self.answer(row) is not False and self.may_have(key, row, known)
                ]
                other, too_many = self.of_others(theirs, self.needed)
                over |= too_many

            ever = dated(row for row in rows if tuple(row[name] for name in self.by) == key)
            empty = "every" in self.rule and not (dated(own) if ever else own)
            few = support + len(lost) < self.rule.get("skip_below", 0)
            status = "open"
            if (empty or few) and self.metric != "rows":
                status = "skipped"
            elif over or value is None or (self.anchor and other is None):
                status = "inconclusive"
            window = [span[0].date().isoformat()] if "every" in self.rule else []
            name = (*(None if one is UNKNOWN else one for one in key), *window)
            found[name] = Verdict(status, self.severity, value, len(used), support, over), other
        return found

    def may_have(self, key, row, known):
        own = tuple(row[name] for name in self.by)
        return may_equal(own, key) if key in known else own == key

    def sorted_out(self, rows, needed):
        """The rows that are used, those that are lost, and whether those are too many."""
        used, lost = [], []
        for row in rows:
            whole = all(row[name] not in (None, UNKNOWN) for name in needed)
            placed = self.answer(row) and all(row[name] is not UNKNOWN for name in self.by)
            (used if whole and placed else lost).append(row)
        allowed = Fraction(self.rule.get("allow_missing", "0"))
        counts = [(len(lost), len(rows))]
        for label in () if self.metric in ("rows", "mae") else (0, 1):
            counts.append([sum(row["y_true"] == label for row in some) for some in (lost, rows)])
        return used, lost, any(gone > allowed * of for gone, of in counts)

    def of_others(self, rows, needed):
        used, _, over = self.sorted_out(rows, needed)
        return None if over or not used else measure(self.metric, used, "y_pred")[0], over

    def spread(self, found):
        judged = [one for one in found.values() if one[0].status != "skipped"]
        over = any(verdict.over_allowance for verdict, _ in judged)
        undefined = Verdict("inconclusive", self.severity, over_allowance=over)
        if len(judged) < 2 or any(verdict.status != "open" for verdict, _ in judged):
            return undefined

        def of(values):
            if self.rule["spread"] == "gap":
                return max(values) - min(values)
            return ratio(min(values), max(values))

        value = of([verdict.value for verdict, _ in judged])
        other = of([other for _, other in judged]) if self.anchor else 0
        if value is None or other is None:
            return undefined
        rows = sum(verdict.rows for verdict, _ in judged)
        return self.judged(Verdict("open", self.severity, value, rows), other)

    def judged(self, verdict, other):
        if verdict.status != "open":
            return verdict
        excess = verdict.value - (other or 0) - Fraction(self.rule["number"])
        holds = {">=": excess >= 0, ">": excess > 0, "<=": excess <= 0, "<": excess < 0}
        return verdict._replace(status="pass" if holds[self.rule["operator"]] else "fail")

    def within_allowance(self, found):
        judged = [one for one in found.values() if one.status != "skipped"]
        misses = [one for one in judged if one.status != "pass"]
        if len(misses) > Fraction(self.rule.get("allow_failing", "0")) * len(judged):
            return found
        return {
            key: one._replace(severity="warn") if one in misses and not one.over_allowance else one
            for key, one in found.items()
        }

    def silent_window(self, rows):
        """The key of the newest window, or of a whole span, if it has no rows.

        `rows` may count none that meet `where`, but only if the table has others there.
        """
        if not self.span or ("every" not in self.rule and self.metric != "rows"):
            return None
        matching, spans = self.scoped(rows)
        candidates = rows if self.metric == "rows" else matching
        if any(may_be_in(spans[-1], row) for row in dated(candidates)):
            return None
        return (spans[-1][0].date().isoformat(),) if "every" in self.rule else ()

    def waived(self, key, verdict):
        for waiver in self.rule.get("waive", ()):
            covers = "slice" not in waiver or key[:1] == tuple(waiver["slice"].values())
            if covers and waiver["until"] >= self.now.date():
                return verdict._replace(severity="warn")
        return verdict


def dated(rows):
    return [row for row in rows if row["at"] not in (None, UNKNOWN)]


def may_be_in(span, row):
    return not span or row["at"] in (None, UNKNOWN) or span[0] <= row["at"] < span[1]


def may_equal(key, other):
    return all(one is UNKNOWN or one == theirs for one, theirs in zip(key, other, strict=True))
