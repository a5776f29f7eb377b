"""The theorems that a certificate may name, so that its claims can be recomputed.

A theorem's name and its functions' argument names are part of the certificate format: once
released, they keep their meaning.
"""

from collections.abc import Callable
from dataclasses import dataclass

from riskbound._base.refusal import Refusal


@dataclass(frozen=True, slots=True, kw_only=True)
class Theorem:
    """A bound, as functions of a claim's ``inputs``.

    ``upper`` and ``lower`` are called as ``f(**inputs, n_samples=n, delta=budget)`` and each
    fails with probability at most ``delta``. ``estimate`` is called without ``delta``.
    ``limits`` is the interval that holds without any data. If it ``stacks``, the functions also
    take several claims at once: ``n_samples`` and each input then have a row for each claim.
    """

    upper: Callable[..., float]
    lower: Callable[..., float] | None
    estimate: Callable[..., float | None]
    limits: tuple[float, float]
    stacks: bool = False


THEOREMS: dict[str, Theorem] = {}


def register(
    name: str,
    *,
    upper: Callable[..., float],
    lower: Callable[..., float] | None = None,
    estimate: str | Callable[..., float | None] = "mean",
    limits: tuple[float, float] = (0.0, 1.0),
    stacks: bool = False,
) -> None:
    """Register a theorem. ``estimate`` is a function of the inputs, or the name of one input."""
    if name in THEOREMS:
        raise Refusal(f"The theorem {name!r} is registered already.")
    point = (lambda **inputs: inputs[estimate]) if isinstance(estimate, str) else estimate
    THEOREMS[name] = Theorem(upper=upper, lower=lower, estimate=point, limits=limits, stacks=stacks)


def error_rate(*, n_errors: int, n_samples: int, **_: object) -> float:
    """The estimate of every theorem that counts errors."""
    return n_errors / n_samples


def find_theorem(name: str) -> Theorem:
    """Look a theorem up by its registered name."""
    if name not in THEOREMS:
        raise Refusal(
            f"The theorem {name!r} is unknown to this version of riskbound. "
            "If a later version made the certificate, upgrade."
        )
    return THEOREMS[name]
