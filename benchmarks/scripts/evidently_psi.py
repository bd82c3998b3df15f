"""Print the seconds that Evidently takes for the PSI of every column, after its imports."""

import os
import sys
import time

import pandas as pd

os.environ["DO_NOT_TRACK"] = "1"

from evidently import DataDefinition, Dataset, Report
from evidently.metrics import ValueDrift

start = time.perf_counter()
frames = [pd.read_parquet(path) for path in sys.argv[1:3]]
columns = list(frames[0].columns)
definition = DataDefinition(numerical_columns=columns)
current, reference = (Dataset.from_pandas(frame, data_definition=definition) for frame in frames)
Report([ValueDrift(column=name, method="psi") for name in columns]).run(current, reference)
print(time.perf_counter() - start)
