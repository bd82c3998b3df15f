"""Our side of benchmarks/monitors.py, on the tables that NannyML's side has left in the folder."""

import json
import sys
import time

import numpy as np
import polars as pl

from modelcheck import evaluate


def estimates(reference, data, columns, average="", **slices):
    metrics = [f"roc_auc{average}", f"f1{average}", "accuracy"]
    rules = [{"check": f"estimated({metric}) >= 0.5", **slices} for metric in metrics]
    report = evaluate(rules, data, reference=reference, columns=columns, confidence=confidence)
    return report.suites[0].rules


folder, confidence, errors = sys.argv[1], json.loads(sys.argv[2]), {}
reference, data = (pl.read_parquet(f"{folder}/{name}.parquet") for name in ("reference", "data"))
start = time.perf_counter(), time.process_time()
estimates(reference, data, {"time": "day"}, every="day")
times = {
    "seconds": time.perf_counter() - start[0],
    "processor seconds": time.process_time() - start[1],
}

for name in ("car loans", "census", "three classes"):
    reference, data = (
        pl.read_parquet(f"{folder}/{name} {x}.parquet") for x in ("reference", "data")
    )
    data = data.with_columns(chunk=pl.int_range(pl.len()) // 5000)
    many = {"score": "y_pred_proba_{label}"}, "(average=macro)"
    rules = estimates(reference, data, *((None,) if "y_score" in data else many), by="chunk")
    errors[name] = [np.mean([abs(x.value - x.measured) for x in rule.results]) for rule in rules]
print(json.dumps({"errors": errors, **times}))
