"""The PSI of every column."""

import os

import pandas as pd

os.environ["DO_NOT_TRACK"] = "1"

from evidently import DataDefinition, Dataset, Report
from evidently.metrics import ValueDrift


def psi(*paths):
    frames = [pd.read_parquet(path) for path in paths]
    columns = list(frames[0].columns)
    definition = DataDefinition(numerical_columns=columns)
    current, reference = (Dataset.from_pandas(each, data_definition=definition) for each in frames)
    Report([ValueDrift(column=name, method="psi") for name in columns]).run(current, reference)
