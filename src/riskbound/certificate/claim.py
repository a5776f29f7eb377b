"""One interval on one quantity, with all that is needed to compute it again."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from riskbound._base.refusal import Refusal
from riskbound.bounds.budget import Budget
from riskbound.bounds.registry import find_theorem
from riskbound.sampling.design import Side

_IDENTITY = (0.0, 1.0)


@dataclass(frozen=True, slots=True, kw_only=True)
class Claim:
    """Except with probability ``delta``, the true ``metric`` lies in ``[lower, upper]``.

    Attributes
    ----------
    metric : str
    of : str or None
        The class, pair of models or cap that the metric refers to.
    subgroup : str or None
        Such as ``"sex=F"``; None for the whole population.
    estimate : float or None
        The value measured; None when there was nothing to count.
    lower, upper : float
        A side that is not claimed stands at the metric's own limit, which may be infinite.
    n : int
        Independent units counted.
    delta : float
        This claim's share of the certificate's failure budget.
    theorem : str
        The bound's registered name.
    inputs : dict
        The theorem's arguments. Two optional keys are not passed on to it: ``side``, and
        ``scale``, the metric's values where the theorem's quantity is 0 and 1.
    note : str or None
        Why the claim says little, and what would help.
    """

    metric: str
    of: str | None = None
    subgroup: str | None = None
    estimate: float | None
    lower: float
    upper: float
    n: int
    delta: float
    theorem: str
    inputs: Mapping[str, Any]
    note: str | None = None

    @property
    def limits(self) -> tuple[float, float]:
        """The interval that holds without any data."""
        return _rescale(*find_theorem(self.theorem).limits, self._scale)

    @property
    def side(self) -> Side:
        """Which end of the metric's interval is claimed."""
        side: Side = self.inputs.get("side", "upper")
        if side == "both" or self._scale[0] < self._scale[1]:
            return side
        return "lower" if side == "upper" else "upper"

    @property
    def is_vacuous(self) -> bool:
        """Whether the interval rules nothing out."""
        low, high = self.limits
        return self.lower <= low and self.upper >= high

    @property
    def _scale(self) -> tuple[float, float]:
        at_zero, at_one = self.inputs.get("scale", _IDENTITY)
        return at_zero, at_one

    def recompute(self) -> tuple[float | None, float, float]:
        """Return the estimate and the interval that the theorem gives for these inputs."""
        return _apply(self.theorem, self.inputs, self.n, self.delta)

    def recomputed(self) -> "Claim":
        """Return the claim with that interval."""
        _, lower, upper = self.recompute()
        return replace(self, lower=lower, upper=upper)

    def __str__(self) -> str:
        from riskbound.certificate.view import describe_claim

        return describe_claim(self)


def make_claim(
    metric: str,
    theorem: str,
    inputs: Mapping[str, Any],
    *,
    n: int,
    budget: Budget,
    scale: tuple[float, float] = _IDENTITY,
    side: Side = "upper",
    estimate: float | None = None,
    of: str | None = None,
    subgroup: str | None = None,
    note: str | None = None,
) -> Claim:
    """Apply a registered theorem, by the very route that verification takes.

    ``side`` is the side of the theorem's quantity; ``"both"`` halves the budget for each. A
    ``scale`` of ``(1, 0)`` turns an upper bound on error into a lower bound on accuracy.
    ``estimate``, in the metric's units, replaces the theorem's where the inputs are rounded.
    With ``n == 0`` the claim is the trivial interval.
    """
    stored = dict(inputs)
    if side != "upper":
        stored["side"] = side
    if tuple(scale) != _IDENTITY:
        stored["scale"] = [float(end) for end in scale]
    stored = {name: _as_read_back(value) for name, value in stored.items()}
    delta = float(f"{budget.delta:.14g}")  # undoes the rounding of exp(log(0.05))
    if delta < 1e-300:
        raise Refusal(
            f"A claim's share of the budget must be at least 1e-300, not exp({budget.log_delta:g})."
        )
    measured, lower, upper = _apply(theorem, stored, int(n), delta)
    return Claim(
        metric=metric,
        of=of,
        subgroup=subgroup,
        estimate=measured if estimate is None else float(estimate),
        lower=lower,
        upper=upper,
        n=int(n),
        delta=delta,
        theorem=theorem,
        inputs=stored,
        note=note,
    )


def _as_read_back(value: Any) -> Any:
    """Return ``value`` as JSON gives it back. A tally's thousands of numbers need no such trip."""
    kinds = set(map(type, value)) if type(value) is list else None
    if kinds == {int} or (kinds == {float} and math.isfinite(sum(value))):
        return value.copy()
    return json.loads(json.dumps(value, default=lambda each: each.tolist(), allow_nan=False))


def _apply(
    name: str, inputs: Mapping[str, Any], n: int, delta: float
) -> tuple[float | None, float, float]:
    theorem, arguments = find_theorem(name), dict(inputs)
    side, scale = arguments.pop("side", "upper"), tuple(arguments.pop("scale", _IDENTITY))
    if side not in ("upper", "lower", "both"):
        raise Refusal(f"side must be 'upper', 'lower' or 'both', not {side!r}.")
    least, most = _rescale(*theorem.limits, scale)
    if n == 0:
        return None, least, most
    low, high = theorem.limits
    budget = Budget.of(delta).split(2 if side == "both" else 1)
    if side != "lower":
        high = float(theorem.upper(**arguments, n_samples=n, delta=budget))
    if side != "upper":
        if theorem.lower is None:
            raise Refusal(f"The {name} bound has no lower side.", "Leave out {two_sided}.")
        low = float(theorem.lower(**arguments, n_samples=n, delta=budget))
    if not low <= high:
        raise Refusal(f"The {name} bound gives no interval for these inputs.")
    lower, upper = _rescale(low, high, scale)
    if scale != _IDENTITY:
        pad = 2 * float(np.spacing(max(map(abs, scale))))  # the rescaling's own rounding
        lower, upper = max(lower - pad, least), min(upper + pad, most)
    estimate = theorem.estimate(**arguments, n_samples=n)
    return None if estimate is None else _rescale(estimate, estimate, scale)[0], lower, upper


def _rescale(low: float, high: float, scale: tuple[float, float]) -> tuple[float, float]:
    at_zero, at_one = scale
    if not (math.isfinite(at_one - at_zero) and at_zero != at_one):
        raise Refusal(f"A scale needs two different finite ends, not {scale}.")
    ends = [at_one if end == 1 else at_zero + (at_one - at_zero) * end for end in (low, high)]
    return float(min(ends)), float(max(ends))
