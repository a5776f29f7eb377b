"""The search certifies every metric exactly as `certify` does on its held-out rows."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from riskbound import CertifiedSearch, ErrorQuantile, Loss, certify
from tests.metric_names import CLASS_METRICS

RNG = np.random.default_rng(0)
X = RNG.normal(size=(240, 2))
SIGNAL = X[:, 0] + 0.4 * RNG.normal(size=240)
GROUPS = np.arange(240) // 2
SITE = np.array(["north", "south"])[GROUPS % 2]
TARGETS = {
    "binary": np.where(SIGNAL > 0, "yes", "no"),
    "multiclass": np.array(["a", "b", "c"])[np.digitize(SIGNAL, [-0.5, 0.5])],
}
FAR = Loss(lambda y, p: np.abs(y - p) > 0.5, (0, 1), name="far")


@pytest.mark.parametrize("groups", [None, GROUPS], ids=["rows", "groups"])
@pytest.mark.parametrize("task", [*TARGETS, "regression"])
def test_all_metrics_together(task, groups):
    y = TARGETS.get(task, SIGNAL)
    if task == "regression":
        model, options = Ridge(), {"metrics": ["capped_mae", "capped_mse", ErrorQuantile(0.5), FAR]}
        options["cap"] = 2
    else:
        model, options = LogisticRegression(), {"metrics": list(CLASS_METRICS)}
        options["labels"] = sorted(set(y.tolist()))
    search = CertifiedSearch(model, cv=2, **options).fit(X, y, groups=groups, by={"site": SITE})
    test = search.test_indices_
    direct = certify(
        y[test],
        search.predict(X[test]),
        y_score=None if task == "regression" else search.predict_proba(X[test]),
        groups=None if groups is None else groups[test],
        by={"site": SITE[test]},
        **options,
    )
    assert search.certificate_.verify()
    for ours, theirs in zip(search.certificate_.claims, direct.claims, strict=True):
        assert (ours.metric, ours.of, ours.subgroup) == (theirs.metric, theirs.of, theirs.subgroup)
        assert (ours.n, ours.lower, ours.upper) == pytest.approx(
            (theirs.n, theirs.lower, theirs.upper)
        )
    assert ("n (groups)" in str(search.certificate_)) == (groups is not None)


@pytest.mark.parametrize("task", TARGETS)
@pytest.mark.parametrize("metric", CLASS_METRICS)
def test_each_class_metric_selects_the_model_that_sees_the_signal(metric, task):

    model = make_pipeline(FunctionTransformer(np.take), LogisticRegression(class_weight="balanced"))
    grid = {"functiontransformer__kw_args": [{"indices": [i], "axis": 1} for i in (1, 0)]}
    assert CertifiedSearch(model, grid, cv=2, metrics=metric).fit(X, TARGETS[task]).best_index_ == 1


@pytest.mark.parametrize("metric", ["capped_mae", "capped_mse", "error_quantile", FAR])
def test_each_regression_metric_selects_the_better_model(metric):
    search = CertifiedSearch(Ridge(), {"alpha": [1e6, 1]}, cv=2, metrics=metric).fit(X, SIGNAL)
    assert search.best_params_ == {"alpha": 1}
