"""Real objects of other libraries are fitted, saved without pickle, loaded and verified."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from imblearn.combine import SMOTEENN
from imblearn.ensemble import BalancedRandomForestClassifier
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import RandomUnderSampler
from optuna.distributions import FloatDistribution
from optuna_integration import OptunaSearchCV
from sklearn.base import is_classifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import FunctionTransformer

import riskbound as rb
from riskbound.storage import library_types
from riskbound.storage.model_file import dump_model, load_model

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(300, 3)), columns=["a", "b", "c"])
AMOUNT = (X.a + X.b + RNG.normal(size=300) / 2).to_numpy()
y = (AMOUNT > 0.8).astype(int)
SMALL = {"n_estimators": 8, "n_jobs": 1}
DEPTHS = {"max_depth": [1, 3]}


def assert_round_trip(search, rows, cli, folder):
    search.save(folder / "run")
    assert cli("verify", folder / "run").status == 0
    loaded = rb.load(folder / "run")
    assert type(loaded.model) is type(search.best_estimator_)
    assert loaded.certificate.claims == search.certificate_.claims
    np.testing.assert_array_equal(loaded.predict(rows), search.predict(rows))
    rows.to_csv(folder / "new.csv", index=False)
    printed = cli("predict", folder / "run", folder / "new.csv").out.split()[1:]
    np.testing.assert_allclose(np.array(printed, float), search.predict(rows), rtol=1e-5)


@pytest.mark.parametrize(
    ("model", "grid"),
    [
        (lightgbm.LGBMClassifier(verbose=-1, **SMALL), DEPTHS),
        (lightgbm.LGBMRegressor(verbose=-1, **SMALL), DEPTHS),
        (xgboost.XGBClassifier(**SMALL), DEPTHS),
        (xgboost.XGBRegressor(**SMALL), DEPTHS),
        (BalancedRandomForestClassifier(3), DEPTHS),
        (make_pipeline(SMOTE(), LogisticRegression()), {"smote__k_neighbors": [2, 4]}),
        (make_pipeline(SMOTEENN(), xgboost.XGBClassifier(**SMALL)), None),
        (make_pipeline(RandomUnderSampler(), LogisticRegression()), None),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_model_is_saved_loaded_and_verified(model, grid, cli, tmp_path):
    search = rb.CertifiedSearch(model, grid, cv=2).fit(X, y if is_classifier(model) else AMOUNT)
    assert_round_trip(search, X, cli, tmp_path)


@pytest.mark.parametrize("booster", [lightgbm.Booster, xgboost.Booster])
def test_a_boosters_class_is_not_loaded_as_something_to_call(booster):
    with pytest.raises(rb.Refusal, match=r"does not load: \w+\.\w+\.Booster"):
        dump_model(FunctionTransformer(booster))


def test_a_missing_library_is_named(monkeypatch):
    dump = dump_model(SMOTE())
    monkeypatch.setattr(library_types, "find_spec", lambda name: None)
    with pytest.raises(rb.Refusal, match="needs imbalanced-learn"):
        load_model(dump)


@pytest.mark.filterwarnings(
    "ignore::optuna.exceptions.ExperimentalWarning", "ignore:`optuna.terminator`:FutureWarning"
)
def test_a_booster_that_optuna_tuned_is_saved(cli, tmp_path):
    space = {"learning_rate": FloatDistribution(0.05, 1)}
    searcher = OptunaSearchCV(lightgbm.LGBMClassifier(verbose=-1, **SMALL), space, n_trials=2, cv=2)
    assert_round_trip(rb.CertifiedSearch(searcher).fit(X, y), X, cli, tmp_path)


def test_boosters_stop_early_on_rows_that_were_taken_out(cli, tmp_path):
    options = {"n_estimators": 300, "learning_rate": 0.5, "n_jobs": 1}
    rows, labels, aside = X[60:], y[60:], [(X[:60], y[:60])]
    model = xgboost.XGBClassifier(early_stopping_rounds=2, **options)
    search = rb.CertifiedSearch(model, DEPTHS, cv=2).fit(
        rows, labels, eval_set=aside, verbose=False
    )
    assert search.best_estimator_.best_iteration < 50
    assert_round_trip(search, X, cli, tmp_path)
    with pytest.raises(rb.Refusal, match="holds rows of X"):
        search.fit(X, y, eval_set=aside)

    model = lightgbm.LGBMClassifier(early_stopping_rounds=2, verbose=-1, **options)
    search = rb.CertifiedSearch(model, DEPTHS, cv=2).fit(rows, labels, eval_X=X[:60], eval_y=y[:60])
    assert 0 < search.best_estimator_.best_iteration_ < 50
    (tmp_path / "other").mkdir()
    assert_round_trip(search, X, cli, tmp_path / "other")
    with pytest.raises(rb.Refusal, match="holds rows of X"):
        search.fit(X, y, eval_X=X[:60], eval_y=y[:60])


@pytest.mark.parametrize("grid", [None, DEPTHS])
def test_xgboost_with_a_class_of_two_rows_runs_or_names_the_class(grid):
    labels, outcomes = np.where(np.isin(np.arange(300), [5, 205]), 1, 2 * y), set()
    for seed in range(12):
        search = rb.CertifiedSearch(xgboost.XGBClassifier(**SMALL), grid, cv=2, random_state=seed)
        try:
            outcomes.add(search.set_params(independent=True).fit(X, labels).certificate_.verify())
        except rb.Refusal as refusal:
            outcomes.add("named" if "Class 1 has only 2 of the 300" in str(refusal) else refusal)
    assert outcomes == {True, "named"}
