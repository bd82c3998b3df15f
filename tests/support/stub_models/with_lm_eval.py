"""lm-evaluation-harness asks stubs for sums. Each run's files go in the folder BEHAVIOUR.

A stub is `right`, gets the format of the hard sums `wrong`, is `limited` to some, or `stops` at the
last. The task has two filters, as the harness's own gsm8k has.
"""

import json
import sys
from contextlib import suppress
from pathlib import Path

from lm_eval.__main__ import cli_evaluate
from lm_eval.api.registry import register_model
from lm_eval.models.dummy import DummyLM


@register_model("stub")
class Stub(DummyLM):
    def generate_until(self, requests, disable_tqdm=False):
        return [self.answer(int(request.args[0].split()[0])) for request in requests]

    def answer(self, number):
        if number == 39 and behaviour == "stops":
            raise ConnectionError("the model is down")
        return (
            f"Maybe {number + 1}" if number >= 30 and behaviour == "wrong" else f"#### {number + 1}"
        )


sums = [{"question": f"{number} + 1", "answer": str(number + 1)} for number in range(40)]
task = {
    "task": "sums",
    "dataset_path": "json",
    "dataset_kwargs": {"data_files": {"test": "sums.json"}},
    "test_split": "test",
    "output_type": "generate_until",
    "doc_to_text": "{{question}}",
    "doc_to_target": "{{answer}}",
    "metric_list": [{"metric": "exact_match", "aggregation": "mean", "higher_is_better": True}],
    "filter_list": [
        {
            "name": name,
            "filter": [{"function": "regex", "regex_pattern": pattern}, {"function": "take_first"}],
        }
        for name, pattern in (("strict-match", r"#### (\d+)"), ("flexible-extract", r"(\d+)"))
    ],
}
Path("sums.json").write_text(json.dumps(sums))
Path("sums.yaml").write_text(json.dumps(task))
for behaviour in ("right", "wrong", "limited", "stops"):
    sys.argv[1:] = f"--model stub --tasks sums.yaml --log_samples --output_path {behaviour}".split()
    sys.argv += ["--limit", "35"] * (behaviour == "limited")
    with suppress(ConnectionError):
        cli_evaluate()
