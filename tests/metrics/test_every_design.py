"""Every metric under every design."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge

import riskbound as rb
from riskbound.metrics import METRICS, Outputs
from riskbound.sampling import Design, make_design

RNG = np.random.default_rng(0)
N = 600
X = RNG.normal(size=(N, 2))
AMOUNT = X[:, 0] + 0.5 * RNG.normal(size=N)
DESIGNS = {
    "rows": {},
    "groups": {"groups": np.arange(N) // 2},
    "period": {"time": np.arange(N) // 3},
}


TASKS = {"tasks": np.arange(N) % 5 == 0}  # it takes only given losses, as test_tasks.py tries


def test_no_design_is_left_out():
    made = {type(make_design(N, **each)) for each in [*DESIGNS.values(), TASKS]}
    assert made == {*Design.__subclasses__()}


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("metric", METRICS.values(), ids=METRICS)
def test_it_selects_certifies_verifies_and_is_shown(metric, design):
    if metric.task == "regression":
        y, search = AMOUNT, rb.CertifiedSearch(Ridge(), {"alpha": [1e6, 1]}, cap=3)
    else:
        weights = [{0: 1, 1: 1}, {0: 1, 1: 1.1}]
        y, search = AMOUNT > 0, rb.CertifiedSearch(LogisticRegression(), {"class_weight": weights})
    search.set_params(metrics=metric.name, cv=2)
    if design == "period" and metric.draws_rows:
        with pytest.raises(rb.Refusal, match="needs them to be independent"):
            search.fit(X, y, **DESIGNS[design])
        return
    search.fit(X, y, **DESIGNS[design])
    certificate = rb.Certificate.from_json(search.certificate_.to_json())
    (claim,) = certificate.claims

    assert certificate.verify()
    assert not claim.is_vacuous
    assert claim.side == ("lower" if metric.higher_is_better else "upper")
    assert claim.lower <= claim.estimate <= claim.upper
    assert design in certificate.scope
    assert certificate.scope in str(certificate).splitlines()[0]
    assert metric.meaning in rb.report.render_report(certificate).replace("&#39;", "'")

    # Selection and certification measure the same thing.
    test = search.test_indices_
    scores = search.predict_proba(X[test]) if metric.needs != "predictions" else None
    outputs = Outputs(y[test], search.predict(X[test]), scores, [False, True], True)
    slack = 0.03 if design != "groups" else 0.15
    assert claim.estimate == pytest.approx(metric.with_cap(3).estimate(outputs), abs=slack)
