"""The default cap, and the plain figures that are shown beside a capped claim."""

import numpy as np
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error
from sklearn.neighbors import KNeighborsRegressor

import riskbound as rb
from riskbound.metrics.capped import cap_spanning


def table(n_rows, noise=0.1, seed=0, n_columns=3):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_columns))
    return X, X[:, 0] + (noise * rng.normal(size=n_rows) if noise >= 0 else heavy(rng, n_rows))


def heavy(rng, n_rows):
    return rng.lognormal(0, 1.5, n_rows)


def cap_of(model, X, y, **params):
    return rb.CertifiedSearch(model).fit(X, y, **params).certificate_.claims[0].limits[1]


def test_a_good_model_gets_a_small_cap_even_on_a_sorted_table():
    X, y = table(2_000)
    order = np.argsort(y)
    assert 0.25 < cap_of(Ridge(), X[order], y[order]) < 0.5
    assert 0 < cap_of(LinearRegression(), X, (X[:, 0] + X[:, 1]) / 2) < 0.05
    assert cap_of(Ridge(), X, np.ones(len(X))) > 0


def test_a_heavy_tail_is_not_cut_off():
    for seed in range(5):
        search = rb.CertifiedSearch(Ridge()).fit(*table(20_000, -1, seed))
        certificate = search.certificate_
        assert certificate.claims[0].upper > certificate.provenance["measured"]["mae"]
    assert cap_spanning(np.r_[np.zeros(500), np.ones(500), 70])["capped_mae"] == 70


@pytest.mark.parametrize("design", [{}, {"groups": np.arange(300) // 3}, {"time": np.arange(300)}])
def test_no_certifying_row_moves_the_cap(design):
    X, y = table(300)
    search = rb.CertifiedSearch(Ridge(), {"alpha": [1, 10]}).fit(X, y, **design)
    before, test = search.certificate_.claims[0].of, search.test_indices_
    X[test], y[test] = 50 * X[test], -1e6
    assert search.fit(X, y, **design).certificate_.claims[0].of == before


def test_a_model_that_needs_all_the_learning_rows_still_gets_a_sane_cap():
    X, y = table(100, 1.0, n_columns=34)
    for model in (LinearRegression(), KNeighborsRegressor(50)):
        assert 0 < cap_of(model, X, y) <= 1.1 * np.ptp(y)
    assert cap_of(DummyRegressor(), X[:2], y[:2]) > 0
    assert cap_of(DummyRegressor(strategy="constant", constant=900), X, y) > 890


def test_plain_figures_are_shown_as_measured():
    _, truth = table(500, -1)
    guess, caps = np.ones(500), {"capped_mae": 2, "capped_mse": 9}
    certificate = rb.certify(truth, guess, metrics=list(caps), cap=caps)
    measured = rb.Certificate.from_json(certificate.to_json()).provenance["measured"]
    assert measured.pop("share_capped") == {
        "capped_mae": np.mean(abs(truth - 1) > 2),
        "capped_mse": np.mean(abs(truth - 1) > 3),
    }
    scores = {"mae": mean_absolute_error, "rmse": root_mean_squared_error, "r2": r2_score}
    assert measured == pytest.approx({name: f(truth, guess) for name, f in scores.items()})
    assert "not guaranteed: MAE" in " ".join(certificate.notes)
    assert len(certificate.cautions) == 1
    assert not rb.certify(truth, guess, cap=1e4).cautions
    assert "measured" not in rb.certify([0, 1], [0, 1]).provenance


def test_figures_are_averaged_as_the_claim_is():
    groups, losses = np.r_[np.zeros(100), np.arange(1, 50)], np.r_[np.full(100, 5.0), np.zeros(49)]
    assert rb.certify_losses(losses, cap=4, groups=groups).provenance["measured"] == {
        "mean": pytest.approx(0.1),
        "share_capped": {"loss": 0.02},
        "pooled": {"mean loss (capped at 4)": pytest.approx(400 / 149)},
    }


def test_a_subgroup_has_its_own_caution():
    errors, site = np.r_[np.zeros(1_980), np.ones(19), 30], np.repeat(["big", "small"], [1_980, 20])
    errors[:990] = 1
    (caution,) = rb.certify(errors, 0 * errors, cap=2, by={"site": site}).cautions
    assert "site=small" in caution.explanation
    assert "site=big" not in caution.explanation


def test_figures_that_overflow_or_are_undefined_can_be_saved():
    certificate = rb.certify([0.1] * 30, [1e200] * 30, metrics="capped_mse", cap=1)
    measured = rb.Certificate.from_json(certificate.to_json()).provenance["measured"]
    assert (measured["rmse"], measured["r2"]) == (None, None)
    assert certificate.cautions


@pytest.mark.parametrize("method", [rb.HoldOut(), rb.CrossValidation(3), rb.Bootstrap(3)])
def test_every_method_with_test_rows_measures(method):
    X, y = table(600, -1)
    wide = rb.CertifiedSearch(Ridge(), method=method, cap=1e4).fit(X, y).certificate_
    assert wide.provenance["measured"]["mae"] == pytest.approx(wide.claims[0].estimate, rel=1e-6)
    search = rb.CertifiedSearch(Ridge(), method=method, cap=1).fit(X, y)
    assert len(search.certificate_.cautions) == 1
    (caution,) = search.certify_refit(X, y, table(300, seed=1)[0]).certificate.cautions
    assert "earlier model's" in caution.explanation


def test_privacy_reveals_no_figure():
    search = rb.CertifiedSearch(Ridge(), method=rb.Privacy(), cap=1).fit(*table(300, -1))
    assert "measured" not in search.certificate_.provenance
    assert not search.certificate_.cautions
