"""The third stage: a first look at the rows, for the labels, the slices and the range of times.

`probes` are the questions that one pass answers. `labels` and `slices` make sense of the answers.
"""

from modelcheck.survey.rule_survey import Survey, survey
from modelcheck.survey.scores import LabelScores, score_columns
from modelcheck.survey.slices import View

__all__ = ["LabelScores", "Survey", "View", "score_columns", "survey"]
