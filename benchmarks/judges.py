"""What 300 labels are worth with a judge, beside ppi_py.

    python -m benchmarks.judges

Each run makes a pool of 0/1 losses and a judge's scores of them. We label the rows that
riskbound.sample draws, and ppi_py gets 300 uniform ones. Both give one-sided 95% bounds. The worth
of a bound is the number of random labels at which Clopper-Pearson has the same mean margin.
"""

import argparse
from bisect import bisect_left

import numpy as np
from ppi_py import ppi_mean_ci
from scipy import stats

import riskbound as rb
from riskbound.bounds import binomial_upper

N_LABELS = 300


def right(share):
    return lambda losses, generator: losses ^ (generator.random(losses.size) > share)


def useless(losses, generator):
    return generator.permutation(losses)


def graded(signal):
    """A probability, whose logit moves by ``signal`` standard deviations with the loss."""

    def judge(losses, generator):
        return 1 / (1 + np.exp(-2 * (signal * (losses - 0.5) + generator.normal(size=losses.size))))

    return judge


CASES = [
    *(("95% right", right(0.95), 0.3, size) for size in (100_000, 20_000, 2_000)),
    ("90% right", right(0.9), 0.3, 20_000),
    ("95% right", right(0.95), 0.05, 20_000),
    *(("useless", useless, error, 20_000) for error in (0.5, 0.3, 0.1, 0.05, 0.02)),
    ("graded, AUC 0.98", graded(3), 0.3, 20_000),
    ("graded, useless", graded(0), 0.3, 20_000),
]


def run(judge, error, n_rows, seed):
    """Return our estimate and bound, and ppi_py's."""
    generator = np.random.default_rng([seed, n_rows])
    losses = generator.random(n_rows) < error
    proxy = judge(losses, generator).astype(float)
    draw, labels = rb.sample(proxy, N_LABELS, random_state=seed), np.full(n_rows, np.nan)
    labels[draw.rows] = losses[draw.rows]
    claim = rb.certify_losses(labels, proxy=proxy, draw=draw)["loss"]
    low, high = ppi_mean_ci(1.0 * losses[:N_LABELS], proxy[:N_LABELS], proxy[N_LABELS:], alpha=0.1)
    return claim.estimate, claim.upper, (low[0] + high[0]) / 2, high[0]


def worth(error, margin):
    def is_enough(n):
        counts = np.arange(stats.binom.ppf(1e-9, n, error), stats.binom.isf(1e-9, n, error) + 1)
        bounds = binomial_upper(counts, n, delta=0.05)
        return stats.binom.pmf(counts, n, error) @ bounds <= error + margin

    return bisect_left(range(1, 10_000), True, key=is_enough)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=400)
    n_runs = parser.parse_args().runs
    print("| Judge | Error | Pool | Worth | Margin | Missed | ppi_py's margin | Missed |")
    print("|---|" + "---:|" * 7)
    for name, judge, error, n_rows in CASES:
        runs = np.array([run(judge, error, n_rows, seed) for seed in range(n_runs)])
        margins, misses = (runs[:, 1::2] - runs[:, ::2]).mean(0), (runs[:, 1::2] < error).mean(0)
        cells = [name, f"{error:.0%}", f"{n_rows:,}", f"{worth(error, margins[0]):,}"]
        cells += [f"{m:.4f} | {missed:.1%}" for m, missed in zip(margins, misses, strict=True)]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
