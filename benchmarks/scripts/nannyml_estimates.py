"""NannyML's side of benchmarks/monitors.py. It leaves the data of its wheel in the folder."""

import json
import os
import sys
import time
import warnings

os.environ["NML_DISABLE_USAGE_LOGGING"] = "1"
warnings.simplefilter("ignore")

import nannyml  # noqa: E402
import pandas as pd  # noqa: E402

METRICS = ["roc_auc", "f1", "accuracy"]
NAMES = {"prediction": "y_pred", "predicted_probability": "y_score", "y_pred_proba": "y_score"}
DATA = {
    "car loans": nannyml.load_synthetic_car_loan_dataset,
    "census": nannyml.load_us_census_ma_employment_data,
    "three classes": nannyml.load_synthetic_multiclass_classification_dataset,
}


def estimates(reference, data, **chunks):
    prefix = "y_pred_proba_"
    scores = {name.removeprefix(prefix): name for name in data if name.startswith(prefix)}
    kind = "classification_multiclass" if scores else "classification_binary"
    columns = {"y_true": "y_true", "y_pred": "y_pred", "y_pred_proba": scores or "y_score"}
    estimator = nannyml.CBPE(METRICS, problem_type=kind, **columns, **chunks).fit(reference)
    return estimator.estimate(data).filter(period="analysis").to_df()


folder, errors = sys.argv[1], {}
reference, data = (pd.read_parquet(f"{folder}/{name}.parquet") for name in ("reference", "data"))
start = time.perf_counter(), time.process_time()
estimates(reference, data, timestamp_column_name="day", chunk_period="D")
times = {
    "seconds": time.perf_counter() - start[0],
    "processor seconds": time.process_time() - start[1],
}

for name, load in DATA.items():
    reference, data, targets = load()
    target = targets.columns[-1]
    data = data.assign(**{target: targets[target]}).head(len(data) // 5000 * 5000)
    reference, data = (t.rename(columns=NAMES | {target: "y_true"}) for t in (reference, data))
    reference.to_parquet(f"{folder}/{name} reference.parquet")
    data.to_parquet(f"{folder}/{name} data.parquet")
    found = estimates(reference, data, chunk_size=5000)
    errors[name] = [(found[m]["value"] - found[m]["realized"]).abs().mean() for m in METRICS]
print(json.dumps({"errors": errors, **times}))
