"""The grammar of a check, and the slips in one that are refused."""

import re
from functools import partial
from pathlib import Path

import pytest

from modelcheck import ModelcheckError
from modelcheck.metrics import plugins
from modelcheck.rules.checks import parse_check
from modelcheck.rules.suite import Limit


def parse(text):
    return parse_check(text, partial(plugins.find, plugins.catalogue()))


@pytest.mark.parametrize(
    ("text", "metric", "limits"),
    [
        ("precision >= 0.7", "precision", [(">=", 0.7)]),
        ("MSE ≤ 3", "mse", [("<=", 3)]),
        ("sensitivity≥.5", "recall", [(">=", 0.5)]),
        ("accuracy > 86%", "accuracy", [(">", 0.86)]),
        ("accuracy > 57.7 %", "accuracy", [(">", 0.577)]),
        ("precision() >= 1e-3", "precision", [(">=", 0.001)]),
        ("rows == 1000", "rows", [("==", 1000)]),
        ("0.7 <= precision", "precision", [(">=", 0.7)]),
        ("-1 < bias <= +1", "bias", [(">", -1), ("<=", 1)]),
        ("3 >= mae > 1", "mae", [("<=", 3), (">", 1)]),
        ("2 <= rows <= 2", "rows", [(">=", 2), ("<=", 2)]),
        ("bias >= \N{MINUS SIGN}0.5", "bias", [(">=", -0.5)]),
        ("mape <= 150%", "mape", [("<=", 1.5)]),
        ("age(ts) <= 24h", "age", [("<=", 86400)]),
        ("age(ts) <= 1.5 min", "age", [("<=", 90)]),
        ("age(ts) <= 60", "age", [("<=", 60)]),
        ("f1 >= baseline", "f1", [(">=", 0, "baseline")]),
        ("f1 >= Reference-0.02", "f1", [(">=", -0.02, "reference")]),
        ("overall + 0.1 > fpr", "fpr", [("<", 0.1, "overall")]),
        ("mse <= baseline * 1.02", "mse", [("<=", 0, "baseline", 1.02)]),
        ("mse <= 102% * baseline", "mse", [("<=", 0, "baseline", 1.02)]),
        ("0.5 <= f1 <= baseline + 0.1", "f1", [(">=", 0.5), ("<=", 0.1, "baseline")]),
        ("gap(mcc) <= 1.5", "mcc", [("<=", 1.5)]),
        ("ratio(mae) >= 80%", "mae", [(">=", 0.8)]),
        ("average(mcc) >= -0.5", "mcc", [(">=", -0.5)]),
        ("rows >= usual * 0.7", "rows", [(">=", 0, "usual", 0.7)]),
        ("mean(passed) >= 95%", "mean", [(">=", 0.95)]),
        ("1 <= count(a <= b) < 9", "count", [(">=", 1), ("<", 9)]),
        ("gap(f1) <= baseline", "f1", [("<=", 0, "baseline")]),
        ("ratio(mae) >= baseline", "mae", [(">=", 0, "baseline")]),
        ("bias >= baseline", "bias", [(">=", 0, "baseline")]),
    ],
)
def test_limits(text, metric, limits):
    check = parse(text)
    assert (check.text, check.metric.name) == (text, metric)
    assert check.limits == tuple(Limit(*limit) for limit in limits)


