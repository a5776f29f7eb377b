"""Every recipe, from a table with text and gaps to a saved model."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer

from riskbound.auto.presets import TableShape, family_recipes
from riskbound.storage.model_file import dump_model, load_model

GENERATOR = np.random.default_rng(0)
SIZE, KIND = GENERATOR.normal(size=300), GENERATOR.choice(["a", "b"], 300)
TABLE = pd.DataFrame({"size": np.where(GENERATOR.random(300) < 0.02, np.nan, SIZE), "kind": KIND})
TARGETS = {0: SIZE, 2: np.where(SIZE > 0, "big", "small"), 3: np.digitize(SIZE, [-1, 1])}


def recipes(n_classes):
    return family_recipes("pac-bayes", TableShape(n_rows=300, n_columns=2, n_classes=n_classes))


@pytest.mark.parametrize(
    ("n_classes", "recipe"),
    [(k, recipe) for k in TARGETS for recipe in recipes(k)[: 1 if k == 3 else None]],
    ids=lambda value: getattr(value, "name", value),
)
def test_each_recipe_certifies(n_classes, recipe):
    search = recipe.search(error_score="raise", independent=True).fit(TABLE, TARGETS[n_classes])
    assert search.certificate_.verify()
    assert not search.certificate_.claims[0].is_vacuous


@pytest.mark.parametrize("name", ["linear-vote", "tandem", "gibbs", "network"])
def test_each_kind_of_model_is_saved(name):
    recipe = next(each for each in recipes(2) if each.name == f"pac-bayes-{name}")
    model = recipe.search().fit(TABLE, TARGETS[2]).best_estimator_
    assert (load_model(dump_model(model)).predict(TABLE) == TARGETS[2]).mean() > 0.9


def test_the_default_is_useful_on_a_small_real_table():
    X, y = load_breast_cancer(return_X_y=True)
    default = family_recipes("pac-bayes", TableShape.of(X, y, is_classification=True))[0]
    assert default.search().fit(X, y).certificate_["error"].upper < 0.084
