"""A training error must not read as a test error, wherever it is shown."""

import pytest
from sklearn.datasets import make_blobs
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

import riskbound as rb
from riskbound.certificate.view import format_value
from riskbound.models import GibbsLinearClassifier, Stump
from riskbound.report.charts import intervals

X, Y = make_blobs(120, centers=[[0, 0], [3, 3]], random_state=0)
TRAINING = "on its own training rows"


@pytest.mark.parametrize(
    ("estimator", "method", "rows"),
    [
        (Stump(), rb.Complexity(), TRAINING),
        (Stump(), rb.Complexity("rademacher", n_draws=10), TRAINING),
        (LinearSVC(loss="hinge", C=0.01), rb.Stability(), TRAINING),
        (KNeighborsClassifier(1), rb.Stability(), "by leave-one-out"),
        (GibbsLinearClassifier(), rb.PACBayes(), TRAINING),
        (GibbsLinearClassifier(predictor="vote"), rb.PACBayes(), TRAINING),
        (SVC(), rb.Compression("support-vectors"), "on the training rows outside its subset"),
    ],
)
def test_an_estimate_from_training_rows_is_named(estimator, method, rows):
    certificate = rb.CertifiedSearch(estimator, method=method).fit(X, Y).certificate_
    claim = certificate["error"]
    said = f"{format_value(claim, claim.estimate)} {rows}"
    assert f"\n{said}, n = " in str(certificate)
    assert f"({said}, n = " in str(claim)
    assert f">{said}</td>" in certificate._repr_html_()
    assert f">{said}, n = " in rb.report.render_report(certificate, plots=False)
    assert intervals([claim]).axis_label.endswith(f"dot: {said}")


@pytest.mark.parametrize("method", [rb.HoldOut(), rb.PACBayes()])
def test_an_error_on_unseen_rows_is_still_called_measured(method):
    search = rb.CertifiedSearch(RandomForestClassifier(5), method=method).fit(X, Y)
    assert "\nMeasured " in str(search.certificate_)


@pytest.mark.parametrize("metric", ["error", "accuracy"])
def test_a_leaderboard_of_bounds_rounds_as_the_headline_does(metric, tmp_path):
    sizes = {"max_leaf_nodes": [2, 3]}
    search = rb.CertifiedSearch(
        DecisionTreeClassifier(), sizes, method=rb.Complexity(), metrics=metric
    )
    search.fit(X[:100], Y[:100]).save(tmp_path / "run")
    run = rb.load(tmp_path / "run")
    assert (
        f"{run.summary['leaderboard'][0]['score']:.1%}" != run.table[1][1]
    )  # the nearest is tighter
    assert str(run.certificate).splitlines()[0].endswith(f" {run.table[1][1]}.")
