"""What the rules need of their tables. This is known before any row is read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import lru_cache

from modelcheck.measure.scope import Scope
from modelcheck.measure.windows import EPOCH, MICROSECOND, micros
from modelcheck.metrics.declaration import Metric, Param
from modelcheck.metrics.tallies import Confusion, Function, Steps, Sums
from modelcheck.rules.suite import Rule, Suite
from modelcheck.tables.expressions.where import Condition, parse_condition
from modelcheck.tables.header import folded
from modelcheck.tables.table import Kind, Need, Request

LABEL = "{label}"
KINDS: dict[str, tuple[Kind, ...]] = {
    "number": ("number",),
    "time": ("time",),
    "presence": ("natural",),
    "bins": ("natural",),
    "key": ("key", "natural"),  # only its natural kind tells whether NA is a value
}
# Targets and predictions, by whether they are labels. None: only the table can tell.
AS_READ: dict[bool | None, list[Kind]] = {
    True: ["key"],
    False: ["number"],
    None: ["key", "natural"],
}


@dataclass(frozen=True)
class Model:
    """Where one model's outputs are."""

    prediction: str
    score: str | Mapping[str, str]
    cutoff: float | None
    apart: bool = False  # in the baseline's own table
    target: str = ""  # its name, if it is in a table of its own

    def need(self, name: str, kind: Kind) -> Need:
        return Need(name, kind, self.apart, not self.apart and folded(name) == folded(self.target))

    @property
    def score_needs(self) -> list[Need]:
        if not isinstance(self.score, str):
            return [self.need(name, "number") for name in self.score.values()]
        return [self.need(self.score, "natural" if LABEL in self.score else "number")]


