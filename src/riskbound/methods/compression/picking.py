"""Pick-to-Learn (Paccagnan, Campi and Garatti 2023): any learner as a compression scheme.

The preference property, on which its bound rests, holds because each step looks only at the rows
picked so far and at one other row at a time. Keep it so: no statistic of all rows may enter.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import is_classifier

from riskbound._base.inputs import Floats, Rows
from riskbound.bounds.budget import Budget
from riskbound.certificate import Claim
from riskbound.fitting.rows import take_rows
from riskbound.methods.compression.rebuilding import rebuild
from riskbound.methods.loop import Sample

CAMPI_GARATTI = "campi-garatti"


@dataclass(frozen=True)
class Compressed:
    """A model, a mask of the rows that it was rebuilt from, and its loss on every row."""

    model: Any
    picked: NDArray[np.bool_]
    losses: Floats
    n_rounds: int = 0
    is_last: bool = True

    @property
    def selected(self) -> NDArray[np.bool_]:
        """Pick-to-Learn's compression set: the rows picked, and those that are still wrong."""
        return self.picked | (self.losses > 0)


def pick_to_learn(
    estimator: Any,
    X: Any,
    y: NDArray[Any],
    losses_of: Callable[[Any], Floats],
    *,
    batch_size: int | None,
    max_rounds: int,
    start: tuple[Any, NDArray[Any]] | None = None,
    worst_first: bool = True,
) -> Iterator[Compressed]:
    """Yield each round's model, until no other row has a loss or the rounds run out.

    A round adds the worst rows, or else the first that have a loss, and refits. ``start`` holds
    independent rows that join every fit, and that give a round 0. Ties go to the earlier row, so
    the rows come in ``content_order``.
    """
    picked = np.zeros(len(y), dtype=bool)
    ranked = np.arange(len(y))  # before there is a model, every row is equally wrong
    for n_rounds in range(start is None, max_rounds + 1):
        if n_rounds:
            picked = picked.copy()
            picked[ranked[: batch_size or 1 + int(picked.sum()) // 10]] = True
        X_fit, y_fit = take_rows(X, picked), y[picked]
        if start is not None:
            X_fit, y_fit = _stack(start[0], X_fit), np.concatenate([start[1], y_fit])
        model = rebuild(estimator, X_fit, y_fit)
        with np.errstate(all="ignore"):  # a model of three rows may divide by a variance of 0
            losses = losses_of(model)
            wrong = np.flatnonzero((losses > 0) & ~picked)
            ranked = wrong
            if worst_first and wrong.size:
                ranked = _worst_first(model, X, y, wrong, losses)
        yield Compressed(model, picked, losses, n_rounds, n_rounds == max_rounds or not wrong.size)
        if not wrong.size:
            return


def _worst_first(model: Any, X: Any, y: NDArray[Any], rows: Rows, losses: Floats) -> Rows:
    """Order rows by loss, then by how far the model is from their target, then by position."""
    distance = _distance_from_target(model, take_rows(X, rows), y[rows])
    return rows[np.lexsort((-distance, -losses[rows]))]


def _distance_from_target(model: Any, X: Any, y: NDArray[Any]) -> Any:
    if not is_classifier(model):
        return np.abs(np.ravel(model.predict(X)) - y)
    for name in ("decision_function", "predict_proba"):
        if hasattr(model, name):
            scores = np.asarray(getattr(model, name)(X), dtype=float)
            scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
            if scores.shape[1] == len(model.classes_):
                is_target = y[:, None] == model.classes_
                # A class that the model has not met is infinitely far.
                return scores.max(axis=1) - np.where(is_target, scores, -np.inf).max(axis=1)
    return np.zeros(len(y))


def _stack(top: Any, bottom: Any) -> Any:
    if sparse.issparse(top):
        return sparse.vstack([top, bottom], format="csr")
    if isinstance(top, pd.DataFrame | pd.Series):
        return pd.concat([top, bottom])
    if isinstance(top, list):
        return top + bottom
    return top.vstack(bottom) if hasattr(top, "vstack") else np.concatenate([top, bottom])


def compression_claim(bound: str, compressed: Compressed, sample: Sample, budget: Budget) -> Claim:
    """Apply the named bound to a model and the rows that it was rebuilt from."""
    others = compressed.losses[~compressed.picked]
    inputs: dict[str, Any] = {"n_compressed": compressed.picked.sum()}
    if bound == CAMPI_GARATTI:
        inputs["n_compressed"] = compressed.selected.sum()
    elif bound == "binomial":
        inputs["n_errors"] = np.count_nonzero(others)
    else:
        inputs["mean"] = others.mean() if others.size else 1.0
    if bound == "bernstein":
        inputs["variance"] = others.var(ddof=1) if others.size > 1 else 0.0
    theorem = bound if bound == CAMPI_GARATTI else f"compression-{bound}"
    return sample.loss.claim(
        theorem, inputs, n=len(sample.y), budget=budget, two_sided=sample.two_sided
    )


def best_round(
    bound: str, rounds: Iterable[Compressed], sample: Sample, budget: Budget
) -> tuple[Compressed, Claim]:
    """Return the round with the least bound, having paid for that choice."""

    def badness(claim: Claim) -> float:
        return claim.upper if sample.loss.scale[0] < sample.loss.scale[1] else -claim.lower

    least = math.inf
    for each in rounds:
        # The other bounds have paid for every subset already.
        share = _share_of_round(each, budget) if bound == CAMPI_GARATTI else budget
        claim = compression_claim(bound, each, sample, share)
        if badness(claim) <= least:
            best, least = (each, claim), badness(claim)
        flawless = replace(each, losses=np.zeros_like(each.losses))
        if badness(compression_claim(bound, flawless, sample, budget)) > least:
            break  # no later round can win
    return best


def _share_of_round(compressed: Compressed, budget: Budget) -> Budget:
    """Give half to the whole run, and ``1 / ((t + 1) (t + 2))`` of the rest to a stop at round t.

    Each is a compression scheme of its own, and the shares sum to 1 however many rounds run.
    """
    t = compressed.n_rounds
    return budget.split(2 if compressed.is_last else 2 * (t + 1) * (t + 2))
