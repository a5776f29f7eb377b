"""Members owe nothing to their out-of-bag rows, and the claim counts exactly those rows."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, make_classification
from sklearn.ensemble import (
    BaggingClassifier,
    BaggingRegressor,
    ExtraTreesClassifier,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.feature_selection import SelectKBest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler, scale
from sklearn.svm import SVC

from riskbound import CertifiedSearch, PACBayes

X, y = make_classification(300, 8, n_informative=5, n_classes=3, flip_y=0.05, random_state=0)
ENSEMBLES = {
    "forest": RandomForestClassifier(3),
    "extra trees": ExtraTreesClassifier(3, bootstrap=True, min_samples_leaf=3, max_samples=0.5),
    "balanced by bag": RandomForestClassifier(3, class_weight="balanced_subsample", max_depth=3),
    "fixed weights": RandomForestClassifier(3, class_weight={0: 5, 1: 1, 2: 1}, max_depth=3),
    "svm": BaggingClassifier(SVC(gamma="scale", class_weight="balanced"), 3),
    "pipeline": BaggingClassifier(make_pipeline(StandardScaler(), SelectKBest(k=3), SVC()), 3),
    "pasting": BaggingClassifier(
        KNeighborsClassifier(), 3, bootstrap=False, max_samples=100, max_features=0.5
    ),
    "regression forest": RandomForestRegressor(3),
    "regression bagging": BaggingRegressor(n_estimators=3),
}


def search(ensemble, X=X, y=y, **options):
    method = PACBayes(**options)
    return CertifiedSearch(ensemble, method=method, cap=2, error_score="raise").fit(X, y)


def outputs(member):
    probe = np.random.default_rng(1).normal(size=(500, 8))
    return getattr(member, "decision_function", member.predict)(probe)


@pytest.mark.parametrize("name", ENSEMBLES)
def test_corrupting_out_of_bag_rows_leaves_the_member_unchanged(name):
    clean = search(ENSEMBLES[name])
    before = [outputs(member) for member in clean.best_estimator_.members]
    for index, unseen in enumerate(clean.out_of_bag_):
        corrupted = search(
            ENSEMBLES[name], np.where(unseen[:, None], 40 * X + 7, X), np.where(unseen, 0, y)
        )
        assert (corrupted.out_of_bag_ == clean.out_of_bag_).all()
        after = map(outputs, corrupted.best_estimator_.members)
        unchanged = [np.array_equal(*pair) for pair in zip(before, after, strict=True)]
        assert unchanged == [other == index for other in range(3)]


@pytest.mark.parametrize("bound", ["first-order", "tandem", "cantelli", "split-kl", "c1", "c2"])
def test_inputs_match_a_count_by_hand(bound, monkeypatch):
    monkeypatch.setattr("riskbound.methods.pac_bayes.voters._BLOCK", 64)
    X, y = load_breast_cancer(return_X_y=True)
    found = search(RandomForestClassifier(6), X, y, bound=bound, weights="optimised")
    vote, unseen, claim = found.best_estimator_, found.out_of_bag_, found.certificate_["error"]
    wrong, weights = [member.predict(X) != y for member in vote.members], vote.weights
    pairs = list(itertools.product(range(6), repeat=2))

    def over_pairs(combine):
        rates = (combine(wrong[i], wrong[j])[unseen[i] & unseen[j]].mean() for i, j in pairs)
        return np.outer(weights, weights).ravel() @ list(rates)

    expected = {
        "mean": sum(weights[i] * wrong[i][unseen[i]].mean() for i in range(6)),
        "tandem": over_pairs(np.logical_and),
        "lone": over_pairs(np.logical_xor),
        "divergence": weights @ np.log(6 * weights + 1e-300),
        "n_shared": min((unseen[i] & unseen[j]).sum() for i, j in pairs),
        "vote_error": claim.estimate,
    }
    assert claim.inputs == pytest.approx({name: expected[name] for name in claim.inputs})
    assert claim.inputs["divergence"] > 0
    assert claim.n == (unseen.sum(1).min() if "mean" in claim.inputs else expected["n_shared"])
    assert found.certificate_.verify()


def test_the_vote_is_hard():
    labels = np.array(["b", "c", "a"])[y]
    found = search(RandomForestClassifier(9, max_depth=2), X, labels)
    members = found.best_estimator_.members
    ballots = pd.DataFrame([member.predict(X) for member in members])
    soft = found.classes_[np.mean([m.predict_proba(X) for m in members], axis=0).argmax(axis=1)]
    assert found.predict(X).tolist() == ballots.mode().iloc[0].tolist() != soft.tolist()
    assert not hasattr(found, "predict_proba")
    unseen_only = ballots.where(found.out_of_bag_).mode().iloc[0]
    assert (
        found.certificate_["error"].estimate == (unseen_only != labels)[unseen_only.notna()].mean()
    )
    with pytest.raises(ValueError, match="Run the search again"):
        found.best_estimator_.fit(X, labels)


def test_trees_take_the_forests_settings_whatever_the_threads():
    forest = RandomForestClassifier(4, max_depth=2, criterion="entropy", max_samples=50)
    one, two = search(forest), search(clone(forest).set_params(n_jobs=2))
    assert one.certificate_.claims == two.certificate_.claims
    for tree in one.best_estimator_.members:
        assert (tree.get_depth(), tree.criterion, tree.max_features) == (2, "entropy", "sqrt")
        assert tree.tree_.weighted_n_node_samples[0] == 50


@pytest.mark.parametrize("form", [pd.DataFrame, sparse.coo_matrix, np.ndarray.tolist])
@pytest.mark.parametrize(
    "ensemble", [RandomForestClassifier(3), BaggingClassifier(n_estimators=3, max_features=0.5)]
)
def test_every_form_of_table_gives_the_same_vote(form, ensemble):
    assert (search(ensemble, form(X)).predict(form(X)) == search(ensemble).predict(X)).all()


@pytest.mark.parametrize("bound", ["cantelli", "tandem", "c1", "c2", "kl"])
def test_too_few_rows_give_a_vacuous_claim_that_says_why(bound):
    found = search(BaggingClassifier(SVC(), 12), X[:3], [0, 1, 1], bound=bound, weights="optimised")
    assert not found.out_of_bag_.any(axis=1).all()
    assert found.certificate_["error"].is_vacuous
    assert "hold-out would help" in found.certificate_["error"].note
    assert set(found.predict(X)) <= {0, 1}


@pytest.mark.parametrize("max_features", [1.0, 0.5])
def test_a_member_that_uses_its_batch_is_refused(max_features):
    member = make_pipeline(FunctionTransformer(scale), KNeighborsClassifier())
    with pytest.raises(ValueError, match="differently alone than among others"):
        search(BaggingClassifier(member, 2, max_features=max_features))
