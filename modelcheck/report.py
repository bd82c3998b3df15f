"""The outcome of one run, and the ways to show or save it."""

from os import PathLike
from typing import TYPE_CHECKING, Any

from modelcheck.reports import files, formats
from modelcheck.reports.run import RunReport

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

    from modelcheck.explain import Explanation


class Report(RunReport):
    """What every rule file of a run found. It is true only if the gate is open.

    The methods' examples use this report:

    >>> import modelcheck
    >>> data = {"y_true": [1, 1, 1], "y_pred": [0, 1, 1], "country": ["BR", "BR", "DE"]}
    >>> report = modelcheck.evaluate({"check": "recall >= 0.6", "by": "country"}, data)
    >>> report.passed, report.errors
    (False, [])
    >>> [(result.slice, result.status) for result in report.results]
    [({'country': 'BR'}, 'fail'), ({'country': 'DE'}, 'pass')]
    """

    def to_dict(self) -> dict[str, Any]:
        """The JSON report, as plain lists and dicts.

        >>> report.to_dict()["suites"][0]["results"][0]["value"]
        0.5
        """
        from modelcheck.reports.json import to_dict

        return to_dict(self)

    def to_polars(self) -> "pl.DataFrame":
        """A row for each result.

        >>> report.to_polars().select("slice", "value").rows()
        [('country=BR', 0.5), ('country=DE', 1.0)]
        """
        from modelcheck.reports.frame import to_polars

        return to_polars(self)

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each result.

        >>> list(report.to_pandas()["status"])
        ['fail', 'pass']
        """
        return self.to_polars().to_pandas()

    def metrics(self) -> dict[str, float]:
        """Each defined value, under a name that MLflow accepts.

        >>> report.metrics()
        {'recall.country_BR': 0.5, 'recall.country_DE': 1.0}
        """
        from modelcheck.reports.flat import metrics

        return metrics(self)

    def failing_rows(self) -> "pl.DataFrame":
        """Every row that breaks a rule on the data, once. This reads the tables again.

        It has all of the table's columns, and `modelcheck_rules`, which names the rules.

        >>> prices = modelcheck.evaluate("count(price < 0) == 0", {"price": [5, -7]})
        >>> prices.failing_rows().to_dicts()
        [{'price': -7, 'modelcheck_rules': 'count(price < 0) == 0'}]
        """
        import polars as pl

        from modelcheck.reports.frame import failing_rows

        return pl.concat(failing_rows(self))

    def render(self, format: str = "text", color: bool = False) -> str:
        """The report as text, json, markdown, html, junit or prom. Only text has colour.

        >>> report.render().splitlines()[0]
        'FAILED  rules: 1 rule failed'
        """
        return formats.render(self, format, color)

    def write(self, path: str | PathLike[str]) -> None:
        """Replace a file, or an object in a cloud, in one step. Its ending gives the format.

        >>> report.write("report.html")
        """
        file = files.output_file(path)
        file.write(formats.for_file(self, file))

    def explain(self) -> "Explanation":
        """The slices and the rows behind each miss. This reads the tables again.

        >>> [miss.result.slice for miss in report.explain().misses]
        [{'country': 'BR'}]
        """
        from modelcheck.explain import explain

        return explain(self)

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return self.render()

    def __repr__(self) -> str:
        from modelcheck.reports.wording import headline

        return f"<Report {headline(self.suites)}>"

    def _repr_html_(self) -> str:
        from modelcheck.reports.notebook import render

        return render(self)
