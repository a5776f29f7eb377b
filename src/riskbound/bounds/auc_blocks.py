"""Rows dealt into independent blocks, so that a bound on a mean becomes a bound on the AUC."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from riskbound._base.inputs import Codes, Floats
from riskbound._base.refusal import Refusal
from riskbound.bounds.budget import Delta
from riskbound.bounds.checks import check_losses, check_whole
from riskbound.bounds.classification import auc_lower, stored_auc
from riskbound.bounds.gaffke import tally
from riskbound.bounds.registry import find_theorem, register
from riskbound.bounds.rounding import one_minus, round_up

_FEWEST_PAIRS = 4  # of each rare row, in its block
_FEW_SHARES = 16


def block_aucs(
    is_positive: ArrayLike, scores: ArrayLike, *, seed: int, size: int | None = None
) -> Floats:
    """Deal independent rows into blocks at random, and return each block's AUC. Ties count half.

    Given the count of each class, the blocks are independent and identically distributed, and a
    block's AUC has the true AUC as its mean. So :func:`gaffke_lower` bounds the AUC, and a bound on
    the mean of two columns' difference bounds the difference of their AUCs.

    Parameters
    ----------
    is_positive : array of bool, of shape (n_rows,)
        Both classes must occur.
    scores : array of shape (n_rows,) or (n_rows, n_models)
        Every column gets the same deal.
    seed : int
        Chosen without looking at the result. See :class:`Deal`.
    size : int, optional
        The rows of the rarer class in a block, chosen from the counts alone. By default it is about
        ``0.55 m^(1/4) sqrt(m / n)``, for ``m`` rows of that class and ``n`` of the other.

    Returns
    -------
    array of shape (n_blocks,) or (n_blocks, n_models)

    Examples
    --------
    >>> block_aucs([True, True, False, False, False, False], [9, 0, 1, 2, 3, 4], seed=0).mean()
    np.float64(0.5)
    """
    deal = Deal.of(is_positive, scores, seed=seed)
    m, n = len(deal.rare), len(deal.common)
    aucs = deal.aucs(max(1, round(0.55 * m**0.25 * (m / n) ** 0.5)) if size is None else size)
    return aucs if np.ndim(scores) == 2 else aucs[:, 0]


@dataclass(frozen=True, eq=False)
class Deal:
    """The ranks of each class's scores in a random order, with a column for each model.

    Ranks are reversed if the rarer class is the negative one, which leaves every AUC as it is.

    Notes
    -----
    Each class is shuffled from the order given, by a hash of ``seed`` and the sorted ranks.

    - Independent rows are in a uniformly random order, given their sorted values. Those values fix
      the shuffle, so the result is in a uniformly random order too, and has the law of the sample
      itself. That holds for every seed, and also if the file is sorted by class, or by anything
      else that says nothing of a score within its class.
    - In any other order, such as by score, the shuffle is uniform over seeds, as far as any
      generator is. So the probability is then over the seed too, as with a random split. With the
      ranks in the hash, one seed's luck averages out, unless samples can show only a few patterns
      of ranks. :meth:`placements` is for those.

    Which class is called positive, and any rising function of the scores, leave the deal as it is.
    """

    rare: Codes
    common: Codes

    @classmethod
    def of(cls, is_positive: ArrayLike, scores: ArrayLike, *, seed: int) -> Self:
        """Shuffle the rows of each class."""
        truth, values = np.asarray(is_positive, dtype=bool), np.asarray(scores, dtype=float)
        if values.ndim not in (1, 2) or truth.shape != values.shape[:1] or np.isnan(values).any():
            raise Refusal("There must be a score, or a row of scores, for each row.")
        if not 0 < (m := int(truth.sum())) < truth.size:
            raise Refusal("An AUC needs rows of both classes.")
        columns = values.reshape(truth.size, -1).T
        ranks = np.column_stack([np.unique(each, return_inverse=True)[1] for each in columns])
        ways = [(ranks, truth)] if 2 * m <= truth.size else []
        ways += [(ranks.max(axis=0) - ranks, ~truth)] if 2 * m >= truth.size else []
        digest, *classes = min((_hashed(*way) for way in ways), key=lambda found: found[0])
        # Unlike Generator's, this stream never changes, so a later NumPy recounts the same deal.
        key = hashlib.sha256(f"{seed}:".encode() + digest).digest()
        generator = np.random.RandomState(np.frombuffer(key, "<u4"))
        return cls(*(each[generator.permutation(len(each))] for each in classes))

    def aucs(self, size: int) -> Floats:
        """Return the AUCs of equal blocks that each have ``size`` rows of the rarer class."""
        n_blocks = len(self.rare) // check_whole("size", size, 1, len(self.rare))
        width = len(self.common) // n_blocks
        # Each block's ranks are lifted above the last block's, so that one search serves all.
        blocks = np.arange(n_blocks)[:, None]
        lift = blocks * (len(self.rare) + len(self.common))
        columns = []
        for rare, common in zip(self.rare.T, self.common.T, strict=True):
            own = rare[: n_blocks * size].reshape(n_blocks, size) + lift
            others = (np.sort(common[: n_blocks * width].reshape(n_blocks, width)) + lift).ravel()
            twice = others.searchsorted(own, "left") + others.searchsorted(own, "right")
            columns.append((twice - 2 * width * blocks).sum(axis=1) / (2 * size * width))
        return np.column_stack(columns)

    def placements(self) -> list[dict[str, Any]]:
        """Tally the share of its pairs that each row loses, for each class with few such shares."""
        top = len(self.rare) + len(self.common)
        rare, common = (np.bincount(each[:, 0], minlength=top) for each in (self.rare, self.common))
        tallies = []
        for own, other in ((rare[::-1], common[::-1]), (common, rare)):
            shares = ((np.cumsum(other) - other / 2) / other.sum())[own > 0]
            if np.count_nonzero(np.diff(shares)) < _FEW_SHARES:
                tallies.append(tally(np.repeat(shares, own[own > 0])))
        return tallies


def _hashed(ranks: Codes, is_rare: Codes) -> tuple[bytes, Codes, Codes]:
    """Return a hash of the rows that ignores their order, and the rows of each class."""
    rare, common = classes = ranks[is_rare], ranks[~is_rare]
    digests = [
        _digest(*(np.sort(each[:, column]) for each in classes)) for column in range(ranks.shape[1])
    ]
    if len(digests) == 1:
        return digests[0], rare, common
    keys = sorted(range(len(digests)), key=digests.__getitem__)  # whichever model is listed first
    return _digest(*(each[np.lexsort(each.T[keys])][:, keys] for each in classes)), rare, common


def _digest(rare: Codes, common: Codes) -> bytes:
    joined = np.concatenate([[len(rare)], rare.ravel(), common.ravel()]).astype("<i8")
    return hashlib.blake2b(joined.tobytes(), digest_size=16).digest()


def deal_for_bound(is_positive: ArrayLike, scores: ArrayLike, *, seed: int) -> dict[str, Any]:
    """Return the ``deals`` and ``placements`` of :func:`blocked_auc_lower`, if blocks can gain.

    Larger blocks lose fewer of the pairs, but a bound from ``B`` blocks must allow for about
    ``3 / B`` of them to be unlike any seen. So a size takes over where enough errors are expected
    to dwarf that. A block has at least four other rows for each of its rare ones: with fewer, the
    luck of the deal is as large as the gain.
    """
    truth = np.asarray(is_positive, dtype=bool)
    m, n = sorted((int(truth.sum()), int((~truth).sum())))
    starts = {}
    for size in (2**power for power in range(m.bit_length())):
        # The first term is where it beats auc_lower at worst; the second, half its size on average.
        start = max(12 * (size - 1) ** 2, (size**2 * n / m) ** 2 // 2) if size > 1 else 0
        if size * n >= _FEWEST_PAIRS * m and start < m / 2:
            starts[size] = start
    if not starts:
        return {}
    deal = Deal.of(truth, scores, seed=seed)
    deals = [
        {"start": int(start), **tally(1 - deal.aucs(size)[:, 0])} for size, start in starts.items()
    ]
    return {"deals": deals} | ({"placements": few} if (few := deal.placements()) else {})


def blocked_auc_lower(
    auc: float,
    n_positives: int,
    n_negatives: int,
    deals: Sequence[Mapping[str, Any]] = (),
    placements: Sequence[Mapping[str, Any]] = (),
    *,
    delta: Delta,
) -> float:
    """Bound the area under the ROC curve from below, by blocks wherever they do better.

    Parameters
    ----------
    auc : float
        Its value on all the rows.
    deals : list of dict
        From :func:`deal_for_bound`. Each is a :func:`tally` of one minus the AUCs of blocks of one
        size, and a ``start`` that depends on the counts alone. The starts rise.
    placements : list of dict
        From there too. See :meth:`Deal.placements`.

    Notes
    -----
    Let ``m`` count the rarer class. A trial value ``a`` is tested by the last deal whose start is
    at most ``m (1 - a)``, and rejected if it is under :func:`gaffke_lower` of those blocks' AUCs.
    With no such deal, it is rejected if it is under :func:`auc_lower`. The test depends on ``a``
    and the counts alone, so the true AUC meets just one, which rejects it with probability at most
    ``delta`` (see :func:`block_aucs`). No budget is split. The bound is the least value that is
    not rejected, or ``auc`` if that is less.

    Lowering a bound keeps it valid, so it is also held to Gaffke's bound on each of ``placements``.
    That seldom binds, since it ignores one class's noise. But where that class has one score, it
    is valid by itself, with no deal, so the bound holds for every seed and order of the rows.
    """
    m, worst, upper = min(n_positives, n_negatives), 1.0, find_theorem("gaffke").upper
    errors = [upper(**each, n_samples=sum(each["counts"]), delta=delta) for each in placements]
    most = min([auc, *(float(one_minus(error)) for error in errors)])
    if np.any(np.diff([deal["start"] for deal in deals], prepend=0) < 0):
        raise Refusal("The deals' starts must rise from 0.")
    for deal in reversed(deals):
        blocks = {name: each for name, each in deal.items() if name != "start"}
        if not 0 < (n_blocks := sum(blocks["counts"])) <= m:
            raise Refusal("Each block needs a row of the rarer class.")
        if (error := upper(**blocks, n_samples=n_blocks, delta=delta)) >= deal["start"] / m:
            return min(most, float(one_minus(min(error, worst))))
        worst = min(worst, deal["start"] / m)
    return min(most, max(auc_lower(auc, n_positives, n_negatives, delta=delta), one_minus(worst)))


def blocked_auc_upper(
    auc: float,
    n_positives: int,
    n_negatives: int,
    deals: Sequence[Mapping[str, Any]] = (),
    placements: Sequence[Mapping[str, Any]] = (),
    *,
    delta: Delta,
) -> float:
    """Bound the area under the ROC curve from above; the mirror of :func:`blocked_auc_lower`."""
    mirrored = ([_mirror(**each) for each in tallies] for tallies in (deals, placements))
    lower = blocked_auc_lower(1 - auc, n_positives, n_negatives, *mirrored, delta=delta)
    return float(round_up(1 - lower))


def _mirror(values: ArrayLike, floors: Any = None, **rest: Any) -> dict[str, Any]:
    return {"values": 1 - check_losses(values if floors is None else floors), **rest}


register(
    "auc-blocks",
    upper=partial(stored_auc, blocked_auc_upper),
    lower=partial(stored_auc, blocked_auc_lower),
    estimate="auc",
)
