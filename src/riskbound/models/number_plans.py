"""How a table's numeric columns are encoded: all at once, since there may be very many."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskbound._base.inputs import Floats, Rows
from riskbound.models.encodings import CONSTANT, EMPTY, Plan, standardisation, why_not_a_measurement
from riskbound.models.identifiers import may_name_rows

NumberPlans = dict[str, NDArray[Any]]  # each field has an entry for each column
_FIELDS = {"position": np.int64, "fill": float, "has_gaps": bool, "centre": float, "spread": float}
_LARGEST = 1e30  # trees work in float32


def plan_numbers(
    values: Floats, positions: Rows, names: Sequence[str | None], once: Any, *, scale: bool
) -> tuple[NumberPlans, dict[int, str]]:
    """Return plans for the columns worth using, and by position the reason to omit each other.

    ``values`` has a row for each column. ``once`` picks each of the table's rows one time.
    """
    ordered = np.sort(values[:, once], axis=1)  # NaN comes last
    counts, each = np.sum(~np.isnan(ordered), axis=1), np.arange(len(ordered))
    has_gaps = counts < ordered.shape[1]
    reasons = dict.fromkeys(np.flatnonzero(ordered[:, 0] == ordered[:, -1]).tolist(), CONSTANT)
    reasons |= dict.fromkeys(np.flatnonzero(counts == 0).tolist(), EMPTY)
    is_whole = ~np.any(np.floor(ordered) < ordered, axis=1)
    has_ties = np.any(ordered[:, 1:] == ordered[:, :-1], axis=1)
    for at in np.flatnonzero(is_whole).tolist():
        name = names[positions[at]]
        is_suspect = not has_ties[at] or (name is not None and may_name_rows(name))
        if is_suspect and at not in reasons:
            reasons[at] = why_not_a_measurement(ordered[at, : counts[at]], name)
    reasons = {at: reason for at, reason in reasons.items() if reason}
    fill = _clipped(ordered[each, counts // 2] / 2 + ordered[each, (counts - 1) // 2] / 2)
    centre, spread = np.zeros(len(values)), np.ones(len(values))
    if scale:
        centre, spread = standardisation(_filled(values, fill).T)
    fields = zip(_FIELDS, (positions, fill, has_gaps, centre, spread), strict=True)
    plans = {field: np.delete(entries, list(reasons)) for field, entries in fields}
    return plans, {int(positions[at]): reason for at, reason in reasons.items()}


def joined(parts: Sequence[NumberPlans]) -> NumberPlans:
    """Return the plans of several batches as one."""
    return {
        field: np.concatenate([np.empty(0, dtype), *(part[field] for part in parts)])
        for field, dtype in _FIELDS.items()
    }


def from_single_plans(plans: Sequence[Plan]) -> NumberPlans:
    """Gather the plans of an encoder that was saved with one for each numeric column."""
    return {
        "position": np.array([plan["position"] for plan in plans], np.int64),
        "fill": np.array([plan["fill"] for plan in plans], float),
        "has_gaps": np.array([len(plan["outputs"]) > 1 for plan in plans], bool),
        "centre": np.array([plan.get("centre", [0])[0] for plan in plans], float),
        "spread": np.array([plan.get("spread", [1])[0] for plan in plans], float),
    }


def are_sound(plans: NumberPlans) -> bool:
    """Say whether stored plans have a finite entry of the right type for each column."""
    return all(
        plans[field].shape == (len(plans["position"]),)
        and plans[field].dtype.kind == np.dtype(dtype).kind
        and np.isfinite(plans[field]).all()
        for field, dtype in _FIELDS.items()
    ) and bool(np.all(plans["spread"] > 0))


def encode_numbers(values: Floats, plans: NumberPlans, out: Floats, starts: Rows) -> None:
    """Write each row of ``values`` to its row ``starts`` of ``out``, and any gaps to the next."""
    encoded = _filled(values, plans["fill"])
    encoded -= plans["centre"][:, None]
    encoded /= plans["spread"][:, None]
    out[starts] = encoded
    out[starts[plans["has_gaps"]] + 1] = np.isnan(values[plans["has_gaps"]])


def _filled(values: Floats, fill: Floats) -> Floats:
    filled: Floats = _clipped(values)
    np.copyto(filled, fill[:, None], where=np.isnan(values))
    return filled


def _clipped(values: Any) -> Any:
    return np.minimum(np.maximum(values, -_LARGEST), _LARGEST)  # quicker than clip on few rows
