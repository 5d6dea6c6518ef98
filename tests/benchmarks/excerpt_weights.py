"""Fit the weights of `policy/logs/ranking.py` on the development logs. This script alone needs numpy.

python -m tests.benchmarks.excerpt_weights DATA
"""

import sys
from pathlib import Path

import numpy as np

from loopwright.analysis.logs import weights as module
from loopwright.analysis.logs.marks import marks_of
from loopwright.analysis.logs.ranking import features
from loopwright.analysis.logs.reading import read_lines
from tests.benchmarks.excerpt import labelled_logs

LINES = 100
STEPS = 120
SHRINKAGE = 0.002
# Actions logs are few in the data, and are what the product reads.
IMPORTANCE = {"travis": 1, "github-actions": 4}


def sigmoid(values):
    return 1 / (1 + np.exp(-np.clip(values, -30, 30)))


def gradient(rows, is_labelled, weights):
    """Of a smooth recall: how far the labelled lines clear the bar that admits LINES lines."""
    scores = rows @ weights
    bar = np.partition(scores, -LINES)[-LINES]
    for _ in range(5):
        admitted = sigmoid(scores - bar)
        slope = admitted * (1 - admitted)
        bar += np.clip((admitted.sum() - LINES) / slope.sum(), -1, 1)
    labelled = admitted[is_labelled]
    pull = (1 - labelled) * np.sqrt(labelled) / len(labelled)
    return pull @ rows[is_labelled] - pull.sum() * (slope @ rows) / slope.sum()


def fit(logs, size):
    """Gradient ascent with Adam."""
    weights, momentum, variance = np.zeros((3, size), "f4")
    total = sum(share for share, _, _ in logs)
    for step in range(STEPS):
        rise = sum(share * gradient(*log, weights) for share, *log in logs) / total - SHRINKAGE * weights
        momentum, variance = 0.8 * momentum + 0.2 * rise, 0.95 * variance + 0.05 * rise**2
        weights += (
            0.08 * (1 - step / STEPS) * momentum / (np.sqrt(variance / (1 - 0.95 ** (step + 1))) + 1e-6)
        )
    return weights


def main(data):
    logs = []
    for label, log in labelled_logs(data, ["development"]):
        lines = read_lines([log])
        columns = dict(features(lines, marks_of(lines)))
        is_labelled = np.isin([line.number for line in lines], label["line_numbers"])
        if len(lines) > LINES and is_labelled.any():
            share = IMPORTANCE[label["ci"]] * min(1, LINES / len(label["line_numbers"]))
            logs.append((share, np.array(list(columns.values()), "f4").T, is_labelled))
    fitted = zip(columns, fit(logs, len(columns)), strict=True)
    table = "".join(f'    "{name}": {weight:.2f},\n' for name, weight in fitted)
    Path(module.__file__).write_text(
        f'"""Written by `python -m tests.benchmarks.excerpt_weights DATA`."""\n\nWEIGHTS = {{\n{table}}}\n'
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
