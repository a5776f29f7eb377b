"""Measure each complexity bound's tightness and misses where the true error is known.

    python -m benchmarks.complexity [--runs 100]

The rules are thresholds on a line, and a tenth of the labels are flipped. The union and shell
bounds get 2,000 listed thresholds; the others get `Stump`.
"""

import argparse

import numpy as np

from riskbound import CertifiedSearch, Complexity
from riskbound.methods.complexity.measures import BOUNDS
from riskbound.models import FiniteClass, Stump

GRID = FiniteClass(
    [lambda X, c=c, s=s: (X[:, 0] > c) == s for c in np.linspace(0, 1, 1000) for s in (0, 1)]
)
LINE = (np.arange(100_000)[:, None] + 0.5) / 100_000


def one_run(bound, n, seed):
    """Return the bound, and whether it missed."""
    generator = np.random.default_rng([seed, n])
    X = generator.random((n, 1))
    y = (X[:, 0] > 0.5) ^ (generator.random(n) < 0.1)
    model = GRID if bound in ("union", "shell") else Stump()
    search = CertifiedSearch(model, method=Complexity(bound), random_state=seed, independent=True)
    search.fit(X, y)
    truth = 0.1 + 0.8 * np.mean(search.predict(LINE) != (LINE[:, 0] > 0.5))
    claim = search.certificate_["error"]
    return claim.upper, claim.upper < truth


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--runs", type=int, default=100, help="at 1,000 rows; a fifth at 10,000")
    runs = parser.parse_args().runs
    print("| Bound | 1,000 rows | 10,000 rows | Misses |\n|---|---:|---:|---:|")
    for bound in BOUNDS:
        small, large = (
            np.array([one_run(bound, n, seed) for seed in range(count)])
            for n, count in ((1_000, runs), (10_000, max(1, runs // 5)))
        )
        misses = f"{small[:, 1].sum() + large[:, 1].sum():.0f} of {len(small) + len(large)}"
        print(f"| `{bound}` | {small[:, 0].mean():.3f} | {large[:, 0].mean():.3f} | {misses} |")


if __name__ == "__main__":
    main()
