"""Bounds by Rademacher complexity and maximal discrepancy.

Each holds with probability at least ``1 - delta`` for every rule of a class at once. The rows are
i.i.d., losses lie in [0, 1], and the class is fixed before the rows are seen. ``mean`` is the
rule's mean loss on the rows, and ``complexity`` is, over fair signs ``s``,

    E sup_f (2 / n) sum_i s_i (loss_i(f) - 1/2),

or any upper bound on it. With ``n_draws``, it is the mean of that supremum over so many draws of
the signs, a number fixed beforehand, and the bound pays for the sampling. Every supremum must be
exact or too large: a heuristic fit to random labels gives one that is too small. Equation numbers
are those of Oneto (2020).
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from riskbound._base.refusal import Refusal
from riskbound.bounds.budget import Budget, Delta, nats
from riskbound.bounds.checks import check_count, check_errors, check_number
from riskbound.bounds.concentration import bousquet_deviation, self_bounding_mean_upper
from riskbound.bounds.registry import error_rate, register
from riskbound.bounds.rounding import bisect, one_minus, round_up


def rademacher_upper(
    mean: float, complexity: float, n_samples: int, *, delta: Delta, n_draws: int | None = None
) -> float:
    """Return ``mean + complexity + sqrt(2 (1 + 1 / n_draws) ln(1 / delta) / n)`` (cf. 5.57).

    McDiarmid's inequality is applied once, to the uniform deviation less the complexity. A row
    moves that by at most ``2 / n``, and a sign by ``2 / (n n_draws)``.

    Examples
    --------
    >>> round(rademacher_upper(0.1, 0.06, 1000, delta=0.05), 4)
    0.2374
    """
    mean, complexity, n = _checked(mean, complexity, n_samples, n_draws)
    sampling = 1 / n_draws if n_draws else 0.0
    return float(round_up(mean + complexity + math.sqrt(2 * (1 + sampling) * nats(delta) / n)))


def rademacher_self_bounding_upper(
    mean: float,
    complexity: float,
    n_samples: int,
    *,
    delta: Delta,
    n_draws: int | None = None,
    constant: float = 1,
) -> float:
    """Bound the true loss, using that a small complexity also varies little (5.62).

    Leaving a row out lowers ``n * complexity`` by between 0 and 1, and those drops sum to at most
    it. So it is self-bounding with ``constant=1``; the book takes 2.
    """
    mean, complexity, n = _checked(mean, complexity, n_samples, n_draws)
    expected, share = _expected_complexity(complexity, n, Budget.of(delta), n_draws, constant)
    return float(round_up(mean + expected + math.sqrt(share.nats / (2 * n))))


def rademacher_bousquet_upper(
    mean: float,
    complexity: float,
    n_samples: int,
    *,
    delta: Delta,
    n_draws: int | None = None,
    constant: float = 1,
    largest_error: float = 1.0,
) -> float:
    """Bound the true loss by Bousquet's inequality (5.67).

    ``largest_error`` is the largest mean loss on the rows of any rule in the class. It bounds the
    variance, so this form wins only if every rule is good.
    """
    mean, complexity, n = _checked(mean, complexity, n_samples, n_draws)
    largest_error = check_number("largest_error", largest_error, 0, 1)
    expected, share = _expected_complexity(complexity, n, Budget.of(delta), n_draws, constant)

    def is_safe(gap: float) -> bool:
        variance = min(0.25, largest_error + gap)
        return gap > expected + bousquet_deviation(expected, variance, n, delta=share)

    return float(round_up(mean + bisect(is_safe, safe=1.0, unsafe=expected)))


def discrepancy_upper(mean: float, discrepancy: float, n_samples: int, *, delta: Delta) -> float:
    """Return ``mean + discrepancy + 3 sqrt(ln(1 / delta) / (2 n))`` (Bartlett et al. 2002; 5.57).

    ``discrepancy`` is the supremum over the class of the mean loss on one half of the rows less
    that on the other. The halves are drawn without looking at the rows. A mean over several
    halvings is valid; their least is not.
    """
    n = check_count("n_samples", n_samples, 2)
    if n % 2:
        raise Refusal(f"n_samples must be even to halve, not {n:g}. Leave a random row out.")
    gap = check_number("discrepancy", discrepancy, -1, 1) + 3 * math.sqrt(nats(delta) / (2 * n))
    return float(round_up(check_number("mean", mean, 0, 1) + gap))


def massart_complexity(log_labelings: float, n_samples: int) -> float:
    """Bound the complexity of a class with ``exp(log_labelings)`` loss vectors (Massart 2000)."""
    n = check_count("n_samples", n_samples, 1)
    return float(round_up(math.sqrt(2 * check_number("log_labelings", log_labelings) / n)))


def histogram_complexity(counts: ArrayLike) -> float:
    """Return the exact complexity of all two-class labelings of cells with these row counts.

    A cell of ``m`` rows adds the mean absolute sum of ``m`` signs, which is
    ``2 Gamma(h + 1/2) / (sqrt(pi) Gamma(h))`` at ``h = ceil(m / 2)``.

    Examples
    --------
    >>> round(histogram_complexity([1, 2, 3, 0, 94]), 4)
    0.1122
    """
    sizes = check_count("counts", counts)
    n = check_count("The sum of counts", sizes.sum(), 1)
    total = 2 / math.sqrt(math.pi) * special.poch(np.ceil(sizes[sizes > 0] / 2), 0.5).sum()
    return float(round_up(total / n, margin=1e-10))  # SciPy's ratio of gammas is good to 1e-11


def kernel_complexity(norm: float, trace: float, n_samples: int) -> float:
    """Bound the complexity of the ramp loss ``clip(1 - y f(x), 0, 1)`` over ``|f| <= norm``.

    ``trace`` is that of the rows' Gram matrix, under a positive semidefinite kernel (Bartlett and
    Mendelson 2002). For a margin other than 1, pass the norm divided by the margin.
    """
    reach = check_number("norm", norm) * math.sqrt(check_number("trace", trace))
    return float(round_up(2 * reach / check_count("n_samples", n_samples, 1)))


def margin_upper(
    n_errors: int,
    ramp_loss: float,
    norm: float,
    trace: float,
    n_samples: int,
    *,
    delta: Delta,
    form: str = "rademacher",
) -> float:
    """Bound a kernel classifier's error rate by its mean ramp loss, which is never smaller.

    ``norm`` and ``trace`` are as in :func:`kernel_complexity`, and ``form`` is one of ``FORMS``.
    """
    errors, n = check_errors(n_errors, n_samples)
    if form not in FORMS:
        raise Refusal(f"form must be one of {', '.join(FORMS)}, not {form!r}.")
    ramp_loss = check_number("ramp_loss", ramp_loss, float(errors / n) - 1e-12, 1)
    return FORMS[form](ramp_loss, kernel_complexity(norm, trace, n_samples), n_samples, delta=delta)


def _checked(
    mean: float, complexity: float, n_samples: int, n_draws: int | None
) -> tuple[float, float, int]:
    if n_draws is not None:
        check_count("n_draws", n_draws, 1)
    complexity = check_number("complexity", complexity, 0 if n_draws is None else -1, 1)
    return check_number("mean", mean, 0, 1), complexity, int(check_count("n_samples", n_samples, 1))


def _expected_complexity(
    complexity: float, n: int, budget: Budget, n_draws: int | None, constant: float
) -> tuple[float, Budget]:
    """Bound the complexity's mean over samples, and return the share that is left."""
    constant, share = check_number("constant", constant, 1), budget.split(3 if n_draws else 2)
    if n_draws:
        complexity = max(0.0, complexity + math.sqrt(2 * share.nats / (n * n_draws)))
    expected = constant / n * self_bounding_mean_upper(n * complexity / constant, delta=share)
    return min(1.0, expected), share


def _mirrored(upper: Callable[..., float]) -> Callable[..., float]:
    """Return the lower bound: ``1 - loss`` has the same complexity, but another largest error."""

    def lower(mean: float, *, largest_error: float = 1.0, **inputs: Any) -> float:
        return float(one_minus(upper(1 - check_number("mean", mean, 0, 1), **inputs)))

    return lower


FORMS: dict[str, Callable[..., float]] = {
    "rademacher": rademacher_upper,
    "rademacher-self-bounding": rademacher_self_bounding_upper,
    "rademacher-bousquet": rademacher_bousquet_upper,
}
for _name, _upper in FORMS.items():
    register(_name, upper=_upper, lower=_mirrored(_upper))
# Swapping the halves turns the discrepancy of 1 - loss into that of the loss.
register("discrepancy", upper=discrepancy_upper, lower=_mirrored(discrepancy_upper))
register("margin", upper=margin_upper, estimate=error_rate)
