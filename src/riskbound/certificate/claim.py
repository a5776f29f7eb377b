"""One interval on one quantity, with all that is needed to compute it again."""

import json
import math
import operator
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from riskbound._base.refusal import Refusal
from riskbound.bounds.budget import Budget
from riskbound.bounds.registry import find_theorem
from riskbound.sampling.design import Side

_IDENTITY = (0.0, 1.0)
CLAIMS_AT_ONCE = 1000  # enough for stacking to pay, and few enough to show progress
Result: TypeAlias = tuple[float | None, float, float]  # an estimate, and the ends of an interval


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

    def recompute(self) -> Result:
        """Return the estimate and the interval that the theorem gives for these inputs."""
        return recompute_all([self])[0]

    def recomputed(self) -> "Claim":
        """Return the claim with that interval."""
        _, lower, upper = self.recompute()
        return replace(self, lower=lower, upper=upper)

    def __str__(self) -> str:
        from riskbound.certificate.view import describe_claim

        return describe_claim(self)


class Draft(NamedTuple):
    """A claim before its theorem is applied. The fields are :func:`make_claim`'s arguments."""

    metric: str
    theorem: str
    inputs: Mapping[str, Any]
    n: int
    budget: Budget
    scale: tuple[float, float] = _IDENTITY
    side: Side = "upper"
    estimate: float | None = None
    of: str | None = None
    subgroup: str | None = None
    note: str | None = None


class _Case(NamedTuple):
    """What a theorem is applied to, as a claim stores it."""

    theorem: str
    inputs: Mapping[str, Any]
    n: int
    delta: float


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
    draft = Draft(metric, theorem, inputs, n, budget, scale, side, estimate, of, subgroup, note)
    return make_claims([draft])[0]


def make_claims(drafts: Sequence[Draft]) -> list[Claim]:
    """Do as :func:`make_claim` does for each. Alike claims are computed together, far faster."""
    cases = [*map(_as_stored, drafts)]
    return [
        Claim(
            metric=draft.metric,
            of=draft.of,
            subgroup=draft.subgroup,
            estimate=measured if draft.estimate is None else float(draft.estimate),
            lower=lower,
            upper=upper,
            n=case.n,
            delta=case.delta,
            theorem=case.theorem,
            inputs=case.inputs,
            note=draft.note,
        )
        for draft, case, (measured, lower, upper) in zip(
            drafts, cases, recompute_all(cases), strict=True
        )
    ]


def _as_stored(draft: Draft) -> _Case:
    stored = {name: _as_read_back(value) for name, value in draft.inputs.items()}
    if draft.side != "upper":
        stored["side"] = draft.side
    if tuple(draft.scale) != _IDENTITY:
        stored["scale"] = [float(end) for end in draft.scale]
    budget = draft.budget
    delta = float(f"{budget.delta:.14g}")  # undoes the rounding of exp(log(0.05))
    if delta < 1e-300:
        raise Refusal(
            f"A claim's share of the budget must be at least 1e-300, not exp({budget.log_delta:g})."
        )
    return _Case(draft.theorem, stored, int(draft.n), delta)


def _as_read_back(value: Any) -> Any:
    """Return ``value`` as JSON gives it back. A tally's thousands of numbers need no such trip."""
    kinds = set(map(type, value)) if type(value) is list else None
    if kinds == {int} or (kinds == {float} and math.isfinite(sum(value))):
        return value.copy()
    return json.loads(json.dumps(value, default=lambda each: each.tolist(), allow_nan=False))


def recompute_all(claims: Sequence[Claim | _Case]) -> list[Result]:
    """Return the estimate and the interval that each claim's theorem gives for its inputs."""
    alike: dict[Hashable, list[int]] = {}
    for at, claim in enumerate(claims):
        stacks = claim.n and find_theorem(claim.theorem).stacks
        alike.setdefault(_form(claim) if stacks else at, []).append(at)
    results: dict[int, Result] = {}
    for places in alike.values():
        results.update(zip(places, _apply([claims[at] for at in places]), strict=True))
    return [results[at] for at in range(len(claims))]


