"""What the logs of tools that evaluate language models leave unsaid."""

import json

import pytest
from loading import cells, refusal, saved


def promptfoo(folder, tests, repeat, finished):
    """Each test that finished has a result for each of two prompts."""
    results = [{"testIdx": n, "promptIdx": prompt} for n in range(finished) for prompt in (0, 1)]
    log = {"evalId": "e", "results": {"results": results}, "config": {"tests": tests}}
    return saved(folder, json.dumps(log | {"runtimeOptions": {"repeat": repeat}}), "t.json")


@pytest.mark.parametrize(
    ("tests", "repeat", "planned"),
    [([{}, {}], 1, 2), ([{}, {}], 3, 6), ([{}, {"options": {"repeat": 1}}], 3, 4)],
)
def test_promptfoo_must_have_run_every_test(tmp_path, tests, repeat, planned):
    whole = promptfoo(tmp_path, tests, repeat, planned)
    assert len(cells(whole, testIdx="number")["testIdx"]) == 2 * planned
    stopped = promptfoo(tmp_path, tests, repeat, planned - 1)
    assert f"{planned - 1} of its {planned} tests" in refusal(stopped, testIdx="number")


def test_a_sample_that_errored_in_inspect_gave_no_answer(tmp_path):
    samples = [
        {"id": 1, "output": {"completion": "yes"}},
        {"id": 2, "output": {"completion": ""}},
        {"id": 3, "output": {"completion": ""}, "error": {"message": "down"}},
    ]
    log = json.dumps({"status": "success", "eval": {"task": "t"}, "samples": samples})
    name = "output.completion"
    assert cells(saved(tmp_path, log, "t.json"), **{name: "text"}) == {name: ["yes", "", None]}
