"""A network's PAC-Bayes bound, against the hold-out bound of the same network.

    python -m benchmarks.networks FOLDER

The folder holds spambase, magic and pendigits as CSV files, with the label in `target`. Each seed
gives 3,000 random rows to both searches, and measures their models on the remaining rows.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks.forests import read
from riskbound import CertifiedSearch, HoldOut, PACBayes, bounds

N_ROWS = 3_000
NETWORK = make_pipeline(StandardScaler(), MLPClassifier(64))
METHODS = {"hold-out": HoldOut(), "PAC-Bayes": PACBayes()}


def true_error(model, X, y):
    """Return the error on these rows; for a randomised predictor, its expectation."""
    if not hasattr(model[-1], "predict_distribution"):
        return np.mean(model.predict(X) != y)
    answers, chances = model[-1].predict_distribution(model[:-1].transform(X))
    return (chances * (answers != y)).sum(axis=0).mean()


def measure(X, y, seed):
    """Return each method's bound, error on the remaining rows and CPU time."""
    given, rest = np.split(np.random.default_rng([seed, 1]).permutation(len(y)), [N_ROWS])
    found = {}
    for name, method in METHODS.items():
        search = CertifiedSearch(
            NETWORK, method=method, random_state=seed, progress=False, independent=True
        )
        started = time.process_time()
        claim = search.fit(X[given], y[given]).certificate_["error"]
        found[f"{name}: seconds"] = time.process_time() - started
        found[f"{name}: bound"] = claim.upper
        found[f"{name}: true error"] = true_error(search.best_estimator_, X[rest], y[rest])
    divergence = found["divergence"] = claim.inputs["divergence"]
    by_kl = bounds.pac_bayes_kl_upper(claim.estimate, divergence, claim.n, delta=0.05)
    return found | {"kl bound of the same posterior": by_kl}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2, 3, 4])
    parser.add_argument("--tables", nargs="+", default=["spambase", "magic", "pendigits"])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    for name in arguments.tables:
        X, y = read(arguments.folder, name)
        with threadpool_limits(1):
            runs = pd.DataFrame({seed: measure(X, y, seed) for seed in arguments.seeds})
        runs["mean"] = runs.mean(axis=1)
        ours, theirs = runs.loc["PAC-Bayes: bound"], runs.loc["hold-out: bound"]
        runs.loc["ratio of bounds"], runs.loc["difference"] = ours / theirs, ours - theirs
        print(f"{name}\n{runs.to_string(float_format='{:.4f}'.format)}\n")


if __name__ == "__main__":
    main()
