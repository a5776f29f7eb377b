"""A model's true value of each metric over a whole population, by code apart from the product's."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from sklearn.pipeline import Pipeline

MEAN_LOSSES = ("error", "accuracy", "brier", "capped_mae", "capped_mse")


class Truth:
    """Predicts the population once. ``labels`` are the classes that the claims are about."""

    def __init__(self, model, population, labels):
        self.model, self.population, self.labels = model, population, labels
        self.y, self.weights = population.y, population.weights

    @cached_property
    def _answers(self):
        """What the predictor may answer, a row each, and with what chances."""
        model, X = _last_step(self.model, self.population.X)
        if hasattr(model, "predict_distribution"):
            return model.predict_distribution(X)
        return model.predict(X)[None], 1.0

    @cached_property
    def _probabilities(self):
        return self.model.predict_proba(self.population.X)

    def of(self, claim, among=True):
        """Return what ``claim`` is about; NaN if that is undefined. A rate takes rows ``among``."""
        metric, y, weights = claim.metric, self.y, self.weights
        if metric == "brier":
            return weights @ _expected_brier(self.model, self.population.X, y)
        if metric == "calibration_error":
            return self._calibration_error(claim)
        if metric.endswith("_gap"):
            rate = replace(claim, metric=metric[:-4], of=claim.inputs["about"]["class"])
            is_high = self.population.subgroup(self.population.X)
            return np.ptp([self.of(rate, half) for half in (is_high, ~is_high)])
        predictions, chances = self._answers
        if metric in MEAN_LOSSES:
            return self._mean(np.sum(chances * _loss(claim, predictions, y), axis=0), among)
        (predicted,) = predictions
        if metric == "error_quantile":
            return np.quantile(np.abs(predicted - y), 0.9, weights=weights, method="inverted_cdf")
        if metric == "balanced_accuracy":
            return np.mean([self._mean(predicted == each, y == each) for each in self.labels])
        if metric == "macro_f1":
            return np.mean([self._f1(y == each, predicted == each) for each in self.labels])
        (label,) = (each for each in self.population.classes if str(each) == claim.of)
        actual, called = y == label, predicted == label
        if metric == "roc_auc":
            scores = self._probabilities[:, self.model.classes_ == label].sum(axis=1)
            return weighted_auc(actual, scores, weights)
        if metric == "f1":
            return self._f1(actual, called)
        if metric == "selection_rate":
            return self._mean(called, among)
        counted = {"recall": actual, "specificity": ~actual, "precision": called, "npv": ~called}
        return self._mean(actual == called, counted[metric] & among)

    def _mean(self, values, among):
        weights = self.population.weights_among(among)
        return weights @ values / weights.sum() if weights.any() else np.nan

    def _f1(self, actual, called):
        return 2 * (self.weights @ (actual & called)) / (self.weights @ (1 * actual + called))

    def _calibration_error(self, claim):
        probabilities, classes = self._probabilities, self.model.classes_
        is_named = [str(each) == claim.of for each in classes]
        columns = probabilities.argmax(axis=1) if claim.of is None else np.argmax(is_named)
        said = probabilities[np.arange(len(probabilities)), columns]
        residuals = (classes[columns] == self.y) - said
        bins = np.digitize(said, np.arange(1, 10) / 10, right=True)
        return np.abs(np.bincount(bins, self.weights * residuals)).sum()


def weighted_auc(actual, scores, weights):
    """The chance that a positive outscores a negative, with ties as one half."""
    _, ranks = np.unique(scores, return_inverse=True)
    positive, negative = (np.bincount(ranks, weights * each) for each in (actual, ~actual))
    return positive @ (np.cumsum(negative) - negative / 2) / (positive.sum() * negative.sum())


def _loss(claim, predictions, y):
    if claim.metric in ("error", "accuracy"):
        return (predictions == y) == (claim.metric == "accuracy")
    power = 1 if claim.metric == "capped_mae" else 2
    return np.minimum(np.abs(predictions - y) ** power, claim.limits[1])


def _last_step(model, X):
    while isinstance(model, Pipeline):
        X, model = (model[:-1].transform(X) if len(model) > 1 else X), model[-1]
    return model, X


def _expected_brier(model, X, y):
    model, X = _last_step(model, X)
    if type(model).__name__ == "RandomPick":
        each = [_expected_brier(member, X, y) for member in model.members]
        return np.average(each, axis=0, weights=model.weights)
    probabilities, is_true = model.predict_proba(X), model.classes_ == y[:, None]
    squares = np.sum((probabilities - is_true) ** 2, axis=1) + ~is_true.any(axis=1)
    return squares / (2 if len(np.unique(y)) == 2 else 1)
