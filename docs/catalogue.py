"""Write the catalogue in metrics.md from the metrics' declarations: python docs/catalogue.py"""

from itertools import groupby
from pathlib import Path

from modelcheck.metrics.registry import CATALOGUE
from modelcheck.rules.arguments import signature

PAGE = Path(__file__).with_name("metrics.md")
MARK = "<!-- docs/catalogue.py writes the rest of this page. -->\n"


def row(metric):
    names = ", ".join(f"`{name}`" for name in (signature(metric), *metric.aliases))
    cells = [
        names,
        metric.meaning,
        metric.definition,
        metric.better or "",
        "; ".join(metric.undefined_when),
    ]
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |\n"


def page():
    text = PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK
    built_in = [metric for metric in dict.fromkeys(CATALOGUE.values()) if metric.family != "Custom"]
    for family, metrics in groupby(built_in, lambda metric: metric.family):
        text += f"\n### {family}\n\n| Metric | Meaning | Definition | Better | Undefined if |\n"
        text += "|---|---|---|---|---|\n" + "".join(map(row, metrics))
    return text


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
