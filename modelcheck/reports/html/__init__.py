"""The report for a browser: one file that loads nothing. `fill` serves the other pages too.

`cards` prepares a rule from `gauges`, `slices` and `windows`; `contract` prepares a contract, and
`classes` the confusion matrix. They are built of `tables`, and of `charts` and `timeline` on the
geometry of `plot`. The templates turn all of that into HTML and SVG.
"""

from collections.abc import Sequence
from functools import cache

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from modelcheck.errors import counted
from modelcheck.pictures import Drift, Picture
from modelcheck.reports import summary, wording
from modelcheck.reports.html import cards, charts, classes, contract, plot, prose, slices
from modelcheck.reports.run import RunReport
from modelcheck.results import SuiteReport

MOST_ROWS = 15_000  # shared by a page's long tables of slices
SHORT_TABLE = 50


def render(report: RunReport) -> str:
    """The whole page."""
    rules = [rule for suite in report.suites for rule in suite.rules]
    long_tables = sum(len(rule.results) > SHORT_TABLE for rule in rules)
    most_rows = max(SHORT_TABLE, MOST_ROWS // max(long_tables, 1))
    suites = [_suite(suite, most_rows) for suite in summary.closed_first(report.suites)]
    return fill("report.html", report=report, suites=suites)


def fill(template: str, package: str = __name__, **values: object) -> str:
    """Another package's templates may extend and include those of this one."""
    return _environment(package).get_template(template).render(values)


def _suite(suite: SuiteReport, most_rows: int) -> dict[str, object]:
    pictures: Sequence[Picture] = ()
    no_pictures = None
    try:
        pictures = suite.pictures()
    except Exception as error:  # The table may be gone, and the verdict must still be written.
        no_pictures = wording.one_line(str(error))
    drifts = [picture for picture in pictures if isinstance(picture, Drift)]
    checked = [report for report in suite.rules if report.error is None]
    shown: list[cards.Card | contract.ContractCard] = [
        cards.card(report, [drift for drift in drifts if drift.rule is report.rule], most_rows)
        for report in checked
        if not report.rule.clause
    ]
    if clauses := [report for report in checked if report.rule.clause]:
        shown.insert(0, contract.card(clauses))
    return {
        "report": suite,
        "unchecked": [report for report in suite.rules if report.error is not None],
        "cards": sorted(shown, key=lambda card: summary.RANK[card.outcome]),
        "heatmap": suite.confusion and classes.heatmap(suite.confusion),
        "classes": suite.confusion and classes.table(suite.confusion),
        "galleries": [charts.gallery(p) for p in pictures if not isinstance(p, Drift)],
        "no_pictures": no_pictures,
    }


@cache
def _environment(package: str) -> Environment:
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader(__name__)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(
        wording=wording,
        summary=summary,
        counted=counted,
        room_for=plot.room_for,
        table_of_rows=slices.of_rows,
    )
    environment.filters.update(
        line=wording.one_line, thousands="{:,}".format, with_code=prose.with_code
    )
    return environment
