"""What a reader wants beside a certificate: the leaderboard, and a constant predictor's loss."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from riskbound.certificate import Claim
from riskbound.certificate.text import name_metric
from riskbound.evaluation.losses import CAPPED_POWERS, mean_loss
from riskbound.fitting.rows import Rows
from riskbound.methods.splitting import mean_by_group
from riskbound.search import CertifiedSearch

_LOSSES = ("error", "brier", "error_quantile", *CAPPED_POWERS)


def leaderboard(search: CertifiedSearch, names: Sequence[str], metric: str) -> dict[str, Any]:
    """List the candidates, best first, with the scores that selection saw."""
    results, chosen = search.cv_results_, getattr(search, "best_index_", None)
    scores = results["mean_test_score"] * (-1 if metric in _LOSSES else 1)
    folds = [results[key] for key in results if key.startswith("split")]
    is_private = search.method is not None and not search.method.hashes_data

    def remark(index: int) -> str | None:
        n_run = sum(not math.isnan(fold[index]) for fold in folds)
        if failure := results["failure"][index]:
            return f"failed: {' '.join(failure.split())[:200]}"
        if is_private and index != chosen:
            return "not revealed"
        if "n_wins" in results:
            wins = results["n_wins"][index]
            return f"won {wins} of {len(search.split_params_)} splits" if wins else None
        return f"dropped after {n_run} of {len(folds)} folds" if n_run < len(folds) else None

    rows = [
        {
            "name": names[index],
            "score": None if math.isnan(scores[index]) else float(scores[index]) + 0.0,
            "chosen": index == chosen,
            "remark": remark(index),
        }
        for index in np.argsort(results["rank_test_score"], kind="stable").tolist()
    ]
    name = "capped " * (metric in CAPPED_POWERS) + name_metric(metric)
    heading = f"bound on {name}" if "bound" in results else f"{name} in selection"
    return {"selection_metric": heading, "leaderboard": rows}


def constant_predictor(
    y: np.ndarray, claims: Sequence[Claim], test: Rows | None = None, groups: Any = None
) -> dict[str, Any] | None:
    """Measure the best constant on the rows ``test``, having learned it from the others.

    With no ``test`` it is learned and measured on all rows. Either way it is no guarantee.
    """
    known = [claim for claim in claims if claim.metric in ("error", "accuracy", *CAPPED_POWERS)]
    if not known and any(claim.metric in ("error_quantile", "loss") for claim in claims):
        return None
    metric = known[0].metric if known else "error"
    loss = mean_loss(metric, cap=known[0].limits[1] if known else None)
    assert loss is not None
    learned, rows = (y, np.arange(len(y))) if test is None else (np.delete(y, test), test)
    if metric in CAPPED_POWERS:
        prediction = float(np.median(learned) if metric == "capped_mae" else np.mean(learned))
    else:
        classes, counts = np.unique(learned, return_counts=True)
        prediction = classes.tolist()[counts.argmax()]
    losses = loss(y[rows], np.full(len(rows), prediction))
    mean = float(mean_by_group(losses, None if groups is None else groups[rows]).mean())
    at_zero, at_one = loss.scale
    return {
        "metric": metric,
        "value": at_zero + (at_one - at_zero) * mean,
        "prediction": prediction,
    }
