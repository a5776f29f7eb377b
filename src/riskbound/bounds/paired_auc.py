"""The difference between two models' AUCs on the same rows."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from riskbound._base.refusal import Refusal
from riskbound.bounds.budget import Delta
from riskbound.bounds.checks import check_between, check_whole
from riskbound.bounds.registry import find_theorem, register

_OF_A_MEAN = ("gaffke", "kl", "binomial")


def _bound(
    side: str,
    *,
    theorem: str,
    inputs: Mapping[str, Any],
    n: int,
    gap: float,
    n_samples: int,
    delta: Delta,
) -> float:
    """Bound ``(1 + AUC_old - AUC_new) / 2`` by a ``theorem`` on its mean over ``n`` blocks.

    ``n_samples`` counts the rarer class. ``gap`` is the value on all the rows, which is only shown.

    Notes
    -----
    Both models get the same deal of the rows (see :func:`block_aucs`). Given the count of each
    class, the blocks are independent and identically distributed, and each model's AUC on a block
    has its true AUC as its mean. So the blocks' values lie in [0, 1] and have the wanted mean,
    however the two models' scores depend on each other.
    """
    if theorem not in _OF_A_MEAN:
        raise Refusal(f"The blocks' mean is bounded by one of {_OF_A_MEAN}, not {theorem!r}.")
    check_between("gap", gap, 0, 1)
    n_blocks = check_whole("n", n, 1, n_samples)
    return float(getattr(find_theorem(theorem), side)(**inputs, n_samples=n_blocks, delta=delta))


register(
    "paired_auc", upper=partial(_bound, "upper"), lower=partial(_bound, "lower"), estimate="gap"
)
