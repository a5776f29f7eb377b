"""Certified thresholds beside MAPIE's, on the same samples.

    python -m benchmarks.thresholds FOLDER

A forest learns from a third of each table, and its out-of-bag outputs are the learning outputs. The
other rows stand for the population, so what a threshold achieves is exact. Each cell is the mean of
what the target leaves: specificity for a recall target, recall for a precision target, and the
share answered for an error target. No threshold counts as 0. The positive class is the rarer one.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
from mapie.risk_control import BinaryClassificationController
from sklearn.ensemble import RandomForestClassifier

import riskbound as rb
from benchmarks.tables import read_tables
from riskbound.models import TableEncoder

CASES = [
    ("recall", 0.95, "adult", 1_000),
    ("recall", 0.95, "spambase", 300),
    ("recall", 0.80, "mammography", 3_000),
    ("precision", 0.85, "adult", 1_000),
    ("precision", 0.90, "magic", 1_000),
    ("accuracy", 0.98, "letter", 1_000),
    ("accuracy", 0.98, "spambase", 1_000),
    ("accuracy", 0.98, "magic", 3_000),
]
METHODS = ["Ours", "Ours, no learning rows", "MAPIE default", "MAPIE sequence"]


def forest_outputs(X, y):
    """Return the truth and the probabilities of the learning rows, and of the population."""
    labels, y, counts = np.unique(y, return_inverse=True, return_counts=True)
    y = (y == counts.argmin()).astype(int) if len(labels) == 2 else y
    first, rest = np.split(np.random.default_rng(0).permutation(len(y)), [len(y) // 3])
    encoder = TableEncoder().fit(X.iloc[first], y[first])
    forest = RandomForestClassifier(100, oob_score=True, random_state=0)
    forest.fit(encoder.transform(X.iloc[first]), y[first])
    tested = forest.predict_proba(encoder.transform(X.iloc[rest]))
    return (y[first], forest.oob_decision_function_), (y[rest], tested)


def as_binary(metric, y, probabilities):
    """Return the score that is cut, and whether a row ought to reach it."""
    if metric == "accuracy":
        return probabilities.max(axis=1), probabilities.argmax(axis=1) == y
    return probabilities[:, 1], y == 1


def ours(metric, target, learning, labels):
    def choose(y, probabilities):
        options = {"abstain": metric == "accuracy", "learning": learning, "labels": labels}
        try:
            return rb.choose_threshold(y, probabilities, f"{metric}>={target}", **options).threshold
        except rb.NotCertified:
            return None

    return choose


def mapie(metric, target, learning=None):
    """MAPIE has the whole 5%. An accuracy among answers is the precision of "this one is right"."""
    is_recall = metric == "recall"
    sequence = "fixed_sequence" if is_recall else "split_fixed_sequence"
    controller = BinaryClassificationController(
        lambda scores: np.column_stack([1 - scores, scores]),
        "recall" if is_recall else "precision",
        target,
        confidence_level=0.95,
        best_predict_param_choice="fpr" if is_recall else "recall",
        **({"fwer_method": sequence} if learning else {}),
    )
    if learning and not is_recall:
        scores, is_wanted = as_binary(metric, *learning)
        controller.learn_fixed_sequence_order(scores, 1 * is_wanted, binary=True)

    def choose(y, probabilities):
        scores, is_wanted = as_binary(metric, y, probabilities)
        return controller.calibrate(scores, 1 * is_wanted).best_predict_param

    return choose


def outcome(metric, target, threshold, scores, is_wanted):
    """Return what is left, whether there was no threshold, and whether the target was missed."""
    if threshold is None:
        return 0.0, True, False
    is_flagged = scores >= threshold
    recall = is_flagged[is_wanted].mean()
    if metric == "recall":
        return (~is_flagged[~is_wanted]).mean(), False, recall < target
    is_missed = is_flagged.any() and is_wanted[is_flagged].mean() < target
    return recall if metric == "precision" else is_flagged.mean(), False, is_missed


def measure(metric, target, n_rows, learning, population, n_draws):
    """Return an array of draws by methods by the three figures of :func:`outcome`."""
    (y, probabilities), truth = population, as_binary(metric, *population)
    labels = list(range(probabilities.shape[1]))
    methods = [ours(metric, target, each, labels) for each in (learning, None)]
    methods += [mapie(metric, target), mapie(metric, target, learning)]
    draws = np.random.default_rng(n_rows).integers(len(y), size=(n_draws, n_rows))
    chosen = ([choose(y[rows], probabilities[rows]) for choose in methods] for rows in draws)
    return np.array([[outcome(metric, target, t, *truth) for t in each] for each in chosen])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--draws", type=int, default=300)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")  # MAPIE warns whenever it finds no threshold
    tables = read_tables(arguments.folder, {case[2] for case in CASES}, max_rows=10**6)
    outputs = {name: forest_outputs(X, y) for name, X, y in tables}
    print(f"| Target | Table, rows | {' | '.join(METHODS)} | Lead |\n|{'---|' * 7}")
    means = []
    for metric, target, name, n_rows in CASES:
        runs = measure(metric, target, n_rows, *outputs[name], arguments.draws)
        means.append(mean := runs.mean(axis=0))
        cells = [f"{left:.3f}" + f" ({none:.0%})" * int(none > 0.01) for left, none, _ in mean]
        lead = runs[:, 0, 0] - runs[:, 2 + mean[2:, 0].argmax(), 0]
        cells.append(f"{lead.mean():+.3f} ± {lead.std() / np.sqrt(len(lead)):.3f}")
        what = f"error {1 - target:.0%}" if metric == "accuracy" else f"{metric} {target:.0%}"
        print(f"| {what} | {name}, {n_rows:,} | {' | '.join(cells)} |", flush=True)
    left, worst = np.mean(means, axis=0)[:, 0], np.max(means, axis=0)[:, 2]
    print(f"| Mean | | {' | '.join(f'{each:.3f}' for each in left)} | |")
    print(f"| Most misses | | {' | '.join(f'{each:.1%}' for each in worst)} | |")
    print(f"\nOver MAPIE's default: {left[0] / left[2]:.2f}; alone, {left[1] / left[2]:.2f}")


if __name__ == "__main__":
    main()
