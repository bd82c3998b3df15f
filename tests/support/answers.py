"""Tables of answers and of repeated tries, and an independent way to get each metric's value."""

import re
import string
from collections import Counter
from functools import partial
from itertools import combinations

import jiwer
import numpy as np
from rouge_score.rouge_scorer import RougeScorer

WORDS = ["the", "The", "an", "cat", "Cat.", "sat", "on", "mat,", "it's", "007", "7", "well-known"]


def squad_words(text):
    """As the SQuAD paper defines them: without case, punctuation or articles."""
    bare = "".join(letter for letter in text.lower() if letter not in string.punctuation)
    return re.sub(r"\b(a|an|the)\b", " ", bare).split()


def squad_match(target, answer):
    return squad_words(target) == squad_words(answer)


def squad_f1(target, answer):
    wanted, given = Counter(squad_words(target)), Counter(squad_words(answer))
    if not (shared := (wanted & given).total()):
        return float(wanted == given)
    precision, recall = shared / given.total(), shared / wanted.total()
    return 2 * precision * recall / (precision + recall)


def rouge_l(target, answer):
    return RougeScorer(["rougeL"]).score(target, answer)["rougeL"].fmeasure


def answers(random, rows):
    """Each answer is its target with some words changed, dropped or added."""
    targets, given = [], []
    for _ in range(rows):
        words = [*random.choice(WORDS, random.integers(0, 7)), "end"]
        targets.append(" ".join(words))
        for _ in range(random.integers(0, 4)):
            place = random.integers(len(words) + 1)
            words[place : place + random.integers(2)] = random.choice(WORDS, random.integers(2))
        given.append(random.choice([" ", "  "], p=[0.9, 0.1]).join(words) + " ")
    return {"y_true": targets, "y_pred": given}


def mean_of(score, t):
    return t.mean([score(target, answer) for target, answer in zip(t.y, t.p, strict=True)])


def error_rate(align, t):
    """jiwer takes no weights, so it aligns one pair at a time."""
    pairs = [align(target, answer) for target, answer in zip(t.y, t.p, strict=True)]
    edits = [pair.substitutions + pair.deletions + pair.insertions for pair in pairs]
    return (t.w @ edits) / (t.w @ [len(pair.references[0]) for pair in pairs])


TEXT = {
    "exact_match": partial(mean_of, lambda target, answer: target.strip() == answer.strip()),
    "exact_match(normalize=true)": partial(mean_of, squad_match),
    "token_f1": partial(mean_of, squad_f1),
    "wer": partial(error_rate, jiwer.process_words),
    "cer": partial(error_rate, jiwer.process_characters),
    "rouge_l": partial(mean_of, rouge_l),
}


def tries(random, rows):
    """Six tries at each task, which lies in one group. Some tasks are harder than others."""
    task = np.arange(rows) // 6
    ease = random.beta(1.2, 0.9, rows)[task]
    group = np.array(["north", "south", "west"])[task % 3]
    return {"task": task, "group": group, "passed": (random.random(rows) < ease).astype(int)}


def over_every_draw(succeeds, k, t):
    """It lists every way to draw k of a task's tries."""
    tasks = [t["passed"][t["task"] == task] for task in np.unique(t["task"])]
    return np.mean([np.mean([*map(succeeds, combinations(own, k))]) for own in tasks])


TRIES = {
    f"{name}(passed, {k})": partial(over_every_draw, succeeds, k)
    for name, succeeds in (("pass_at", any), ("pass_all", all))
    for k in (1, 3)
}