@pytest.mark.parametrize(
    ("term", "values", "label", "average", "spread"),
    [
        ("fbeta(2)", [2], None, None, None),
        ("fbeta( beta = 0.5 , average=Macro )", [0.5], None, "macro", None),
        ("ece", [10], None, None, None),
        ("ndcg", [None], None, None, None),
        ("recall_at_precision(90%)", [0.9], None, None, None),
        ('missing_rate("Unit price (€), net")', ["Unit price (€), net"], None, None, None),
        ("missing_rate(Unit price)", ["Unit price"], None, None, None),
        ("missing_rate(010)", ["010"], None, None, None),
        ("coverage(upper=q0.75, lower=q0.25)", ["q0.25", "q0.75"], None, None, None),
        ("recall(label=<=50K)", [], "<=50K", None, None),
        ("recall(label=don't know)", [], "don't know", None, None),
        ("recall(label='a, b')", [], "a, b", None, None),
        ("GAP(fbeta(2, label=each))", [2], "each", None, "gap"),
        ("coverage(low, high)", ["low", "high"], None, None, None),
        ("cost(1, fn=5)", [1, 5], None, None, None),
        ("quantile(choices[0].score, 95%)", ["choices[0].score", 0.95], None, None, None),
        ("duplicate_rate(order, 'a, b')", [("order", "a, b")], None, None, None),
        ("duplicate_rate(column=id)", [("id",)], None, None, None),
        ("kappa(weights=Quadratic)", ["quadratic"], None, None, None),
        ("exact_match(normalize=TRUE)", [True], None, None, None),
        ("f1(average=samples)", [], None, "samples", None),
        ("share(g IN ('a)', 'b') OR x>=1)", ["g IN ('a)', 'b') OR x>=1"], None, None, None),
        ("gap(share(condition = 1))", ["condition = 1"], None, None, "gap"),
        ("average(estimated(fbeta(2)))", [2], None, None, "average"),
    ],
)
def test_parameters(term, values, label, average, spread):
    check = parse(f"{term} <= 0.5")
    assert [value for _, value in check.arguments] == values
    assert (check.label, check.average, check.aggregate) == (label, average, spread)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("recal >= 0.5", "Did you mean 'recall'?"),
        ("precision", "does not compare"),
        ("precision >=", "does not compare"),
        ("precision = 0.7", "Did you mean '=='?"),
        ("precision => 0.7", "Did you mean '>='?"),
        ("fp != 0", "not a comparison"),
        ("precision >= recall", "is not a limit"),
        ("precision >= 0.7 and recall >= 0.7", "a rule of its own"),
        ("0.5 <= precision >= 0.7", "not a range"),
        ("0.9 <= precision <= 0.7", "no value can meet"),
        ("0.7 < precision <= 0.7", "no value can meet"),
        ("baseline + 1 <= mae <= baseline - 1", "no value can meet"),
        ("baseline * 1.1 <= mae <= baseline * 0.9", "no value can meet"),
        ("overall <= f1 <= baseline", "two rules"),
        ("precision >= 70", "Did you mean 70%?"),
        ("precision >= 170%", "outside the range"),
        ("mse <= -1", "0 or more"),
        ("gap(fpr) <= 5", "Did you mean 5%?"),
        ("gap(mcc) >= -0.5", "0 to 2"),
        ("ratio(mae) <= 1.25", "smallest over the largest"),
        ("mape <= 5", "Did you mean 5%?"),
        ("gap(wape) <= 5", "Did you mean 5%?"),
        ("bias <= 5%", "without %"),
        ("age(ts) <= 5%", "without %"),
        ("age(ts) <= 5m", "30min"),
        ("mae <= 24h", "not a finite number"),
        ("mse <= nan", "finite"),
        ("mse <= -inf", "finite"),
        ("mse <= 1e999", "finite"),
        ("mse <= 0,7", "decimal point"),
        ("rows >= 1_000", "no separators"),
        ("accuracy >= baseline - 1%", "`baseline - 0.01` for a difference, or `baseline * 0.99`"),
        ("accuracy >= baseline - 5", "`baseline - 0.05`"),
        ("mape <= baseline + 2", "`baseline + 0.02`"),
        ("accuracy >= baseline * 0", "above 0"),
        ("accuracy >= baseline / 2", "is not a limit"),
        ("accuracy >= baseline * 0.9 - 0.1", "not a finite number"),
        ("accuracy >= basline", "Did you mean 'baseline'?"),
        ("fbeta >= 0.5", "needs 'beta'"),
        ("fbeta(bta=2) >= 0.5", "Did you mean 'beta'?"),
        ("fbeta(2, beta=2) >= 0.5", "twice"),
        ("fbeta(2, macro) >= 0.5", "name=value"),
        ("recall(cat) >= 0.5", "'label'"),
        ("recall(label=) >= 0.5", "cannot read"),
        ("recall(label=a, average=macro) >= 0.5", "either"),
        ("recall(average=marco) >= 0.5", "Did you mean 'macro'?"),
        ("mae(label=a) <= 1", "no parameter 'label'"),
        ("ndcg(0) >= 0.5", "must be"),
        ("ndcg(2.5) >= 0.5", "whole number"),
        ("error_quantile(95) <= 1", "Did you mean 95%?"),
        ("within(5%) >= 0.5", "without %"),
        ("cost(fp=1", "put quotes around"),
        ("coverage(lower=a, b) > 0.5", "name=value"),
        ("duplicate_rate(a, a) <= 0", "twice"),
        ("kappa(weights=square) > 0", "linear, quadratic"),
        ("exact_match(normalize=1) > 0", "true, false"),
        ("share > 0.5", "share(CONDITION)"),
        ("share(x >) > 0.5", "SQL"),
        ("roc_auc(average=samples) > 0.5", "reads scores"),
        ("age(ts) <= usual", "no `usual`"),
        ("flip_rate <= baseline", "Give a number"),
        ("estimated(mae) < 1", "cannot be estimated"),
        ("estimated(f1) > baseline", "a number, reference or overall"),
        ("estimated(f1) > usual", "a number, reference or overall"),
        ("estimated(f1(average=samples)) > 0.5", "one label a row"),
        ("estimated(gap(f1)) < 0.1", "gap(estimated(...))"),
        ("estimated(estimated(f1)) > 0.1", "one metric"),
        ("log_loss >= baseline - 0.01", "`log_loss <= baseline + 0.01`"),
        ("reference + 0.1 > fbeta(2)", "`fbeta(2) > reference - 0.1`"),
        ("mse >= usual * 0.9", "`mse <= usual * 1.1`"),
        ("fpr >= overall", "`fpr <= overall`"),
        ("gap(recall) >= baseline", "`gap(recall) <= baseline`"),
        ("ratio(mae) <= baseline", "`ratio(mae) >= baseline`"),
        ("average(mae) >= baseline", "`average(mae) <= baseline`"),
        ("gap() <= 0.1", "one metric"),
        ("gap(ratio(f1)) <= 0.1", "one metric"),
        ("f1 >= 0." + "7" * 1000, "at most 1,000"),
    ],
)
def test_refusals(text, says):
    with pytest.raises(ModelcheckError, match=re.escape(says)):
        parse(text)


def test_an_estimate_is_marked():
    assert [parse(f"{term} > 0.5").estimated for term in ("f1", "Estimated(f1)")] == [False, True]


def test_the_checks_in_the_manual():
    page = (Path(__file__).parents[2] / "docs/rule-files.md").read_text(encoding="utf-8")
    forms, slips = page.split("## Checks")[1].split("## Top")[0].split("| Refused |")
    for text in re.findall(r"`([^`\n]+ [<>=≤]+ [^`\n]+)`", forms):
        assert parse(text).limits
    for refused, better in re.findall(r"(?m)^\| `(.+?)` \| `(.+?)`", slips):
        assert parse(better).limits
        with pytest.raises(ModelcheckError):
            parse(refused)