def is_near(said: float, given: float, limits: tuple[float, float], share: float) -> bool:
    """Say whether a claim's figure differs from ``given`` only as platforms and versions may.

    That is by ``share`` of its size, or of the range if that is less. Near zero, a root is still
    found only to a share of its distance from the nearer limit, and one minus another bound has
    only that one's digits.
    """
    low, high = limits
    leeway = share * min(abs(given), high - low) + 4 * math.ulp(given)
    if high - low < math.inf:
        leeway += 1e-10 * min(given - low, high - given) + 1e-6 * share * (high - low)
    return said == given or abs(said - given) <= leeway < math.inf


def is_same_end(said: float, given: float, limits: tuple[float, float], share: float) -> bool:
    """Say whether two ends are near, and on one side of any zero that decides who beats whom."""
    is_across = limits[0] < 0 < limits[1] and np.sign(said) != np.sign(given)
    return is_near(said, given, limits, share) and not is_across


def _form(claim: Claim | _Case) -> Hashable:
    """Return what claims must share to be stacked."""
    inputs = claim.inputs
    shapes = [(name, type(each) is list and len(each)) for name, each in inputs.items()]
    return claim.theorem, claim.delta, inputs.get("side"), tuple(inputs.get("scale", ())), *shapes


def _apply(alike: Sequence[Claim | _Case]) -> list[Result]:
    first = alike[0]
    theorem, arguments = find_theorem(first.theorem), dict(first.inputs)
    side, scale = arguments.pop("side", "upper"), tuple(arguments.pop("scale", _IDENTITY))
    if side not in ("upper", "lower", "both"):
        raise Refusal(f"side must be 'upper', 'lower' or 'both', not {side!r}.")
    least, most = _rescale(*theorem.limits, scale)
    if first.n == 0:
        return [(None, least, most)]
    n: Any = first.n
    if theorem.stacks:
        arguments = {name: np.array([each.inputs[name] for each in alike]) for name in arguments}
        n = np.array([each.n for each in alike])

    def call(function: Callable[..., Any], **options: Budget) -> list[Any]:
        found = function(**arguments, n_samples=n, **options)
        return [*np.reshape(found, len(alike)).tolist()] if theorem.stacks else [found]

    lows, highs = ([limit] * len(alike) for limit in theorem.limits)
    budget = Budget.of(first.delta).split(2 if side == "both" else 1)
    if side != "lower":
        highs = [*map(float, call(theorem.upper, delta=budget))]
    if side != "upper":
        if theorem.lower is None:
            raise Refusal(f"The {first.theorem} bound has no lower side.", "Leave out {two_sided}.")
        lows = [*map(float, call(theorem.lower, delta=budget))]
    if not all(map(operator.le, lows, highs)):
        raise Refusal(f"The {first.theorem} bound gives no interval for these inputs.")
    pad = 2 * float(np.spacing(max(map(abs, scale))))  # the rescaling's own rounding
    results = []
    for estimate, low, high in zip(call(theorem.estimate), lows, highs, strict=True):
        lower, upper = _rescale(low, high, scale)
        if scale != _IDENTITY:
            lower, upper = max(lower - pad, least), min(upper + pad, most)
        measured = None if estimate is None else _rescale(estimate, estimate, scale)[0]
        results.append((measured, lower, upper))
    return results


def _rescale(low: float, high: float, scale: tuple[float, float]) -> tuple[float, float]:
    at_zero, at_one = scale
    if not (math.isfinite(at_one - at_zero) and at_zero != at_one):
        raise Refusal(f"A scale needs two different finite ends, not {scale}.")
    first = at_one if low == 1 else at_zero + (at_one - at_zero) * low
    second = at_one if high == 1 else at_zero + (at_one - at_zero) * high
    return float(min(first, second)), float(max(first, second))
