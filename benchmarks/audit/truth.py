"""A model's true value of each metric over a whole population, by code apart from the product's."""

from dataclasses import replace
from zlib import crc32

import numpy as np
from sklearn import metrics
from sklearn.pipeline import Pipeline

MEAN_LOSSES = ("error", "accuracy", "brier", "capped_mae", "capped_mse")


def true_value(claim, model, population, labels):
    """Return what ``claim`` is about; NaN if that is undefined. ``labels`` are its classes."""
    X, y, weights = population.X, population.y, population.weights
    if claim.metric == "brier":
        return weights @ _expected_brier(model, X, y)
    if claim.metric == "calibration_error":
        return _calibration_error(claim, model, population)
    if claim.metric.endswith("_gap"):
        about, halves = claim.inputs["about"], subgroup(X)
        rate = replace(claim, metric=claim.metric.removesuffix("_gap"), of=about["class"])
        parts = [replace(population, chances=weights * (halves == half)) for half in (False, True)]
        return np.ptp([true_value(rate, model, part, labels) for part in parts])
    predictions, chances = _distribution(model, X)
    if claim.metric in MEAN_LOSSES:
        return weights @ np.sum(chances * _loss(claim, predictions, y), axis=0)
    (predicted,) = predictions
    if claim.metric == "error_quantile":
        return np.quantile(np.abs(predicted - y), 0.9, weights=weights, method="inverted_cdf")
    if claim.metric == "balanced_accuracy":
        return np.mean([_share(predicted == each, y == each, weights) for each in labels])
    if claim.metric == "macro_f1":
        options = {"average": "macro", "sample_weight": weights, "zero_division": 0}
        return metrics.f1_score(y, predicted, labels=labels, **options)
    (label,) = (each for each in np.unique(y) if str(each) == claim.of)
    actual, called = y == label, predicted == label
    if claim.metric == "roc_auc":
        scores = model.predict_proba(X)[:, model.classes_ == label].sum(axis=1)
        return metrics.roc_auc_score(actual, scores, sample_weight=weights)
    if claim.metric == "f1":
        return 2 * (weights @ (actual & called)) / (weights @ actual + weights @ called)
    if claim.metric == "selection_rate":
        return weights @ called
    among = {"recall": actual, "specificity": ~actual, "precision": called, "npv": ~called}
    return _share(actual == called, among[claim.metric], weights)


def subgroup(X):
    """Put about half of all possible rows in each of two subgroups, by their last feature."""
    return np.array([crc32(repr(value).encode()) % 2 == 1 for value in X[:, -1].tolist()])


def _share(event, among, weights):
    return np.average(event[among], weights=weights[among]) if weights[among].any() else np.nan


def _calibration_error(claim, model, population):
    probabilities = model.predict_proba(population.X)
    is_named = [str(each) == claim.of for each in model.classes_]
    columns = probabilities.argmax(axis=1) if claim.of is None else np.argmax(is_named)
    said = probabilities[np.arange(len(probabilities)), columns]
    residuals = (model.classes_[columns] == population.y) - said
    bins = np.digitize(said, np.arange(1, 10) / 10, right=True)
    return np.abs(np.bincount(bins, population.weights * residuals)).sum()


def _loss(claim, predictions, y):
    if claim.metric in ("error", "accuracy"):
        return (predictions == y) == (claim.metric == "accuracy")
    power = 1 if claim.metric == "capped_mae" else 2
    return np.minimum(np.abs(predictions - y) ** power, claim.limits[1])


def _last_step(model, X):
    while isinstance(model, Pipeline):
        X, model = (model[:-1].transform(X) if len(model) > 1 else X), model[-1]
    return model, X


def _distribution(model, X):
    """Return what a predictor may answer, a row each, and with what chances."""
    model, X = _last_step(model, X)
    if hasattr(model, "predict_distribution"):
        return model.predict_distribution(X)
    return model.predict(X)[None], 1.0


def _expected_brier(model, X, y):
    model, X = _last_step(model, X)
    if type(model).__name__ == "RandomPick":
        each = [_expected_brier(member, X, y) for member in model.members]
        return np.average(each, axis=0, weights=model.weights)
    probabilities, is_true = model.predict_proba(X), model.classes_ == y[:, None]
    squares = np.sum((probabilities - is_true) ** 2, axis=1) + ~is_true.any(axis=1)
    return squares / (2 if len(np.unique(y)) == 2 else 1)
