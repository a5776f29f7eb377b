"""What selection maximises: the caller's ``scoring``, or else the first metric to be certified."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.metrics import check_scoring

from riskbound._base.refusal import Refusal
from riskbound.evaluation.losses import MeanLoss, mean_loss
from riskbound.evaluation.metrics import needs_score, positive_label, selection_score
from riskbound.fitting import PredictionScorer, ResponseScorer
from riskbound.fitting.rows import Rows
from riskbound.methods.method import Problem
from riskbound.models.random_pick import class_probabilities


def make_scorers(problem: Problem, rows: Rows, cap: Any) -> dict[str, Any]:
    """Return scorers by their names in ``cv_results_``; the first selects.

    Classes are those of ``rows``.
    """
    scoring = problem.scoring
    if scoring is None:
        labels = problem.labels_from(rows)
        positive = None if labels is None else positive_label(labels, problem.pos_label)
        metric = _MetricScorer(problem.metrics[0], positive, labels, cap)
        if needs_score(metric.metric):
            return {"score": ResponseScorer(metric)}
        loss = mean_loss(metric.metric, cap=cap)  # looked up once, not for every score
        return {"score": PredictionScorer(_FromPredictions(loss or metric))}
    if not isinstance(scoring, dict | list | tuple | set):
        return {"score": check_scoring(problem.candidates[0], scoring)}
    named = scoring if isinstance(scoring, dict) else {name: name for name in sorted(scoring)}
    if problem.refit not in named:
        raise Refusal(f"With several scores, refit must name the one that selects: {[*named]}.")
    order = dict.fromkeys([problem.refit, *named])
    return {name: check_scoring(problem.candidates[0], named[name]) for name in order}


def model_scores(model: Any, X: Any, labels: list[Any], positive: Any) -> Any:
    """Return the positive class's score in a binary task, and otherwise a column per label."""
    binary = len(labels) == 2
    if hasattr(model, "predict_proba"):
        scores = class_probabilities(model, X, [positive] if binary else labels)
        return scores[:, 0] if binary else scores
    decisions, classes = model.decision_function(X), model.classes_.tolist()
    if decisions.ndim == 1:
        decisions = np.column_stack([-decisions, decisions])
    known, absent = dict(zip(classes, decisions.T, strict=True)), np.zeros(len(decisions))
    if binary:
        return known.get(positive, absent)
    return np.column_stack([known.get(label, absent) for label in labels])


@dataclass(frozen=True)
class _MetricScorer:
    metric: Any
    positive: Any
    labels: Any
    cap: Any

    def __call__(self, model: Any, X: Any, y: Any) -> float:
        scores = model_scores(model, X, self.labels, self.positive)
        return self.score(y, None, scores)

    def score(self, y_true: Any, y_pred: Any, y_score: Any = None) -> float:
        return selection_score(
            self.metric,
            y_true,
            y_pred,
            y_score,
            pos_label=self.positive,
            labels=self.labels,
            cap=self.cap,
        )


@dataclass(frozen=True)
class _FromPredictions:
    scorer: MeanLoss | _MetricScorer

    def __call__(self, y_true: Any, y_pred: Any, rows: Rows) -> float:
        return self.scorer.score(y_true, y_pred)
