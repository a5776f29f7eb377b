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
