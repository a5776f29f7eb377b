"""Sample compression: bounds for a model that is rebuilt from a few of the rows.

Equation numbers are those of Oneto (2020).
"""

import math
from functools import partial

from scipy import special

from riskbound._base.refusal import Refusal
from riskbound.bounds.budget import Budget, Delta, nats
from riskbound.bounds.checks import check_count
from riskbound.bounds.registry import find_theorem, register
from riskbound.bounds.rounding import bisect, round_up

# The theorems for a fixed model, of which each form of the compression bound is made.
INEQUALITIES = ("binomial", "kl", "bernstein", "chernoff", "hoeffding")


def compression_upper(
    n_compressed: int, n_samples: int, *, inequality: str, delta: Delta, **measured: float
) -> float:
    """Bound the expected loss of a model that was fitted on a subset of the rows (6.4-6.11).

    The other rows serve as a test set, and the budget is split over every subset that might have
    been chosen: ``n_samples + 1`` sizes, and then all subsets of this size.

    Parameters
    ----------
    n_compressed, n_samples : int
        Rows in the subset, and rows in all.
    inequality : {"binomial", "kl", "bernstein", "chernoff", "hoeffding"}
    **measured
        The losses outside the subset, as the inequality takes them: ``n_errors`` for "binomial",
        otherwise their ``mean``, and for "bernstein" their ``variance`` too.

    Notes
    -----
    Rows are i.i.d. and losses lie in [0, 1]. The subset may be chosen in any way, but the model
    must be a function, fixed beforehand, of the subset's rows in their original order. A model
    that was fitted on all rows is not, even if it stores only the subset.

    References
    ----------
    Littlestone and Warmuth (1986); Langford (2005); Oneto (2020), chapter 6.

    Examples
    --------
    >>> round(compression_upper(50, 1000, inequality="binomial", n_errors=0, delta=0.05), 4)
    0.1946
    """
    return _bound_outside("upper", n_compressed, n_samples, inequality, delta, measured)


def compression_lower(
    n_compressed: int, n_samples: int, *, inequality: str, delta: Delta, **measured: float
) -> float:
    """Bound the expected loss from below; the mirror of :func:`compression_upper`."""
    return _bound_outside("lower", n_compressed, n_samples, inequality, delta, measured)


def campi_garatti_upper(n_compressed: int, n_samples: int, *, delta: Delta) -> float:
    """Bound the probability that one more row would change a compression set.

    With ``k = n_compressed``, ``n = n_samples`` and ``B`` a Binomial(n, p) count, the bound is the
    ``p`` at which ``delta P[B > k] = n p P[B = k]``, rounded up. No union over subsets is paid.

    Parameters
    ----------
    n_compressed, n_samples : int
        Rows in the compression set, and rows in all.

    Notes
    -----
    Rows are i.i.d., and the compression has the preference property: dropping any rows that it
    did not select leaves its selection unchanged. Where every row that the model gets wrong would
    be selected, as in Pick-to-Learn, this bounds the model's error rate.

    References
    ----------
    Campi and Garatti (2023); Paccagnan, Campi and Garatti (2023).

    Examples
    --------
    >>> round(campi_garatti_upper(50, 1000, delta=0.05), 4)
    0.0732
    """
    k, n = _check_sizes(n_compressed, n_samples)
    log_factor = math.log(n) + _log_subsets(k, n) + nats(delta)

    def is_safe(p: float) -> bool:
        tail = special.betainc(k + 1, n - k, p)
        log_rest = log_factor + (k + 1) * math.log(p) + (n - k) * math.log1p(-p)
        return bool(tail > 0 and math.log(tail) >= log_rest)

    return 1.0 if k == n else float(round_up(bisect(is_safe, safe=1.0, unsafe=k / n), margin=1e-12))


def _bound_outside(
    side: str, k: int, n: int, inequality: str, delta: Delta, measured: dict[str, float]
) -> float:
    k, n = _check_sizes(k, n)
    if inequality not in INEQUALITIES:
        raise Refusal(f"inequality must be one of {list(INEQUALITIES)}, not {inequality!r}.")
    budget = Budget.of(delta).split(n + 1).pay(_log_subsets(k, n))
    bound = getattr(find_theorem(inequality), side)
    return float(side == "upper" if k == n else bound(**measured, n_samples=n - k, delta=budget))


def _check_sizes(n_compressed: int, n_samples: int) -> tuple[int, int]:
    k, n = check_count("n_compressed", n_compressed), check_count("n_samples", n_samples, 1)
    if k > n:
        raise Refusal("n_compressed cannot exceed n_samples. Are the two swapped?")
    return int(k), int(n)


def _log_subsets(k: int, n: int) -> float:
    """Return ``ln C(n, k)``, raised past the rounding error of the terms that cancel in it."""
    if k in (0, n):
        return 0.0
    return math.lgamma(n + 1) * (1 + 2e-15) + 1e-14 - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def _mean_outside(n_compressed: int, n_samples: int, **measured: float) -> float | None:
    if n_compressed == n_samples:
        return None
    if "n_errors" in measured:
        return measured["n_errors"] / (n_samples - n_compressed)
    return measured["mean"]


register(
    "campi-garatti",
    upper=campi_garatti_upper,
    estimate=lambda n_compressed, n_samples: n_compressed / n_samples,
)
for _name in INEQUALITIES:
    register(
        f"compression-{_name}",
        upper=partial(compression_upper, inequality=_name),
        lower=partial(compression_lower, inequality=_name),
        estimate=_mean_outside,
    )
