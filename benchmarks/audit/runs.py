"""What every audit shares: a run, and the judging of its claims."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple
from zlib import crc32

import numpy as np
import pandas as pd

from benchmarks.audit.summary import table

SIZES = (200, 2_000)
# A true value is a sum of thousands of floats, so it can pass a limit of 0 or 1 by a hair.
HAIR = 1e-12


class Run(NamedTuple):
    """One sample's result. ``claimed`` is whether it made a claim that could have been false."""

    method: str
    metric: str
    population: str
    n: int
    missed: bool
    slack: float = np.nan
    claimed: bool = True
    note: str = ""


@dataclass(frozen=True)
class Audit:
    """``runs(sizes, n_runs, ...)`` yields each Run as it ends; a call returns them as a frame.

    ``sizes`` and ``n_runs``, which is for each size, are those of the published figures.
    ``report`` makes the tables from the frame.
    """

    runs: Callable
    sizes: tuple
    n_runs: int
    report: Callable

    def __call__(self, *arguments, **options):
        return pd.DataFrame(self.runs(*arguments, **options))


def audited(n_runs, *, sizes=SIZES, by=("method", "population"), report=None):
    """Make an Audit of a generator of runs. Its table has a row for each value of ``by``."""
    return partial(Audit, sizes=sizes, n_runs=n_runs, report=report or partial(table, by=list(by)))


def seed_of(trial, *cell):
    """Give each cell seeds of its own, so that the runs pooled in a table are independent."""
    return crc32(" ".join(map(str, cell)).encode()) // 2 + trial


def judge(claims, truths, span=1.0):
    """Return a Run's ``missed``, ``slack`` and ``claimed``. A truth is NaN if it is undefined.

    Slack is the mean distance from the truth to the bound, as a share of the metric's range, or
    of ``span`` if it has none.
    """
    pairs = [pair for pair in zip(claims, truths, strict=True) if not np.isnan(pair[1])]
    missed = any(not c.lower - HAIR <= truth <= c.upper + HAIR for c, truth in pairs)
    slacks = [_slack(claim, truth, span) for claim, truth in pairs]
    claimed = any(not claim.is_vacuous for claim, _ in pairs)
    return missed, float(np.mean(slacks)) if slacks else np.nan, claimed


def _slack(claim, truth, span):
    above, below = claim.upper - truth, truth - claim.lower
    distance = {"upper": above, "lower": below, "both": min(above, below)}[claim.side]
    width = claim.limits[1] - claim.limits[0]
    return distance / (width if np.isfinite(width) else span)
