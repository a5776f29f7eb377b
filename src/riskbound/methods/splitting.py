"""Random divisions of the independent units, drawn without looking at labels or group sizes."""

import math
from numbers import Integral, Real

import numpy as np

from riskbound._base.inputs import Floats
from riskbound._base.refusal import Refusal
from riskbound.fitting.rows import Rows, Split
from riskbound.methods.method import Problem


def draw_rows(problem: Problem, size: float, name: str) -> Split:
    """Return the rows of a uniformly random share (or number) of the units, and the other rows.

    ``name`` is the parameter that ``size`` came from.
    """
    units = unit_of_each_row(problem)
    drawn, rest = draw_units(int(units.max()) + 1, size, problem.seed, name, unit_name(problem))
    return rows_of_units(drawn, units), rows_of_units(rest, units)


def draw_units(n_units: int, size: float, seed: int, name: str, noun: str = "rows") -> Split:
    """Cut ``numpy.random.default_rng(seed).permutation(n_units)`` after a share or a count."""
    if isinstance(size, Integral) and size >= 1:
        n_drawn = int(size)
    elif isinstance(size, Real) and 0 < size < 1:
        n_drawn = min(math.ceil(round(size * n_units, 9)), n_units - 1)
    else:
        raise Refusal(f"{name} must be a share between 0 and 1 or a count, not {size!r}.")
    if not 0 < n_drawn < n_units:
        raise Refusal(
            f"Too few {noun} to split: with {n_units} of them, {name}={size} leaves none on one "
            f"side. Bring more {noun}" + (f", or lower {name}." if n_units > 1 else ".")
        )
    order = np.random.default_rng(seed).permutation(n_units)
    return order[:n_drawn], order[n_drawn:]


def rows_of_units(chosen: Rows, units: Rows) -> Rows:
    """Return the rows of the ``chosen`` units in ascending order, as often as each was chosen."""
    times = np.bincount(chosen, minlength=int(units.max()) + 1)
    return np.repeat(np.arange(units.size), times[units])


def unit_of_each_row(problem: Problem) -> Rows:
    """Number the independent units: groups if there are any, and otherwise rows."""
    return np.arange(problem.n_rows) if problem.groups is None else problem.groups


def unit_name(problem: Problem) -> str:
    """Say what the independent units are."""
    return "rows" if problem.groups is None else "groups"


def mean_by_group(losses: Floats, groups: Rows | None) -> Floats:
    """Return one loss per independent unit."""
    if groups is None:
        return losses
    _, units = np.unique(groups, return_inverse=True)
    return np.bincount(units, losses) / np.bincount(units)
