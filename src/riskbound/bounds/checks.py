"""Argument checks that the theorems share. They refuse rather than repair."""

import math
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from riskbound._base.inputs import Floats
from riskbound._base.refusal import Message, Refusal


def check_between(name: str, value: ArrayLike, low: float, high: float = math.inf) -> Floats:
    """Return ``value`` as floats, or raise unless all of it lies in ``[low, high]``."""
    values = np.asarray(value, dtype=np.float64)
    inside = (low <= values) & (values <= high)  # False for NaN too
    if not inside.all():
        allowed = f"be at least {low:g}" if high == math.inf else f"lie in [{low:g}, {high:g}]"
        raise Refusal(f"{name} must {allowed}, not {values[~inside].flat[0]:g}.")
    return values


def check_number(name: str, value: float, low: float = 0.0, high: float = 1e300) -> float:
    """Return ``value`` as a float, or raise unless it lies in ``[low, high]``."""
    return float(check_between(name, value, low, high))


def check_count(name: str, value: ArrayLike, least: int = 0) -> Floats:
    """Return ``value`` as floats, or raise unless all of it is whole and at least ``least``."""
    values = check_between(name, value, least)
    whole = np.isfinite(values) & (values == np.floor(values))
    if not whole.all():
        raise Refusal(f"{name} must be a whole number, not {values[~whole].flat[0]:g}.")
    return values


def check_whole(name: object, value: object, least: int = 1, most: float = math.inf) -> int:
    """Return one integer in ``[least, most]``, which may be too large for a float."""
    if isinstance(value, float) and value.is_integer():  # such as 1e6
        value = int(value)
    if (
        not isinstance(value, Integral)
        or isinstance(value, bool)
        or not least <= int(value) <= most
    ):
        span = f"of at least {least}" if most == math.inf else f"from {least} to {most:,}"
        raise Refusal(Message.of(name, f" must be a whole number {span}, not {value!r}."))
    return int(value)


def check_mean(mean: ArrayLike, n_samples: ArrayLike) -> tuple[Floats, Floats]:
    """Check a mean of losses in [0, 1] and its sample size, which may be an effective one."""
    return check_between("mean", mean, 0, 1), check_between("n_samples", n_samples, 1, 1e300)


def check_errors(n_errors: ArrayLike, n_samples: ArrayLike) -> tuple[Floats, Floats]:
    """Check counts of errors among samples."""
    errors, samples = check_count("n_errors", n_errors), check_count("n_samples", n_samples, 1)
    if np.any(errors > samples):
        raise Refusal("n_errors cannot exceed n_samples. Are the two swapped?")
    return errors, samples


def check_losses(losses: ArrayLike, n_stacked_axes: int = 0) -> Floats:
    """Check a non-empty vector of losses in [0, 1], or a stack of them."""
    values = check_between("Every loss", losses, 0, 1)
    if values.ndim != 1 + n_stacked_axes or not values.size:
        raise Refusal(f"losses must be a non-empty vector, not of shape {values.shape}.")
    return values
