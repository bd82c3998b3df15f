"""A random way to check one kind of the catalogue: its options, its tables and their format."""

import json
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path
from random import Random

import polars as pl
from catalogue import KINDS, NOW, Kind, metric_name

import modelcheck
from modelcheck.metrics.plugins import catalogue

ROWS = 360
DAYS = 42  # so that a week has five before it
READ_LABELS = {"two classes": ["y_true"], "averages": ["y_true"], "grades": ["y_true", "y_pred"]}
MODEL_COLUMNS = r"^(y_.*|p_.*|passed|low|high)$"


def lists_as_json(table):
    lists = [column for column in table if column.dtype == pl.List]
    return table.with_columns(
        pl.Series(column.name, [cell if cell is None else json.dumps(cell) for cell in cells])
        for column in lists
        for cells in [column.to_list()]
    )


def without_zones(table):
    return table.with_columns(pl.col(pl.Datetime("us", "UTC")).dt.replace_time_zone(None))


def write_orc(table, path):
    from pyarrow import orc

    orc.write_table(table.to_arrow(compat_level=pl.CompatLevel.oldest()), path)


def write_folder(table, path):
    path.mkdir()
    for number, part in enumerate(table.iter_slices(len(table) // 2 + 1)):
        lists_as_json(part).write_csv(path / f"{number}.csv")


WRITERS = {
    ".csv": lambda table, path: lists_as_json(table).write_csv(path),
    ".tsv": lambda table, path: lists_as_json(table).write_csv(path, separator="\t"),
    ".csv.gz": lambda table, path: lists_as_json(table).to_pandas().to_csv(path, index=False),
    ".parquet": pl.DataFrame.write_parquet,
    ".feather": pl.DataFrame.write_ipc,
    ".orc": write_orc,
    ".jsonl": pl.DataFrame.write_ndjson,
    ".json": pl.DataFrame.write_json,
    ".xlsx": lambda table, path: without_zones(lists_as_json(table.fill_nan(None))).write_excel(
        path
    ),
    "-folder": write_folder,
}
FRAMES = {
    "polars": lambda table: table,
    "pandas": pl.DataFrame.to_pandas,
    "arrow": pl.DataFrame.to_arrow,
    "dicts": pl.DataFrame.to_dicts,
}
FORMATS = [*WRITERS, *FRAMES]
OPTIONS = {
    "by": ["group"],
    "every": ["week"],
    "last": ["7d", "14d", "35d"],
    "where": ["size_of_order > 2"],
    "skip_below": [5, 30],
    "confidence": [0.8],
}


@dataclass(frozen=True)
class Scenario:
    """It has no option that starts with `allow_`."""

    kind: Kind
    format: str
    folder: Path
    tables: dict  # under `data`, and under `reference` or `baseline` if the rules read one
    metrics: list
    options: dict
    anchor: str | None
    aggregate: str | None
    keys: dict
    targets_apart: bool

    def rule(self, metric, limit):
        declared = catalogue()[metric_name(metric)]
        options = dict(self.options)
        if not declared.interval:
            for key in ("confidence", "benefit_of_doubt", "sequential"):
                options.pop(key, None)
        measured = f"{self.aggregate}({metric})" if self.aggregate else metric
        return {"check": f"{measured} {limit}", **options}

    def is_loss(self, metric):
        """Whether a lower value of the rule on this metric is the better one."""
        if self.aggregate in ("gap", "ratio"):
            return self.aggregate == "gap"
        return catalogue()[metric_name(metric)].better == "lower"

    def plain_rules(self):
        """One for each metric, with a limit that only serves to get the values."""
        return [
            self.rule(metric, f"{'<=' if self.is_loss(metric) else '>='} {self.anchor or 0}")
            for metric in self.metrics
        ]

    def with_tables(self, **tables):
        return replace(self, tables=self.tables | tables)

    def run(self, rules, **more):
        """The report of each rule, be it broken or not."""
        tables = dict(self.tables)
        if self.targets_apart:
            data = tables["data"]
            tables |= {"data": data.drop("y_true"), "targets": data["id", "y_true"].reverse()}
        sources = {role: self._source(table) for role, table in tables.items()}
        if "baseline" in sources:
            sources["baseline"] = {"data": sources["baseline"]}
        try:
            report = modelcheck.evaluate(rules, **self.keys, **sources, **more)
        except modelcheck.ModelcheckError as error:
            report = error.report
        (suite,) = report.suites
        assert suite.suite, suite.error
        assert "unexpected" not in (suite.error or ""), suite.error
        return suite.rules

    def _source(self, table):
        if self.format in FRAMES:
            return FRAMES[self.format](table)
        path = self.folder / f"{len(list(self.folder.iterdir()))}{self.format}"
        WRITERS[self.format](table, path)
        return str(path)


def dated(kind, seed):
    """Rows of one query share their time and their amount, so that no option splits a query."""
    table = kind.table(seed, ROWS)
    unit = pl.col(kind.columns.get("query", "id")).rank("dense").cast(pl.Int64)
    hours = (unit * 389 + seed) % (DAYS * 24) + 1
    return table.with_columns(at=NOW - hours * timedelta(hours=1), size_of_order=unit % 9)


def scenario(kind, seed, folder, metrics=6):
    """Its files are written to `folder`, and it checks so many of the kind's metrics."""
    random = Random(f"{kind.name} {seed}")
    options = {key: random.choice(own) for key, own in OPTIONS.items() if random.random() < 0.4}
    tables = {"data": dated(kind, seed)}
    keys = kind.keys(seed, "w" if kind.weighted and random.random() < 0.3 else None)
    keys.pop("reference", None)
    keys["columns"] = {**(keys["columns"] or {}), "id": "id", "time": "at"}

    outputs = tables["data"].select(MODEL_COLUMNS).drop("y_true", strict=False).columns
    if random.random() < 0.2:
        keys["where"] = "size_of_order < 8"
    if "by" in options and random.random() < 0.2:
        options["slices"] = ["west"]
    # Only a column that the metric reads is sure to count as missing where it picks the rows.
    label = random.choice(READ_LABELS.get(kind.name, [None])) if random.random() < 0.25 else None
    if label:
        options.pop("slices", None)
        first = tables["data"][label][0]
        options |= random.choice([{"by": label}, {"where": f"{label} = '{first}'"}])

    is_sliced = "by" in options or "every" in options
    anchors = [None, None, *["overall"] * is_sliced]
    if not (kind.drift or kind.baseline):
        anchors += ["reference", *["baseline"] * bool(outputs)]
        anchors += ["usual"] * 6 * (options.get("last") == "7d")
    anchor = random.choice(anchors)
    aggregate = random.choice([None] * 4 + ["gap", "average"]) if is_sliced else None
    aggregate = None if anchor == "overall" else aggregate
    if kind.drift or anchor == "reference":
        tables["reference"] = dated(kind, seed + 1000)
    if anchor == "baseline":
        rival = kind.table(seed + 2000, ROWS)[outputs]
        tables["baseline"] = tables["data"].with_columns(rival)
    if "confidence" in options and random.random() < 0.5:
        options["benefit_of_doubt"] = True
    if "every" in options and anchor in (None, "reference") and not aggregate:
        options |= {"sequential": True} if random.random() < 0.4 else {}
    if {"y_pred", "y_score"} <= set(tables["data"].columns) and random.random() < 0.3:
        options["cutoff"] = 0.5

    unusable = ("age",) * (anchor == "usual") + ("selection_rate",) * bool(label)
    usable = [text for text in kind.metrics if metric_name(text) not in unusable]
    return Scenario(
        kind,
        FORMATS[(5 * seed + KINDS.index(kind)) % len(FORMATS)],  # so every one gets its turn
        folder,
        tables,
        random.sample(usable, min(metrics, len(usable))),
        options,
        anchor,
        aggregate,
        keys,
        targets_apart="y_true" in tables["data"] and random.random() < 0.25,
    )
