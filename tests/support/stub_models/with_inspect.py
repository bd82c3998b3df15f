"""Inspect asks stubs for sums, three times each. Each log goes in the folder FORMAT/BEHAVIOUR.

A stub is `right`, gets the hard sums `wrong`, has `errors` on the last sum, or `stops` there.
"""

from functools import partial

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log, write_eval_log
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import match


def answer(behaviour, messages, *_):
    number = int(messages[-1].text.split()[0])
    if number == 39 and behaviour in ("errors", "stops"):
        raise RuntimeError("the model is down")
    total = "no idea" if number >= 30 and behaviour == "wrong" else str(number + 1)
    output = ModelOutput.from_content("stub", total)
    # Without a count of tokens, Inspect would download a tokenizer.
    output.usage = ModelUsage(input_tokens=3, output_tokens=1, total_tokens=4)
    return output


sums = [Sample(f"{number} + 1", target=str(number + 1), id=f"sum-{number}") for number in range(40)]
for behaviour in ("right", "wrong", "errors", "stops"):
    (log,) = inspect_ai.eval(
        inspect_ai.Task(sums, scorer=match(), epochs=3, name="sums"),
        model=get_model("mockllm/model", custom_outputs=partial(answer, behaviour), memoize=False),
        fail_on_error=behaviour == "stops",
        log_dir=f"eval/{behaviour}",
        display="none",
    )
    write_eval_log(read_eval_log(log.location), f"json/{behaviour}/sums.json")
