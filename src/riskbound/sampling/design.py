"""What every way of sampling rows must say: how to split them, and how to bound a mean."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, Literal, NamedTuple, Self, TypeAlias

import numpy as np

from riskbound._base.assumption import Assumption
from riskbound._base.inputs import Floats, Rows, Split, Subset, Vector
from riskbound._base.refusal import Message, Option, Refusal
from riskbound.bounds.classification import count_inputs
from riskbound.bounds.gaffke import MAX_LEVELS, tally

Side: TypeAlias = Literal["upper", "lower", "both"]


@dataclass(frozen=True)
class Evidence:
    """A registered theorem and its inputs: all that a claim needs but its budget.

    Attributes
    ----------
    n : int
        The units counted.
    estimate : float, optional
        The exact value of the theorem's quantity, where the inputs are rounded.
    side : str
        The side of the theorem's quantity that hurts.
    scale : (float, float)
        The metric's values where that quantity is 0 and 1.
    of : str, optional
        The class, pair of models or cap that it refers to.
    note, if_weak : str, optional
        A remark for the claim, and one that replaces it if the bound says little.
    """

    theorem: str
    inputs: Mapping[str, Any]
    n: int
    estimate: float | None = None
    side: Side = "upper"
    scale: tuple[float, float] = (0.0, 1.0)
    of: str | None = None
    note: str | None = None
    if_weak: str | None = None

    def as_part(self) -> dict[str, Any]:
        """Return it as an input of a theorem that joins several bounds."""
        return {"n": self.n, "theorem": self.theorem, "inputs": self.inputs}


class CaseControl(NamedTuple):
    """The class that was enrolled apart from the rest, and its share of the population."""

    positive: Any
    prevalence: float


@dataclass(frozen=True, kw_only=True, eq=False)
class Design(ABC):
    """How some rows were sampled. The defaults suit units that are independent draws.

    Attributes
    ----------
    seed : int
        Of every split and draw.
    bound, anytime
        Which theorem bounds a mean, as in :func:`riskbound.certify`.
    n_levels : int
        The most distinct losses that a claim records.
    case_control : CaseControl, optional
        If the units were drawn class by class.
    """

    unit: ClassVar[str] = "row"  # what a claim's n counts
    assumption: ClassVar[Assumption]
    option: ClassVar[str] = ""  # the argument that asks for it
    is_independent: ClassVar[bool] = True  # whether its units are

    n_rows: int
    seed: int = 0
    bound: str = "gaffke"
    anytime: bool = False
    n_levels: int = MAX_LEVELS
    case_control: CaseControl | None = None

    def __post_init__(self) -> None:
        if self.bound not in ("gaffke", "kl"):
            raise Refusal(f"bound must be 'gaffke' or 'kl', not {self.bound!r}.")

    @abstractmethod
    def take(self, rows: Rows) -> Self:
        """Return the design of some of the rows."""

    @property
    def assumptions(self) -> list[Assumption]:
        """All that it takes for granted."""
        return [self.assumption]

    @property
    def scope(self) -> str:
        """The rows that a guarantee is about, for its headline."""
        return f"on new {self.unit}s"

    @property
    def column(self) -> Vector | None:
        """The caller's values that define the design, for the hash of the data."""
        return None

    @property
    def units(self) -> Rows:
        """Each row's unit, numbered from 0. No split divides a unit."""
        return np.arange(self.n_rows)

    @property
    def is_grouped(self) -> bool:
        """Whether a claim counts units of several rows."""
        return self.unit != "row"

    def hold_out(self, size: float, option: str) -> Split:
        """Return the rows of a uniformly random share (or number) of the units, and the others.

        This looks neither at labels nor at the units' sizes. ``option`` is where ``size`` is from.
        """
        units = self.units
        drawn, rest = draw_units(int(units.max()) + 1, size, self.seed, option, f"{self.unit}s")
        return rows_of_units(drawn, units), rows_of_units(rest, units)

    def folds(self, rows: Rows, n_splits: int) -> list[Split] | None:
        """Return its own folds of ``rows``, or None if any split that keeps units whole will do."""
        return None

    def about(self, *models: str) -> Self:
        """In a comparison, return the design for one model's scores, or for two's difference."""
        return self

    def count(self, rows: Subset) -> int:
        """Count the units that have a row among ``rows``."""
        return self.n_rows if isinstance(rows, slice) else len(rows)

    def means(self, values: Vector, rows: Subset = slice(None)) -> Floats:
        """Return each unit's mean of ``values[rows]``, for the units that have such a row."""
        return values[rows]

    def average(self, values: Vector) -> float:
        """Return the mean that a claim about ``values`` measures."""
        return float(self.means(values).mean())

    def draw(self, rows: Subset, *columns: Vector) -> Subset:
        """Return independent rows among ``rows``, for a metric of ``columns`` that is no mean."""
        return rows

    def mean(self, losses: Vector, rows: Subset) -> Evidence:
        """Choose the theorem for the mean of ``losses[rows]``, which lie in [0, 1].

        Booleans are binomial. Floats that happen to be 0 or 1 may be called so only under Gaffke's
        bound, which gives the same number: leaving kl for it would be a choice made from the data.
        """
        means = self.means(losses, rows)
        n, n_errors = means.size, int(np.count_nonzero(means))
        if means.dtype == bool or not n:
            return Evidence(*count_inputs(n_errors, n, self.anytime), n)
        if self.bound == "kl" and not self.anytime:
            return Evidence("kl", {"mean": float(means.mean())}, n)
        if n_errors == np.count_nonzero(means == 1) and not self.anytime:
            return Evidence(*count_inputs(n_errors, n, anytime=False), n)
        inputs = tally(means, self.n_levels)
        exact = float(means.mean()) if "floors" in inputs else None
        return Evidence("anytime" if self.anytime else "gaffke", inputs, n, exact)


def count_held_out(n_units: int, size: float, option: str, noun: str) -> int:
    """Return the number of units that a share or a count stands for. Some must be left."""
    fields = {"option": Option(option), "size": size, "noun": noun, "n": n_units}
    if isinstance(size, Integral) and size >= 1:
        n_held = int(size)
    elif isinstance(size, Real) and 0 < size < 1:
        n_held = min(math.ceil(round(size * n_units, 9)), n_units - 1)
    else:
        raise Refusal(
            "", "{option} must be a share between 0 and 1 or a count, not {size!r}.", **fields
        )
    if not 0 < n_held < n_units:
        raise Refusal(
            f"Too few {noun} to split:",
            "with {n} of them, {given} leaves none on one side. Bring more {noun}{lower}.",
            given=Option(option, size),
            lower=Message(", or lower {option}", **fields) if n_units > 1 else "",
            **fields,
        )
    return n_held


def draw_units(n_units: int, size: float, seed: int, option: str, noun: str = "rows") -> Split:
    """Cut ``numpy.random.default_rng(seed).permutation(n_units)`` after a share or a count."""
    n_drawn = count_held_out(n_units, size, option, noun)
    order = np.random.default_rng(seed).permutation(n_units)
    return order[:n_drawn], order[n_drawn:]


def rows_of_units(chosen: Rows, units: Rows) -> Rows:
    """Return the rows of the ``chosen`` units in ascending order, as often as each was chosen."""
    times = np.bincount(chosen, minlength=int(units.max()) + 1)
    return np.repeat(np.arange(units.size), times[units])
