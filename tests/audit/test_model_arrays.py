"""A model whose stored indices lead outside its arrays is refused, whatever its hash."""

import numpy as np
import pytest
import skops.io
from scipy import sparse
from sklearn import ensemble
from sklearn.cluster import KMeans
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier

import riskbound as rb
from riskbound.models.columns import TableEncoder
from riskbound.storage.model_file import dump_model, load_model
from riskbound.storage.model_hash import hash_model
from tests.audit.runs import reseal

X = np.random.default_rng(0).normal(size=(90, 3))
X[:, 2] = np.arange(90) % 3
y = (X[:, 0] > 0) + (X[:, 2] == 1) * 1
TRUSTED = ["functools.partial", "sklearn.utils.validation.check_array"]  # for categories


def tree_node(field, value, find=lambda model: model):
    def edit(model):
        state = (tree := find(model).tree_).__getstate__()
        state["nodes"] = state["nodes"].copy()
        state["nodes"][field][0] = value
        state["values"] = state["values"].copy()
        tree.__setstate__(state)

    return edit


def boosted_node(field, value):
    return lambda model: model._predictors[0][1].nodes[field].fill(value)


def index_array(position, field, value):
    def edit(model):
        array = model._tree.get_arrays()[position]
        (array if field is None else array[field])[-1] = value

    return edit


def cut(name):
    return lambda model: setattr(model, name, getattr(model, name)[..., :-1].copy())


def put(name, value):
    return lambda model: setattr(model, name, value)


def hist():
    return ensemble.HistGradientBoostingClassifier(
        max_iter=1, min_samples_leaf=3, categorical_features=[2]
    )


def kd():
    return KNeighborsClassifier(algorithm="kd_tree", leaf_size=5)


CASES = {
    "child": (DecisionTreeClassifier, tree_node("left_child", 10**8)),
    "loop": (DecisionTreeClassifier, tree_node("right_child", 0)),
    "feature": (DecisionTreeClassifier, tree_node("feature", 10**8)),
    "forest's child": (
        lambda: ensemble.ExtraTreesClassifier(2),
        tree_node("left_child", -7, lambda model: model.estimators_[1]),
    ),
    "forest's width": (lambda: ensemble.RandomForestClassifier(2), put("n_features_in_", 1)),
    "staged child": (
        lambda: ensemble.GradientBoostingClassifier(n_estimators=1),
        tree_node("right_child", 999, lambda model: model.estimators_[0, 2]),
    ),
    "boosted child": (hist, boosted_node("left", 10**8)),
    "boosted feature": (hist, boosted_node("feature_idx", 3)),
    "boosted bitset": (hist, boosted_node("bitset_idx", 99)),
    "index order": (kd, index_array(1, None, 10**8)),
    "index range": (kd, index_array(2, "idx_end", 10**8)),
    "index leaf": (kd, index_array(2, "is_leaf", 0)),
    "ball range": (
        lambda: KNeighborsClassifier(algorithm="ball_tree"),
        index_array(2, "idx_start", -9),
    ),
    "neighbours' class": (KNeighborsClassifier, put("_y", np.full(90, 77))),
    "svm counts": (SVC, put("_n_support", np.array([-5, 10**6, 1], np.int32))),
    "svm weights": (SVC, cut("_dual_coef_")),
    "svm intercepts": (SVC, cut("_intercept_")),
    "svm vectors": (SVR, cut("support_vectors_")),
    "centres": (lambda: KMeans(2, n_init=1, random_state=0), cut("cluster_centers_")),
}


@pytest.mark.parametrize("case", CASES)
def test_an_unsound_model_is_not_loaded(case):
    make, edit = CASES[case]
    load_model(dump_model(model := make().fit(X, y), TRUSTED), TRUSTED).predict(X)
    edit(model)
    with pytest.raises(rb.Refusal, match="do not fit together"):
        load_model(skops.io.dumps(model), TRUSTED)


@pytest.mark.parametrize(
    ("field", "entries"),
    [
        ("position", [0, 1, -1]),
        ("position", [0, 1, 1]),
        ("position", [0, 1, 3]),
        ("position", [0.0, 1.0, 2.0]),
        ("has_gaps", [0, 0, 10**9]),
        ("centre", [0.0]),
        ("fill", [0, 0, np.nan]),
        ("spread", [1.0, 1.0, 0.0]),
    ],
)
def test_an_encoders_arrays_are_checked_too(field, entries):
    load_model(dump_model(encoder := TableEncoder().fit(X)))
    encoder.numbers_[field] = np.array(entries)
    with pytest.raises(rb.Refusal, match="do not fit together"):
        load_model(skops.io.dumps(encoder))


def test_sparse_rows_are_checked_too():
    model = KNeighborsClassifier().fit(sparse.csr_matrix(X), y)
    load_model(dump_model(SVC().fit(sparse.csr_matrix(X), y)))
    model._fit_X.indices[0] = 10**8
    with pytest.raises(rb.Refusal, match="do not fit together"):
        load_model(skops.io.dumps(model))


def test_a_matching_hash_does_not_verify_it(cli, saved, copied):
    model = rb.load(run := copied("select")).model
    model = model.members[0]
    model.steps[-1] = ("tree", DecisionTreeClassifier().fit(X, y))
    tree_node("left_child", 10**8)(model[-1])
    (run / "model.skops").write_bytes(dump := skops.io.dumps(model))
    reseal(run, lambda document: document["provenance"].update(model_sha256=hash_model(dump)))
    verified, predicted = cli("verify", run), cli("predict", run, saved / "rows.csv")
    assert (verified.status, "do not fit together" in verified.out) == (1, True)
    assert (predicted.status, "do not fit together" in predicted.err) == (2, True)
