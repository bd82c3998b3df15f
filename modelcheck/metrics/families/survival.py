"""Metrics of times to an event, some of which are censored."""

from modelcheck.metrics.declaration import Param, Values
from modelcheck.metrics.registry import metric
from modelcheck.tallies import Concordance


@metric(
    Concordance(),
    family="Survival",
    better="higher",
    bounds=(0, 1),
    params=[Param("event", "column", shared=True)],
    undefined="no row is known to have had its event before another",
    chance=0.5,
)
def c_index(concordant: Values, comparable: Values) -> Values:
    """Harrell's chance that, of two rows, the one whose event came first has the higher score.

    concordant pairs / comparable pairs, where a tie of scores counts half; the target is the time,
    and `event` is 1 if the event came then and 0 if the row was censored
    """
    return concordant / comparable
