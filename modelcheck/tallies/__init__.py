"""What metrics add up. Each kind of tally is one module, behind the interface in `base.Tally`.

A metric is a tally and a formula over its sums. No code outside this package asks which kind of
tally it has: it calls the interface, and reads the tally's `Traits`.
"""

from modelcheck.tallies.base import Aggregation, Gradient, Influence, Tally, Totals, Traits
from modelcheck.tallies.binding import Argument, Binding, Rows
from modelcheck.tallies.confusion import ConfusionCounts, LabelSums, Matches, OrderedLabels
from modelcheck.tallies.covariances import Covariances
from modelcheck.tallies.dataset import Dataset
from modelcheck.tallies.distinct import Distinct
from modelcheck.tallies.drift.bins import BinShares, Histograms
from modelcheck.tallies.drift.unseen import Unseen
from modelcheck.tallies.function import PerRowFunction, PlainFunction
from modelcheck.tallies.influence import OTHER, OWN, Contrast, Moments, Units
from modelcheck.tallies.queries import PerQuery, Ranking
from modelcheck.tallies.ranks import Concordance, RankCovariances
from modelcheck.tallies.reference import Distribution, Reference
from modelcheck.tallies.sums import Sums
from modelcheck.tallies.terms import ABSENT, Term, call, parameters
from modelcheck.tallies.thresholds import Thresholds

__all__ = [
    "ABSENT",
    "OTHER",
    "OWN",
    "Aggregation",
    "Argument",
    "BinShares",
    "Binding",
    "Concordance",
    "ConfusionCounts",
    "Contrast",
    "Covariances",
    "Dataset",
    "Distinct",
    "Distribution",
    "Gradient",
    "Histograms",
    "Influence",
    "LabelSums",
    "Matches",
    "Moments",
    "OrderedLabels",
    "PerQuery",
    "PerRowFunction",
    "PlainFunction",
    "RankCovariances",
    "Ranking",
    "Reference",
    "Rows",
    "Sums",
    "Tally",
    "Term",
    "Thresholds",
    "Totals",
    "Traits",
    "Units",
    "Unseen",
    "call",
    "parameters",
]
