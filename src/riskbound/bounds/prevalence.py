"""Bounds from a case-control sample, at a prevalence that is known from elsewhere."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from riskbound._base.refusal import Refusal
from riskbound.bounds.budget import Budget, Delta
from riskbound.bounds.checks import check_number
from riskbound.bounds.registry import find_theorem, register
from riskbound.bounds.rounding import round_down, round_up
from riskbound.bounds.two_strata import QUANTITIES

_MEAN_THEOREMS = ("binomial", "gaffke", "kl", "anytime", "pooled")


def _at_prevalence(
    side: str,
    *,
    classes: Sequence[Mapping[str, Any]],
    prevalence: float,
    quantity: str,
    is_exact: bool,
    n_samples: int,
    delta: Delta | None = None,
) -> float | None:
    """Bound, or estimate, a quantity that rises with the mean losses of cases and of controls.

    ``classes`` are the cases and the controls, each ``{"n", "theorem", "inputs"}``. Where both
    count errors on a fixed number of rows, ``is_exact`` uses :func:`two_strata_upper`. Otherwise
    each mean is bounded at ``delta / 2``. Both bounds hold except with probability ``delta``, and
    the quantity is then no more than its value at them.
    """
    totals, share = [entry["n"] for entry in classes], check_number("prevalence", prevalence, 0, 1)
    allowed = _MEAN_THEOREMS[:1] if is_exact else _MEAN_THEOREMS
    is_known = all(entry["theorem"] in allowed for entry in classes)
    if not (is_known and len(totals) == 2 and min(totals) > 0 and sum(totals) == n_samples):
        raise Refusal("Cases and controls each need a bound on a mean, from n units in all.")
    if is_exact and delta is not None:
        errors = [entry["inputs"]["n_errors"] for entry in classes]
        inputs = {"errors": errors, "totals": totals, "share": share, "quantity": quantity}
        bound = getattr(find_theorem("two-strata"), side)
        return float(bound(**inputs, n_samples=n_samples, delta=delta))
    half = {} if delta is None else {"delta": Budget.of(delta).split(2)}
    cases, controls = (
        getattr(find_theorem(entry["theorem"]), side)(**entry["inputs"], n_samples=n, **half)
        for entry, n in zip(classes, totals, strict=True)
    )
    with np.errstate(invalid="ignore"):
        value = float(QUANTITIES[quantity](cases, controls, share))
    if np.isnan(value):
        return {"upper": 1.0, "lower": 0.0}.get(side)
    return value if delta is None else float((round_up if side == "upper" else round_down)(value))


_upper: Any = partial(_at_prevalence, "upper")
_lower: Any = partial(_at_prevalence, "lower")
register("at-prevalence", upper=_upper, lower=_lower, estimate=partial(_at_prevalence, "estimate"))
