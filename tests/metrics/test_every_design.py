"""Every metric under every design."""

from contextlib import suppress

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
JUDGED = {"proxy": X[:, 0] > 0, "is_labelled": np.arange(N) % 2 == 0}  # in certify_losses alone
FOR_OUTPUTS = {
    "strata": {"strata": np.arange(N) % 2, "shares": {0: 0.2, 1: 0.8}},
    "prevalence": {"prevalence": 0.1},
    "per-row": {**DESIGNS["groups"], "per": "row", "max_group_size": 2},
}


def test_no_design_is_left_out():
    made = {type(make_design(N, **each)) for each in [*DESIGNS.values(), TASKS, JUDGED]}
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
    columns = DESIGNS[design] | ({"by": X[:, 1] > 0} if metric.compares_levels else {})
    if not metric.selects:
        with pytest.raises(rb.Refusal, match="cannot choose a model"):
            search.fit(X, y, **columns)
        search.set_params(scoring="accuracy")
    if design == "period" and metric.draws_rows:
        with pytest.raises(rb.Refusal, match="needs them to be independent"):
            search.fit(X, y, **columns)
        return
    search.fit(X, y, **columns)
    certificate = rb.Certificate.from_json(search.certificate_.to_json())
    (claim,) = certificate.claims

    assert certificate.verify()
    assert not claim.is_vacuous
    side = "lower" if metric.higher_is_better else "upper"
    assert claim.side == ("both" if metric.name == "selection_rate" else side)
    assert claim.lower <= claim.estimate <= claim.upper
    assert design in certificate.scope
    assert certificate.scope in str(certificate).splitlines()[0]
    assert metric.meaning in rb.report.render_report(certificate).replace("&#39;", "'")

    # Selection and certification measure the same thing.
    test = search.test_indices_
    scores = search.predict_proba(X[test]) if metric.needs != "predictions" else None
    outputs = Outputs(y[test], search.predict(X[test]), scores, [False, True], True)
    slack = 0.03 if design != "groups" else 0.15
    expected = metric.with_cap(3).estimate(outputs)
    if metric.compares_levels:
        halves = [test[X[test, 1] > 0], test[X[test, 1] <= 0]]
        parts = [Outputs(y[h], search.predict(X[h]), None, [False, True], True) for h in halves]
        expected = np.ptp([*map(metric.rate.estimate, parts)])
    assert claim.estimate == pytest.approx(expected, abs=slack)


def test_the_first_metric_that_can_choose_a_model_does():
    grid = {"class_weight": [{0: 1, 1: 1e-9}, None]}  # the first never predicts 1
    metrics = ["selection_rate_gap", "selection_rate", "error"]
    search = rb.CertifiedSearch(LogisticRegression(), grid, metrics=metrics, cv=2)
    assert search.fit(X, (AMOUNT > 0) + 0, by=X[:, 1] > 0).best_index_ == 1
    assert {claim.metric for claim in search.certificate_.claims} == {*metrics}


SAID = X[:, 0] > 0
ONLY_FOR_OUTPUTS = {
    "per row": {"groups": np.arange(N) // 2, "per": "row", "max_group_size": 3},
    "anytime": {"anytime": True},
    "prevalence": {"prevalence": 0.2},
    "strata": {"strata": SAID, "shares": {False: 3, True: 1}},
}


@pytest.mark.parametrize("design", ONLY_FOR_OUTPUTS)
def test_all_that_a_design_takes_verify_together_and_the_rest_are_refused(design):
    def certify(metrics):
        options = {"y_score": 1 / (1 + np.exp(-3 * X[:, 0])), **ONLY_FOR_OUTPUTS[design]}
        if any(metric.compares_levels for metric in metrics):
            options |= {"by": X[:, 1] > 0, "levels": [False, True]}
        return rb.certify(AMOUNT > 0, SAID, metrics=metrics, **options)

    taken, reasons = [], []
    for metric in (each for each in METRICS.values() if each.task == "classification"):
        try:
            (claim,) = certify([metric]).claims
        except rb.Refusal as refusal:
            reasons.append(str(refusal))
        else:
            assert claim.lower <= claim.estimate <= claim.upper
            assert not claim.is_vacuous
            taken.append(metric)
    assert all("no bound" in reason for reason in reasons)
    assert len(taken) >= 9
    assert certify([metric for metric in taken if not metric.compares_levels]).verify()


@pytest.mark.parametrize("design", FOR_OUTPUTS)
def test_fixed_outputs_are_certified_or_refused_under_the_other_designs(design):
    certified, score = [], 1 / (1 + np.exp(-3 * X[:, 0]))
    for name, metric in METRICS.items():
        options = FOR_OUTPUTS[design] | ({"by": X[:, 1] > 0} if metric.compares_levels else {})
        outputs = AMOUNT > 0, X[:, 0] > 0
        if metric.task == "regression":
            outputs, options = (AMOUNT, X[:, 0]), options | {"cap": 3}
        with suppress(rb.Refusal):
            certified.append(rb.certify(*outputs, y_score=score, metrics=name, **options))
    assert {"error", "recall", "precision"} <= {each.claims[0].metric for each in certified}
    for certificate in certified:
        assert rb.Certificate.from_json(certificate.to_json()).verify()
        assert certificate.claims[0].lower <= certificate.claims[0].upper
