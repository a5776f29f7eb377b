"""Out-of-bag bounds for forests of 100 trees, against the published ones and against hold-out.

    python -m benchmarks.forests FOLDER

The folder holds mushroom, pendigits, satimage and letter as CSV files, with the label in `target`.
Each seed gives a random 80% of a table to the search, and tests its model on the rest.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from riskbound import CertifiedSearch, HoldOut, PACBayes, bounds

# Masegosa, Lorenzen, Igel and Seldin (2020): the better of first-order and tandem, equal weights.
PUBLISHED = {"mushroom": 0.0080, "pendigits": 0.152, "satimage": 0.403, "letter": 0.415}
SETTINGS = {
    "uniform": (RandomForestClassifier(), PACBayes()),
    "optimised": (RandomForestClassifier(), PACBayes(weights="optimised")),
    "stronger trees": (
        RandomForestClassifier(criterion="entropy", max_features=0.4, max_samples=0.8),
        PACBayes(),
    ),
    "hold-out": (RandomForestClassifier(), HoldOut()),
}


def read(folder, name):
    """Return features and labels. One-letter categories become code points: nothing is fitted."""
    paths = sorted(folder.glob(f"{name}.csv*"))
    if not paths:
        raise SystemExit(f"There is no {name}.csv or {name}.csv.gz in {folder}.")
    table = pd.read_csv(paths[0])
    y = table.pop("target").to_numpy()
    for column in table.select_dtypes(exclude="number"):
        table[column] = table[column].fillna("?").map(ord)
    return table.to_numpy(float), y


def measure(X, y, seed):
    """Return each setting's bound and test error, and the published bounds on the plain forest."""
    order = np.random.default_rng([seed, 1]).permutation(len(y))
    train, test = np.split(order, [int(0.8 * len(y))])
    found = {}
    for name, (forest, method) in SETTINGS.items():
        search = CertifiedSearch(
            forest, method=method, random_state=seed, progress=False, independent=True
        )
        claim = search.fit(X[train], y[train]).certificate_["error"]
        found[f"{name}: bound"] = claim.upper
        found[f"{name}: test error"] = 1 - search.score(X[test], y[test])
        if name == "uniform":
            rates = claim.inputs
            found["uniform: first-order"] = bounds.vote_first_order_upper(
                rates["mean"], 0, claim.n, delta=0.05
            )
            found["uniform: tandem"] = bounds.vote_tandem_upper(
                rates["tandem"], 0, rates["n_shared"], delta=0.05
            )
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2, 3, 4])
    parser.add_argument("--tables", nargs="+", choices=PUBLISHED, default=list(PUBLISHED))
    arguments = parser.parse_args()
    tables = {name: read(arguments.folder, name) for name in arguments.tables}
    runs = {
        name: pd.DataFrame([measure(X, y, seed) for seed in arguments.seeds])
        for name, (X, y) in tables.items()
    }
    means = pd.DataFrame(
        {name: {"published": PUBLISHED[name], **each.mean()} for name, each in runs.items()}
    )
    print(means.to_string(float_format="{:.4f}".format))
    ours = means.filter(like=": bound", axis=0)
    print("\nAgainst the published bound:")
    print((ours / means.loc["published"] - 1).to_string(float_format="{:+.1%}".format))
    errors = pd.DataFrame({name: each.sem() for name, each in runs.items()}).loc[ours.index]
    print("\nStandard errors over the seeds:")
    print(errors.to_string(float_format="{:.4f}".format))


if __name__ == "__main__":
    main()
