"""A judge's miss rate, far more precisely than whole runs give it; and its worst cost.

The bound depends on four counts. Three come from a Sobol sequence. Given them, it misses if the
fourth is at most some number, which is found by search, so that chance is exact. The seed of a draw
plays no part, because the rows are independent.
"""

import numpy as np
from scipy import special, stats

from riskbound.bounds.judged import verdicts_upper
from riskbound.sampling.draw import ONE_IN, most_labels

N_REPEATS = 4


def drawn(u, pool, n):
    """The labels of each verdict, as riskbound.sample draws them."""
    extra = n // ONE_IN
    first = stats.hypergeom.ppf(u, sum(pool), pool[0], n - extra) if pool[0] else 0
    first = int(np.clip(first + extra * (pool[0] <= pool[1]), n - pool[1], pool[0]))
    return [first, n - first]


def all_flagged(u, pool, n):
    """Every flagged row and n others, so that even the total depends on the verdicts."""
    return [pool[0], n]


def tilted(u, pool, n):
    """The split swings with the parity of the pool's count."""
    first = min(pool[0], n // 10 if pool[0] % 2 else 9 * n // 10)
    return [first, n - first]


# The judge, rows, labels, how they are split; the share that is flagged, and each verdict's error.
CASES = [
    *((f"useless, error {q:.0%}", 20_000, 300, drawn, q, q, q) for q in (0.5, 0.3, 0.1, 0.05)),
    ("95% right", 20_000, 300, drawn, 0.32, 0.89, 0.022),
    ("95% right", 1_250, 300, drawn, 0.32, 0.89, 0.022),
    ("flawless", 1_250, 300, drawn, 0.3, 1, 0),
    ("lenient", 3_000, 100, drawn, 0.031, 0.97, 0.072),
    ("backwards", 6_000, 600, drawn, 0.66, 0.045, 0.79),
    ("weak", 2_000, 200, all_flagged, 0.1, 0.6, 0.25),
    ("weak", 5_000, 300, tilted, 0.3, 0.6, 0.3),
]


def outcomes(seed, n_points, n_rows, n, split, w, *rates):
    """Yield the errors, labels and rows of each verdict."""
    for u in stats.qmc.Sobol(4, rng=seed).random(n_points):
        flagged = int(stats.binom.ppf(u[0], n_rows, w))
        totals = split(u[1], pool := [flagged, n_rows - flagged], n)
        yield stats.binom.ppf(u[2:], totals, rates).astype(int), totals, pool


def upper(errors, totals, pool):
    return verdicts_upper(errors, totals, pool, rate=sum(totals) / sum(pool), delta=0.05)


def chance_of_miss(errors, totals, pool, w, rates):
    """Sum over the errors of the verdict that matters more."""
    truth, shares = w * rates[0] + (1 - w) * rates[1], np.array([w, 1 - w])
    variances = shares**2 * rates * (1 - rates) / np.maximum(totals, 1)
    h = int(variances.argmax())
    rough = (truth - 1.8 * variances.sum() ** 0.5) * sum(pool)
    rough -= pool[1 - h] * errors[1 - h] / max(totals[1 - h], 1)
    k = int(np.clip(rough / pool[h] * totals[h], 0, totals[h]))

    def misses(k):
        return upper(np.where(np.arange(2) == h, k, errors), totals, pool) < truth

    while k < totals[h] and misses(k + 1):
        k += 1
    while k >= 0 and not misses(k):
        k -= 1
    return stats.binom.cdf(k, totals[h], rates[h])


def worth(n_rows, n, w, *rates):
    """The labels at which Clopper-Pearson has the same mean margin, as a share of ours."""
    runs = [*outcomes(0, 32, n_rows, n, drawn, w, *rates)]
    seen = np.array([pool @ (k / np.maximum(totals, 1)) / n_rows for k, totals, pool in runs])
    sizes = n * np.geomspace(0.2, 10, 800)[:, None]
    plain = special.betainccinv(seen * sizes + 1, (1 - seen) * sizes, 0.05).mean(axis=1)
    return sizes[abs(plain - np.mean([upper(*run) for run in runs])).argmin(), 0] / n


def audit():
    """Print the tables, and return whether no rate is plainly over 5%."""
    print("| Judge | Pool | Labels | Split | Missed | Standard error |\n" + "|---" * 6 + "|")
    is_over = False
    for name, n_rows, n, split, w, *rates in CASES:
        n_points = 256 if w == 0.5 else 32  # there, the exact sum covers only half of the variance
        each = (outcomes(seed, n_points, n_rows, n, split, w, *rates) for seed in range(N_REPEATS))
        means = [np.mean([chance_of_miss(*o, w, np.array(rates)) for o in run]) for run in each]
        missed, error = np.mean(means), stats.sem(means)
        is_over |= missed - 4 * error > 0.05
        cells = [name, f"{n_rows:,}", str(n), split.__name__, f"{missed:.2%}", f"{error:.2%}"]
        print(f"| {' | '.join(cells)} |", flush=True)
    print("\nWorth with the most labels that a pool allows; useless judges, then one 95% right:")
    judges = [(0.3, 0.3, 0.3), (0.05, 0.05, 0.05), (0.02, 0.3, 0.3), (0.32, 0.89, 0.022)]
    for n_rows in (500, 1_250, 10_000):
        n = most_labels(n_rows)
        print(n_rows, n, *(f"{worth(n_rows, n, *judge):.2f}" for judge in judges), flush=True)
    return not is_over
