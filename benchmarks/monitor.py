"""The monitor's false alarms, delays and speed.

    python -m benchmarks.monitor [--streams N]

The streams are generated, and the limit is 16%. Times are CPU seconds.
"""

import argparse
import time

import numpy as np

import riskbound as rb

LIMIT, LENGTH = 0.16, 20_000


def switching(rng, n_streams):
    """Each error may flip the risk between 4% and the limit."""
    losses, is_high = np.empty((LENGTH, n_streams), bool), np.ones(n_streams, bool)
    for row in losses:
        row[:] = rng.random(n_streams) < np.where(is_high, LIMIT, 0.04)
        is_high ^= row & (rng.random(n_streams) < 0.02)
    return losses.T


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--streams", type=int, default=1000)
    n, rng = parser.parse_args().streams, np.random.default_rng(0)

    print(f"Share of {n:,} streams with an alarm in {LENGTH:,} rows")
    kinds = {
        "steady at 14%": (rng.random(LENGTH) < 0.14 for _ in range(n)),
        "at the limit": (rng.random(LENGTH) < LIMIT for _ in range(n)),
        "real-valued, at the limit": (rng.beta(LIMIT, 1 - LIMIT, LENGTH) for _ in range(n)),
        "dependent, 4% or the limit": switching(rng, n),
    }
    for name, streams in kinds.items():
        rang = [bool(rb.monitor(each, LIMIT, loss_range=(0, 1)).alarm_at) for each in streams]
        print(f"  {name}: {np.mean(rang):.1%}")

    print("Median delay in rows, after a rise from 14%")
    for n_good in (0, 2_000, 100_000):
        for risk in (0.20, 0.32):
            risks = np.repeat([0.14, risk], [n_good, 10_000])
            alarms = [
                rb.monitor(rng.random(risks.size) < risks, LIMIT).alarm_at or np.inf
                for _ in range(max(1, n // 5))
            ]
            print(f"  to {risk:.0%} after {n_good:,} rows: {np.median(alarms) - n_good:,.0f}")

    losses = rng.random(10_000_000) < 0.14
    for name in ("no alarm", "an alarm at the end"):
        started = time.process_time()
        rb.monitor(losses, LIMIT)
        print(f"Ten million rows, {name}: {time.process_time() - started:.1f} s")
        losses[-100:] = True


if __name__ == "__main__":
    main()
