"""The confusion matrix that a report shows."""

from modelcheck.plan.work import Work
from modelcheck.results import Confusion


def confusion_matrix(data: Work) -> Confusion | None:
    """That of the label rule that covers the most rows."""
    censuses = {number: data.passes.censuses[asked.sample] for number, asked in data.asked.items()}
    of_labels = [number for number, census in censuses.items() if "matrix" in census.counts]
    if not of_labels or not data.labels:
        return None
    widest = max(of_labels, key=lambda number: censuses[number].rows.sum())
    reading = data.readings[widest]
    rule = reading.rule
    remarks = [
        reading.cuts(reading.models[0]) and f"cutoff {rule.cutoff:g}",
        (rule.where or rule.last) and f"the rows of {rule.name or rule.check.text}",
    ]
    caption = ", ".join(remark for remark in remarks if isinstance(remark, str))
    counts = censuses[widest].counts["matrix"].astype(int).tolist()
    return Confusion(data.labels.names, counts, caption or None)
