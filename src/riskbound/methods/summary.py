"""What a reader wants beside a certificate: the leaderboard, and a constant predictor's loss."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from riskbound._base.inputs import Rows, Vector
from riskbound.certificate import Claim
from riskbound.certificate.naming import describe_setting
from riskbound.methods.method import Method, Outcome, describe_model
from riskbound.metrics import Outputs, metric_named
from riskbound.metrics.metric import PredictionLoss
from riskbound.sampling import Design
from riskbound.selection.candidates import Space
from riskbound.selection.cv_results import selecting_name
from riskbound.selection.problem import Problem
from riskbound.selection.scorers import selection_metric

BLEND = "blend"  # its name on the leaderboard


def summarise(method: Method, problem: Problem, outcome: Outcome) -> dict[str, Any]:
    """Return a run's ``summary``, as plain JSON."""
    results, scoring = outcome.results, problem.scoring
    metric = problem.question.metrics[0] if "bound" in results else selection_metric(problem)
    key = selecting_name(results, scoring.refit)
    sign = -1 if metric and not metric.higher_is_better else 1
    scores, weights = sign * results[f"mean_test_{key}"], results.get("weight", ())
    is_blend = "blend_score_" in outcome.attributes
    best = results[f"mean_test_{key}"][outcome.best_index or 0]
    is_ahead = results[f"mean_test_{key}"] > outcome.attributes.get("blend_score_", best)
    folds = [results[n] for n in results if n.startswith("split") and n.endswith(f"_test_{key}")]

    def remark(index: int) -> str | None:
        n_run = sum(not math.isnan(fold[index]) for fold in folds)
        if failure := results["failure"][index]:
            return f"failed: {' '.join(failure.split())[:200]}"
        if not method.hashes_data and index != outcome.best_index:
            return "not revealed"
        if is_blend and weights[index]:
            return f"weight {weights[index]:.0%}"
        if "n_wins" in results:
            wins = results["n_wins"]
            return f"won {wins[index]} of {wins.sum()} splits" if wins[index] else None
        if folds and math.isnan(scores[index]):
            return "its score is undefined on some fold"
        if n_run < len(folds):
            caveat = ", and scored on those only" if is_ahead[index] else ""
            return f"dropped after {n_run} of {len(folds)} folds{caveat}"
        return "not clearly better" if len(weights) and is_ahead[index] else None

    names = _names(problem.space)
    rows = [
        {
            "name": names[index],
            "index": index,
            "score": float(scores[index]) + 0.0 if math.isfinite(scores[index]) else None,
            "chosen": index == outcome.best_index and not is_blend,
            "remark": remark(index),
        }
        | ({"weight": float(weights[index])} if len(weights) else {})
        for index in np.argsort(results[f"rank_test_{key}"], kind="stable").tolist()
    ]
    if is_blend:
        score = sign * float(outcome.attributes["blend_score_"]) + 0.0
        blend = {"name": BLEND, "index": None, "score": score, "chosen": True, "remark": None}
        rows.insert(0, blend)
    name = "capped " * metric.needs_cap + metric.quantity() if metric else "score"
    summary: dict[str, Any] = {
        "metric": metric.name if metric else None,
        "selection_metric": f"bound on {name}" if "bound" in results else f"{name} in selection",
        "leaderboard": rows,
    }
    if "bound" in results:
        summary["scores_are_bounds"] = True
    if method.hashes_data:  # a private method publishes nothing else about the rows
        test = outcome.attributes.get("test_indices_")
        summary["constant"] = constant_predictor(
            problem.data.y, outcome.claims, problem.design, test
        )
    return summary


def _names(space: Space) -> list[str]:
    values = {(name, id(value)): value for params in space.params for name, value in params.items()}
    short = {key: _short(key[0], value) for key, value in values.items()}  # a grid repeats each
    return [
        ", ".join(f"{name}={short[name, id(value)]}" for name, value in params.items())
        or describe_model(candidate)
        for params, candidate in zip(space.params, space.candidates, strict=True)
    ]


def _short(name: str, value: Any) -> str:
    if isinstance(value, list | tuple):  # a pipeline's steps
        return f"[{', '.join(_short(name, each) for each in value)}]"
    if hasattr(value, "get_params"):
        return describe_model(value)
    return describe_setting(name, value).removeprefix("'").removesuffix("'")


def constant_predictor(
    y: Vector, claims: Sequence[Claim], design: Design, test: Rows | None = None
) -> dict[str, Any] | None:
    """Measure the best constant on the rows ``test``, having learned it from the others.

    With no ``test`` it is learned and measured on all rows. Either way it is no guarantee.
    """
    for claim in claims:
        if isinstance(metric := metric_named(claim.metric), PredictionLoss):
            metric = metric.with_cap(claim.limits[1])
            learned, rows = (y, np.arange(len(y))) if test is None else (np.delete(y, test), test)
            prediction = metric.best_constant(learned)
            outputs = Outputs(y[rows], np.full(len(rows), prediction))
            value = metric.value(outputs, design.take(rows).means(metric.losses(outputs)).mean())
            return {"metric": metric.name, "value": value, "prediction": prediction}
    return None