@dataclass(frozen=True)
class Reading:
    """One rule's view of the columns."""

    suite: Suite
    rule: Rule

    @property
    def metric(self) -> Metric:
        return self.rule.check.metric

    @property
    def models(self) -> list[Model]:
        """The model, and then the baseline if the rule compares with it."""
        columns, baseline = self.suite.columns, self.suite.baseline
        target = columns.target if self.suite.targets else ""
        own = Model(columns.prediction, columns.score, self.rule.cutoff, target=target)
        if self.rule.check.anchor != "baseline" or baseline is None:
            return [own]
        cutoff = own.cutoff if baseline.cutoff == "inherited" else baseline.cutoff
        prediction, score = baseline.prediction or own.prediction, baseline.score or own.score
        return [own, Model(prediction, score, cutoff, baseline.data is not None, target)]

    @property
    def reads_labels(self) -> bool | None:
        """None for a plain function, if only the table can tell."""
        tally = self.metric.tally
        if isinstance(tally, Function):
            if "target" not in tally.roles and "prediction" not in tally.roles:
                return False
            said = self.suite.positive is not None or self.suite.labels
            return True if said or any(map(self.cuts, self.models)) else None
        if isinstance(tally, Sums):
            return bool(tally.inputs & {"positive", "scores", "true_score"})
        return isinstance(tally, Confusion) or (isinstance(tally, Steps) and bool(tally.positive))

    def cuts(self, model: Model) -> bool:
        """Whether the model's prediction is made from its score."""
        takes_cutoff = isinstance(self.metric.tally, Confusion | Function)
        return takes_cutoff and "prediction" in self.metric.roles and model.cutoff is not None

    @property
    def weight(self) -> Need | None:
        name = self.suite.columns.weight
        return (
            Need(name, "number") if name and self.metric.family not in ("Data", "Drift") else None
        )

    @property
    def wants_interval(self) -> bool:
        return self.rule.confidence is not None and self.metric.interval

    @property
    def keys(self) -> dict[str, Need]:
        """The columns that tell rows apart."""
        columns = self.suite.columns
        named = {"cluster": columns.cluster if self.wants_interval else None}
        if "query" in self.metric.roles:
            named |= {"query": columns.query, "item": columns.item}
        return {role: Need(name, "key") for role, name in named.items() if name}

    def column_params(self, model: Model) -> Iterator[tuple[Param, list[Need]]]:
        own, arguments = self.models[0], dict(self.rule.check.arguments)
        for param in self.metric.params:
            if param.kind != "column":
                continue
            name = str(arguments[param.name] or own.prediction)
            for role in ("prediction", "score"):  # so `mean(y_score)` follows the baseline's score
                mine, theirs = getattr(own, role), getattr(model, role)
                if (
                    isinstance(mine, str)
                    and isinstance(theirs, str)
                    and folded(name) == folded(mine)
                ):
                    name = theirs
                    break
            apart = model.apart and not param.shared
            yield param, [Need(name, kind, apart) for kind in KINDS[param.reads]]

    def outputs(self, model: Model) -> Iterator[Need]:
        if "score" in self.metric.roles or self.cuts(model):
            yield from model.score_needs
        if "prediction" in self.metric.roles and not self.cuts(model):
            yield from (model.need(model.prediction, kind) for kind in AS_READ[self.reads_labels])

    @property
    def watches_outputs(self) -> bool:
        """Whether the check reads the model's prediction or score, by role or by name."""
        own = self.models[0]
        outputs = {folded(own.prediction), *(folded(need.name) for need in own.score_needs)}
        named = (folded(needs[0].name) for _, needs in self.column_params(own))
        return any(self.outputs(own)) or not outputs.isdisjoint(named)

    def needs(self, models: Sequence[Model]) -> set[Need]:
        as_read = AS_READ[self.reads_labels]
        roles, columns = self.metric.roles, self.suite.columns
        needs = {*self.keys.values(), *filter(None, [self.weight])}
        if "target" in roles:
            needs.update(Need(columns.target, kind) for kind in as_read)
        for model in models:
            needs.update(self.outputs(model))
            needs.update(need for _, own in self.column_params(model) for need in own)
        return needs

    def scope(self, now: datetime) -> Scope:
        rule, time = self.rule, self.suite.columns.time
        span = None
        if rule.last and self.metric.name != "age":
            end = micros(now) - (rule.delay or timedelta()) // MICROSECOND
            span = (end - rule.last // MICROSECOND, end)
        timed = Need(time, "time") if time and (span or rule.every) else None
        return replace(self.timeless_scope, time=timed, every=rule.every, span=span)

    @property
    def timeless_scope(self) -> Scope:
        """That of the reference, to which `last` and `every` do not apply."""
        conditions = (condition(text) for text in (self.suite.where, self.rule.where) if text)
        return Scope(tuple(conditions), tuple(Need(name, "key") for name in self.rule.by))

    @property
    def uses_reference(self) -> bool:
        return self.rule.check.anchor == "reference" or self.metric.family == "Drift"


@lru_cache(1024)
def condition(text: str) -> Condition:
    return parse_condition(text)


def data_request(suite: Suite, readings: Sequence[Reading], now: datetime) -> Request:
    scopes = [reading.scope(now) for reading in readings]
    needs = set().union(*(one.needs(one.models) for one in readings), *(s.needs for s in scopes))
    if suite.columns.weight:  # a misspelt one must not go unseen
        needs.add(Need(suite.columns.weight, "number"))
    request = _request(suite, readings, needs)
    spans = [scope.span for scope in scopes if scope.span]
    if len(spans) < len(scopes) or not (time := scopes[0].time):
        return request
    start = max(min(span[0] for span in spans), micros(EPOCH.replace(year=2)))
    end = max(start, *(span[1] for span in spans))
    span = (EPOCH + start * MICROSECOND, EPOCH + end * MICROSECOND)
    return replace(request, spans=(time, (span,)))


def reference_request(suite: Suite, readings: Sequence[Reading]) -> Request:
    needs = set().union(*(one.needs(one.models[:1]) | one.timeless_scope.needs for one in readings))
    return _request(suite, readings, needs)


def _request(suite: Suite, readings: Sequence[Reading], needs: set[Need]) -> Request:
    patterns = frozenset(need for need in needs if LABEL in need.name)
    # `selection_rate` needs no target, but one that is there tells which labels there are.
    of_labels = any(reading.reads_labels for reading in readings)
    optional = frozenset([Need(suite.columns.target, "key")] if of_labels else [])
    return Request(
        frozenset(needs - patterns), patterns, False, optional, suite.timezone, suite.time_format
    )
