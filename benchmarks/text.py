"""The metrics of text beside jiwer and rouge-score.

    python benchmarks/text.py [--pairs N]

Each figure is the first call of a fresh process, on the same lists of text, after the library's
import. It is in seconds of CPU, so that a second core gives modelcheck no advantage.
"""

import argparse
import json
import math
import tempfile
from pathlib import Path

import numpy as np
from harness import header, process, row, shown

FIRST_CALL = """
import json, sys, time
{imports}
targets, predictions = json.load(open(sys.argv[1]))
start = time.process_time()
value = {call}
print(value, time.process_time() - start)
"""
OURS = "evaluate('{} >= 0', dict(y_true=targets, y_pred=predictions)).results[0].value"
PEERS = {
    "wer": ("jiwer", "import jiwer", "jiwer.wer(targets, predictions)"),
    "cer": ("jiwer", "import jiwer", "jiwer.cer(targets, predictions)"),
    "rouge_l": (
        "rouge-score",
        "from rouge_score.rouge_scorer import RougeScorer; score = RougeScorer(['rougeL']).score",
        "sum(score(*pair)['rougeL'].fmeasure for pair in zip(targets, predictions)) / len(targets)",
    ),
}


def sentences(pairs):
    """Of 5 to 35 words, some far commoner than others. About one word in seven is misheard."""
    random = np.random.default_rng(0)
    letters = [*"abcdefghijklmnopqrstuvwxyz"]
    words = np.array(["".join(random.choice(letters, n)) for n in random.integers(2, 9, 20_000)])
    ends = random.integers(5, 36, pairs).cumsum()
    said, other = words[(len(words) ** random.random((2, ends[-1]))).astype(int)]
    chance = random.random(ends[-1])
    heard = np.select(
        [chance < 0.08, chance < 0.11, chance < 0.14], [other, "", said + " " + other], said
    )
    return [
        [" ".join(filter(None, own.tolist())) for own in np.split(text, ends[:-1])]
        for text in (said, heard)
    ]


def first_call(imports, call, file):
    code = FIRST_CALL.format(imports=imports, call=call)
    return map(float, process("-c", code, file, allowed=(0,))().split())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=100_000)
    pairs = parser.parse_args().pairs
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "pairs.json")
        file.write_text(json.dumps(sentences(pairs)))
        header(f"{pairs:,} pairs", "modelcheck", "Peer", "Times as fast")
        for metric, (peer, imports, call) in PEERS.items():
            value, ours = first_call("from modelcheck import evaluate", OURS.format(metric), file)
            expected, theirs = first_call(imports, call, file)
            if not math.isclose(value, expected):
                raise SystemExit(f"{metric} is {value}, and {peer} gives {expected}.")
            row(f"`{metric}`", shown(ours), f"{peer} {shown(theirs)}", f"{theirs / ours:.1f}")


if __name__ == "__main__":
    main()
