"""Would long tables get a lower bound from a smaller test share?

    python -m benchmarks.best_model.held_out_share FOLDER

The bound to expect is the true error plus the margin, which takes out the luck of the test rows.
"""

import sys

import pandas as pd
from joblib import Parallel, delayed

import riskbound as rb
from benchmarks.best_model.cases import all_cases
from benchmarks.best_model.ratios import geometric_mean

FEWEST_ROWS, SHARES = 8_000, (0.3, 0.15)


def measure(case, share):
    given, unseen = case.rows()
    options = {"task": case.task, "random_state": case.seed, "independent": True, "n_jobs": 1}
    run = rb.select(given, "target", test_size=share, **options)
    (claim,) = run.certificate.claims
    error = case.error(run.model.predict(unseen.drop(columns="target")))
    bound = error + claim.upper - claim.estimate
    return {"table": case.table, "share": share, "error": error, "bound": bound}


def main(folder):
    cases = [c for c in all_cases(folder) if c.size == "whole" and len(c.rows()[0]) >= FEWEST_ROWS]
    found = Parallel(-1)(delayed(measure)(case, share) for case in cases for share in SHARES)
    means = pd.DataFrame(found).groupby(["share", "table"]).mean()
    ratios = (means.loc[SHARES[1]] / means.loc[SHARES[0]]).reset_index()
    print(ratios.round(3).to_string(index=False))
    for field in ("error", "bound"):
        print(f"{field}, {SHARES[1]:.0%} over {SHARES[0]:.0%}: {geometric_mean(ratios, field)}")


if __name__ == "__main__":
    main(sys.argv[1])
