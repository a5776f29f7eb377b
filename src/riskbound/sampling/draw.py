"""Which rows to label, drawn from a judge's scores alone."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from riskbound._base.inputs import Floats, Rows, Vector, as_array, as_numbers, check_seed, factorise
from riskbound._base.refusal import Option, Refusal
from riskbound.bounds.checks import check_whole

# One label in this many goes to the rarer of two verdicts. That is the most it can cost with a
# useless judge. Sheets are checked by drawing again, so this must never change.
ONE_IN = 16
# Added to the seed, which the user may also have used to make, split or sort the rows.
_OWN_STREAM = 0x6C6162656C


@dataclass(frozen=True, kw_only=True, repr=False)
class Draw:
    """The rows to label, from :func:`sample`. Pass it on as ``draw``, to be held to it.

    Attributes
    ----------
    rows : list of int
        Positions in the pool, from 0.
    n_uniform : int
        The first so many were drawn uniformly, and the rest from the judge's rarer verdict.
    pool : str
        A fingerprint of the judge's scores.
    """

    rows: Sequence[int]
    n_uniform: int
    pool: str

    def __repr__(self) -> str:
        return f"<Draw: {len(self.rows):,} rows to label, from the pool {self.pool}>"

    def check(self, scores: Floats) -> None:
        """Refuse another pool than the one that the rows were drawn from."""
        if fingerprint(scores) != self.pool:
            raise Refusal(
                "The judge's scores are not those that the rows were drawn from: some have "
                "changed, or rows were added, removed or sorted.",
                "Give the pool as it was, with the same {proxy}.",
            )


def sample(proxy: ArrayLike, n_labels: int, *, random_state: int = 0) -> Draw:
    """Draw the rows to label, from a judge's score of every row.

    Rows are drawn uniformly. If the judge has two verdicts, one label in 16 is then added from the
    rarer verdict. That gains much if the judge is good, and costs little if it is not. None is
    added if the pool is too small for a judge to be used.

    Parameters
    ----------
    proxy : array of shape (n_rows,) or (n_rows, n_models)
        As it will be certified. For :func:`certify`, it is whether the judge's label differs from
        the prediction. For :func:`compare`, it has a column for each model.
    n_labels : int
    random_state : int
        Draw once. Keeping the better of several draws voids the guarantee.

    Examples
    --------
    >>> len(sample([0, 0, 0, 1] * 500, 100).rows)
    100
    """
    scores = as_scores(proxy)
    if (n := check_whole(Option("n_labels"), n_labels)) >= len(scores):
        raise Refusal(
            f"There are only {len(scores):,} rows.",
            "Lower {n_labels}; or label them all, and certify with no judge.",
        )
    pool = fingerprint(scores)
    # NumPy keeps a bit generator's own stream the same in every version, unlike its shuffles.
    lots = np.random.PCG64(_seed_of(pool, check_seed(random_state))).random_raw(len(scores))
    rows, n_uniform = _first_drawn(lots, n), n
    verdicts = [scores == scores.min(), scores == scores.max()]
    if scores.ndim == 1 and np.all(verdicts[0] ^ verdicts[1]) and n <= most_labels(len(scores)):
        rows = rows[: (n_uniform := n - n // ONE_IN)]
        for has_verdict in sorted(verdicts, key=np.count_nonzero):
            has_verdict[rows] = False
            rest = np.flatnonzero(has_verdict)
            rows = np.append(rows, rest[_first_drawn(lots[rest], n - len(rows))])
    return Draw(rows=rows.tolist(), n_uniform=n_uniform, pool=pool)


def _first_drawn(lots: Vector, n: int) -> Rows:
    """Return the start of a stable ``argsort``, without sorting the rest."""
    rows = (
        np.flatnonzero(lots <= np.partition(lots, n)[n]) if n < len(lots) else np.arange(len(lots))
    )
    return rows[np.argsort(lots[rows], kind="stable")[:n]]


def most_labels(n_rows: int) -> int:
    """Return the most labels beside which two verdicts on a pool are used.

    Past it even a good judge saves little, and a poor one costs far more than a tenth of the
    labels. Sheets are checked by drawing again, so this must never change.
    """
    return (n_rows - 350) // 3


def seed_for(scores: Floats, seed: int) -> list[int]:
    """Return a seed that differs from pool to pool.

    With the default seed alone, everyone would label the same places. Where those happen to lie
    early or late, nearly every file of that length that is sorted by difficulty would be misjudged.
    """
    return _seed_of(fingerprint(scores), seed)


def _seed_of(pool: str, seed: int) -> list[int]:
    return [seed, _OWN_STREAM, int(pool, 16)]


def as_scores(proxy: Any, n_rows: int | None = None) -> Floats:
    """Return a judge's scores as numbers. Two verdicts may be words, whichever is the better."""
    array = as_array(proxy, "proxy", n_rows)
    array = array.reshape(-1) if array.size == len(array) else array
    if array.dtype.kind in "OUST":
        verdicts, codes = factorise(array.reshape(-1))
        if len(verdicts) <= 2:
            return codes.reshape(array.shape).astype(float)
    return as_numbers(array, "proxy")


def fingerprint(scores: Floats) -> str:
    """Hash each column's ranks, which outlast a change of spelling, and not the columns' order."""
    columns = scores.reshape(len(scores), -1).T
    ranks = sorted(
        np.unique(c, return_inverse=True)[1].astype("<i8", copy=False).tobytes() for c in columns
    )
    return hashlib.sha256(b"".join(ranks)).hexdigest()[:12]
