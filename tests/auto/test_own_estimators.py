import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import BaggingClassifier, VotingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, TimeSeriesSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import riskbound as rb
from riskbound.auto.candidates import asked_candidates
from riskbound.metrics import metric_named
from riskbound.selection.effort import Effort
from riskbound.selection.kinds import TableShape

RNG = np.random.default_rng(0)
X = pd.DataFrame({"a": RNG.normal(size=240), "zip": RNG.integers(30, size=240)})
Y = (X.a + 0.4 * RNG.normal(size=240) > 0.5).to_numpy(int)
ROWS = X.assign(y=Y)
MEANS = ROWS.groupby("zip").y.mean().to_dict()
DEPTHS = {"max_depth": [1, 2, 3]}


class TopOfBatch(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return 1 * (np.asarray(X)[:, 0] >= np.quantile(np.asarray(X)[:, 0], 0.7))


class RanksOfBatch(TopOfBatch):
    def predict(self, X):
        return 1 * (np.asarray(X)[:, 0] > 0.5)

    def predict_proba(self, X):
        ranks = pd.Series(np.asarray(X)[:, 0]).rank(pct=True).to_numpy()
        return np.column_stack([1 - ranks, ranks])


class Pick(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return X[["a"]]


@pytest.mark.parametrize(
    "model", [TopOfBatch(), RanksOfBatch(), BaggingClassifier(TopOfBatch(), 3)], ids=repr
)
def test_a_model_that_looks_at_its_whole_batch_is_never_certified(model):
    with pytest.raises(ValueError, match="differently alone"):
        rb.CertifiedSearch(model).fit(X, Y)
    board = rb.select(ROWS, "y", models={"own": model, "other": DummyClassifier()}).leaderboard
    assert "differently alone" in board.set_index("name").remark["own"]


def encoded_by(lookup):
    step = FunctionTransformer(lambda rows: rows.assign(zip=rows.zip.map(lookup)))
    return make_pipeline(step, GaussianNB())


def by_global(rows):
    return rows.assign(zip=rows.zip.map(MEANS))


@pytest.mark.parametrize(
    "model",
    [
        encoded_by(MEANS),
        encoded_by(1 - pd.Series(MEANS)),
        make_pipeline(FunctionTransformer(by_global), GaussianNB()),
    ],
)
def test_a_target_encoding_made_from_all_the_rows_is_refused(model):
    with pytest.raises(ValueError, match="average target for each value of column 'zip'"):
        rb.CertifiedSearch(model).fit(X, Y)
    with pytest.raises(ValueError, match="TargetEncoder"):
        rb.select(ROWS.assign(y=np.where(Y, "yes", "no")), "y", models=["linear", model])


@pytest.mark.parametrize("average", ["mean", "median"])
def test_so_is_one_of_a_quantity(average):
    model = encoded_by(X.groupby("zip").a.agg(average).to_dict()).set_params(gaussiannb=Ridge())
    with pytest.raises(ValueError, match="average target"):
        rb.CertifiedSearch(model).fit(X[["zip"]], X.a)


def test_a_lookup_from_elsewhere_is_allowed():
    for lookup in ({key: mean + 0.01 * (key % 3) for key, mean in MEANS.items()}, [0.5] * 30):
        assert rb.CertifiedSearch(encoded_by(pd.Series(lookup))).fit(X, Y).best_estimator_


BY_NAME = make_pipeline(make_column_transformer(("passthrough", ["a"])), GaussianNB())


@pytest.mark.parametrize(
    "model",
    [
        GridSearchCV(BY_NAME, {"gaussiannb__var_smoothing": [1e-9, 1]}, cv=2),
        VotingClassifier([("only", BY_NAME)]),
        make_pipeline(FunctionTransformer(lambda rows: rows[["a"]]), GaussianNB()),
        make_pipeline(Pick(), GaussianNB()),
    ],
)
def test_a_model_that_names_columns_gets_the_table_itself(model):
    assert rb.select(ROWS, "y", models=model).certificate["error"].estimate < 0.2


def test_an_encoder_behind_an_imputer_gets_the_categories_themselves():
    steps = SimpleImputer(), OneHotEncoder(handle_unknown="ignore"), LogisticRegression()
    run = rb.select(ROWS[["zip", "y"]], "y", models=make_pipeline(*steps), independent=True)
    assert set(run.model[-1][1].categories_[0]) == set(range(30))


def test_a_lone_searcher_shows_its_own_candidates():
    run = rb.select(ROWS, "y", models=GridSearchCV(DecisionTreeClassifier(), DEPTHS, cv=2))
    assert sorted(run.leaderboard.name) == ["max_depth=1", "max_depth=2", "max_depth=3"]


def test_forward_folds_in_any_candidate_give_a_forward_test():
    forward = GridSearchCV(DecisionTreeClassifier(), DEPTHS, cv=TimeSeriesSplit(2))
    rows = ROWS.copy()
    rows.loc[237:, "y"] = 2  # a class that only the certifying rows have adds no candidate
    run = rb.select(rows, "y", models=["linear", forward], effort="quick")
    assert "fitted on the earlier 168 rows" in run.certificate.subject
    grid = {"gaussiannb": [GaussianNB(), forward]}
    search = rb.CertifiedSearch(make_pipeline(GaussianNB()), grid, cv=2).fit(X, Y)
    assert search.test_indices_.tolist() == [*range(168, 240)]


def test_a_lone_winner_predicts_as_it_was_scored():
    eager = FixedThresholdClassifier(GaussianNB(), threshold=0.001)
    run = rb.select(ROWS, "y", models=[eager, DummyClassifier()])
    assert ", calibrated, chosen and fitted" in run.certificate.subject
    assert run.leaderboard.score[0] < 0.2
    assert run.certificate["error"].estimate < 0.2


def test_usual_candidates_without_probabilities_are_left_out_beside_own_ones_too():
    shape = TableShape(n_rows=240, n_columns=2, n_classes=2)
    asked = ["default", GaussianNB()], shape, Effort.THOROUGH
    every, able = (set(asked_candidates(*asked, [metric_named(m)])) for m in ("error", "brier"))
    assert every - able == {name for name in every if name.startswith("SVM")} != set()


@pytest.mark.parametrize("models", [{"linear", "forest"}, np.array(["linear", "forest"])])
def test_names_may_come_in_any_collection(models):
    names = rb.select(ROWS, "y", models=models, effort="quick").leaderboard.name
    assert {"extra trees", "logistic regression, C=0.3"} <= set(names)
