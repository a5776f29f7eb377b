import json
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from xgboost import XGBClassifier

import riskbound as rb
from riskbound.fitting.inner_folds import final_step
from riskbound.fitting.split_runner import SplitRunner
from riskbound.metrics import metric_named
from riskbound.models.blend import Blend
from riskbound.selection.effort import Effort
from riskbound.selection.kinds import TableShape, default_candidates
from riskbound.selection.mixing import Mixer
from riskbound.selection.scorers import MetricScorer


def rings(n_rows=300, seed=0):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(rng.normal(size=(n_rows, 3)), columns=[*"abc"])
    rows["town"] = rng.choice(["Hull", "York", None], n_rows)
    signal = rows.a**2 + rows.b**2 + (rows.town == "York") + 0.3 * rng.normal(size=n_rows)
    return rows.assign(y=np.where(signal > 1.8, "out", "in"))


def sums(n_rows=400, seed=0):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(rng.normal(size=(n_rows, 2)), columns=[*"ab"])
    return rows.assign(y=3 * rows.a + rows.b + 0.01 * rng.normal(size=n_rows))


class Times(RegressorMixin, BaseEstimator):
    """Four times one column, if it is given no more than `most_rows`."""

    seen = None

    def __init__(self, column=0, most_rows=10**9):
        self.column, self.most_rows = column, most_rows

    def fit(self, X, y):
        if len(y) > self.most_rows:
            raise MemoryError("too many rows")
        if Times.seen is not None:
            Times.seen.update(y)
        self.is_fitted_ = True
        return self

    def predict(self, X):
        return 4 * X[:, self.column]


def times(column, **options):
    return make_pipeline(
        make_column_transformer(("passthrough", [*"ab"])), Times(column, **options)
    )


@pytest.fixture(scope="module")
def run():
    return rb.select(rings(), "y")


def test_the_default_is_a_blend_that_is_certified_saved_and_recounted(run, tmp_path, cli):
    board, new = run.leaderboard, rings(2_000, seed=1)
    assert isinstance(run.model, Blend)
    assert (board.name[0], board.chosen.tolist()) == ("blend", [True] + [False] * (len(board) - 1))
    members = board[board.weight > 0]
    assert sorted(members.weight) == sorted(run.model.weights)
    assert members.weight.sum() == pytest.approx(1)
    for name, weight in zip(members.name, members.weight, strict=True):
        assert f"{name} ({weight:.0%})" in run.certificate.subject
        assert f"weight {weight:.0%}" in str(run)
    assert max((run.predict(new) != new.y).mean(), run.certificate["error"].upper) < 0.15
    assert len({id(member[0]) for member in run.model.members}) == 1

    run.save(tmp_path / "run")
    loaded = rb.load(tmp_path / "run")
    assert (loaded.predict_proba(new) == run.predict_proba(new)).all()
    assert (loaded.predict(new) == loaded.model.classes_[run.predict_proba(new).argmax(1)]).all()
    rings().to_csv(tmp_path / "rows.csv", index=False)
    assert cli("verify", tmp_path / "run", "--data", tmp_path / "rows.csv").status == 0


def test_workers_and_a_resumed_cache_give_the_same_blend(run, tmp_path, monkeypatch):
    in_workers = rb.select(rings(), "y", n_jobs=2, cache=tmp_path)
    monkeypatch.setattr(SplitRunner, "run", None)
    for again in (in_workers, rb.select(rings(), "y", cache=tmp_path)):
        assert again.certificate.to_json() == run.certificate.to_json()
        assert (again.predict_proba(rings()) == run.predict_proba(rings())).all()


def test_the_weights_are_those_that_make_the_target_and_a_useless_candidate_leaves():
    models = {
        "a": times(0),
        "b": times(1),
        "far off": DummyRegressor(strategy="constant", constant=99),
    }
    board = rb.select(sums(), "y", models=models).leaderboard.set_index("name")
    assert board.weight[["a", "b", "far off"]].tolist() == [0.75, 0.25, 0]
    assert board.score["blend"] < 0.02 < 0.5 < board.score["a"]
    assert board.remark["far off"] == "dropped after 2 of 4 folds"


def test_a_target_with_a_floor_bends_a_line_and_a_straight_one_does_not(tmp_path):
    rows, new = (sums(n, n).assign(y=lambda rows: rows.y.clip(0)) for n in (400, 2_000))
    line = rb.select(rows, "y", models=LinearRegression(), blend=False)
    run = rb.select(rows, "y", models="linear").save(tmp_path / "run")
    assert "bent toward the median" in run.certificate.subject
    errors = [
        np.abs(each.predict(new) - new.y).mean() for each in (rb.load(tmp_path / "run"), line)
    ]
    assert errors[0] < run.certificate.claims[0].upper
    assert errors[0] < 0.5 * errors[1]
    assert run.leaderboard.score[0] == pytest.approx(errors[0], rel=0.3)
    straight = rb.select(sums(), "y", models=[LinearRegression(), DummyRegressor()])
    assert not isinstance(straight.model, Blend)


def test_predictions_that_differ_only_by_their_fold_are_not_bent():
    models = [DummyRegressor(strategy="median"), DummyRegressor(strategy="constant", constant=99)]
    runs = [rb.select(sums(200, s), "y", models=models, independent=True) for s in range(8)]
    assert not any(isinstance(run.model, Blend) for run in runs)


def test_few_rows_leave_a_share_to_a_candidate_that_is_nearly_as_good():
    def weights(n_rows):
        """The first is right on 80% of the rows, and the second is the first with more noise."""
        truth = np.arange(n_rows) % 2
        first = np.where(np.arange(n_rows) % 10 < 2, 1 - truth, truth) - 0.5
        second = first * np.where(np.arange(n_rows) // 10 % 2, 0.7, 1.3)
        outputs = [np.column_stack([-each, each]) for each in (first, second)]
        return Mixer(outputs, truth, MetricScorer(metric_named("error"), [0, 1], 1)).weights(4)

    assert weights(100)[1] > 0.3
    assert weights(20_000)[1] == 0


def test_no_certifying_row_reaches_a_member_or_moves_a_weight(monkeypatch):
    rows, models = sums(), [times(0), times(1), Ridge(300)]
    monkeypatch.setattr(Times, "seen", set())
    first = rb.select(rows, "y", models=models, independent=True)
    test = np.random.default_rng(0).permutation(400)[:120]
    assert Times.seen == set(rows.y.drop(test))
    rows.loc[test, "y"] = rows.b[test]
    second = rb.select(rows, "y", models=models, independent=True)
    assert second.model.weights == first.model.weights
    assert second.certificate.claims[0].upper > 5 * first.certificate.claims[0].upper


def test_no_certifying_row_moves_a_bend():
    rows = sums().assign(y=lambda rows: rows.y.clip(0))
    first = rb.select(rows, "y", models="linear", independent=True)
    rows.loc[np.random.default_rng(0).permutation(400)[:120], "y"] += 5
    second = rb.select(rows, "y", models="linear", independent=True)
    assert first.model.bend is not None
    assert second.model.bend == first.model.bend
    assert second.certificate.claims[0].upper > 5 * first.certificate.claims[0].upper


def test_a_class_that_only_certifying_rows_have_changes_no_candidate():
    rows = rings(120)
    before = rb.select(rows, "y", models="boosting").leaderboard
    rows.loc[np.random.default_rng(0).permutation(120)[:3], "y"] = "third"
    assert rb.select(rows, "y", models="boosting").leaderboard.equals(before)


def test_a_member_that_fails_on_all_the_rows_is_replaced():
    models = {"a": times(0, most_rows=250), "b": times(1), "also a": times(0)}
    board = rb.select(sums(), "y", models=models).leaderboard.set_index("name")
    assert board.remark["a"] == "failed: MemoryError: too many rows"
    assert board.weight[["a", "b", "also a"]].tolist() == [0, 0.25, 0.75]
    with pytest.raises(ValueError, match="All 2 candidates failed"):
        rb.select(sums(), "y", models=[times(0, most_rows=250), times(1, most_rows=1)])


def test_balanced_accuracy_makes_the_blend_favour_the_rare_class():
    rng = np.random.default_rng(0)
    y = rng.random(2_000) < 0.05
    rows = pd.DataFrame({"x": rng.normal(size=2_000) + 1.5 * y, "y": y})
    run = rb.select(rows, "y", models="linear", metrics="balanced_accuracy")
    assert run.certificate.claims[0].estimate > 0.7
    assert "favouring the rarer classes" in run.certificate.subject
    assert rb.select(rows, "y", models="linear").predict(rows).mean() < 0.03


def test_no_blend_returns_one_candidate_and_effort_scales_the_trials(tmp_path, cli):
    rings().to_csv(tmp_path / "rows.csv", index=False)
    flags = ["--no-blend", "--effort", "quick", "--out", tmp_path / "run", "--json"]
    result = cli("select", tmp_path / "rows.csv", "--target", "y", *flags)
    single = rb.select(rings(), "y", blend=False, effort="quick")
    assert json.loads(result.out)["claims"] == json.loads(single.certificate.to_json())["claims"]
    assert not isinstance(rb.load(tmp_path / "run").model, Blend)
    assert (len(single.leaderboard), single.leaderboard.chosen.sum()) == (3, 1)
    for n_rows, n_columns, n_classes in [(300, 5, 2), (10**6, 20, 0), (200, 20_000, 30)]:
        shape = TableShape(n_rows=n_rows, n_columns=n_columns, n_classes=n_classes)
        quick, normal, thorough = (set(default_candidates(shape, effort=e)) for e in Effort)
        assert set() < quick < normal < thorough


def test_free_text_is_learned_by_its_terms(tmp_path):
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=900)
    common, telling = (
        rng.integers(250, size=(900, 12)),
        150 * y[:, None] + rng.integers(150, size=(900, 3)),
    )
    notes = [
        " ".join([*map("w{}".format, a), *map("t{}".format, b)])
        for a, b in zip(common, telling, strict=True)
    ]
    rows = pd.DataFrame({"note": notes, "age": rng.integers(90, size=900), "y": y})
    run = rb.select(rows, "y", models="text,linear").save(tmp_path / "run")
    assert run.certificate["error"].upper < 0.15
    assert run.leaderboard.set_index("name").score["logistic regression, C=0.3"] > 0.4
    assert (rb.load(tmp_path / "run").predict(rows) == run.predict(rows)).all()


@pytest.mark.parametrize("rows", [rings(200), sums(200)], ids=["classes", "regression"])
@pytest.mark.parametrize("name", ["lightgbm", "xgboost", "mlp"])
def test_a_kind_that_is_asked_for_is_saved_and_loaded_without_pickle(name, rows, tmp_path, cli):
    rows.to_csv(tmp_path / "rows.csv", index=False)
    flags = ["--target", "y", "--models", name, "--effort", "quick", "--out", tmp_path / "run"]
    assert cli("select", tmp_path / "rows.csv", *flags).status == 0
    assert cli("verify", tmp_path / "run", "--data", tmp_path / "rows.csv").status == 0
    run = rb.load(tmp_path / "run")
    assert run.certificate.claims[0].estimate < 0.6 * run.summary["constant"]["value"]


@pytest.mark.parametrize("name", ["lightgbm", "xgboost", "forest"])
def test_trees_learn_a_target_of_any_offset_and_scale(name):
    rows, options = sums(150), {"models": name, "effort": "quick"}
    plain = rb.select(rows, "y", **options).certificate.claims[0].estimate
    for offset, scale in [(1e10, 1), (0, 1e-14)]:
        run = rb.select(rows.assign(y=offset + scale * rows.y), "y", **options)
        assert run.certificate.claims[0].estimate / scale < 1.3 * plain


def test_what_is_installed_changes_no_default_and_a_missing_extra_is_named(monkeypatch):
    shape = TableShape(n_rows=300, n_columns=4, n_classes=2)
    usual = list(default_candidates(shape, effort=Effort.THOROUGH))
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    assert list(default_candidates(shape, effort=Effort.THOROUGH)) == usual
    with pytest.raises(ValueError, match="lightgbm cannot be imported"):
        rb.select(rings(), "y", models="lightgbm")


def test_own_estimators_join_the_named_kinds_and_take_the_table_as_it_comes():
    own = [GaussianNB(), GaussianNB(), XGBClassifier(n_estimators=5, n_jobs=1)]
    board = rb.select(rings(), "y", models=["linear", *own]).leaderboard
    assert len(set(board.name) - {"blend"}) == 6
    assert not board.remark.fillna("").str.startswith("failed").any()


def test_a_leak_that_only_an_own_pipeline_reads_is_refused():
    rows = rings().assign(case_id=lambda rows: np.arange(300) + 1000 * (rows.y == "in"))
    own = make_pipeline(make_column_transformer(("passthrough", ["case_id"])), GaussianNB())
    with pytest.raises(ValueError, match="case_id"):
        rb.select(rows, "y", models=["linear", own])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": LinearRegression()}, "needs a classifier"),
        ({"models": [LogisticRegression]}, "takes names, and scikit-learn estimators"),
        ({"models": "text"}, "No text model suits this table"),
        ({"effort": "huge"}, "quick, normal or thorough"),
        ({"effort": "quick", "method": "compression"}, "Leave out effort"),
    ],
)
def test_what_cannot_be_tried_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        rb.select(rings(), "y", **options)


@pytest.mark.parametrize(
    ("words", "gap", "good", "bad"),
    [
        ("我们今天去了这家餐厅吃饭", "", "很好", "太差"),
        (["यह", "एक", "बहुत", "तेज़", "भूरी", "लोमड़ी", "है", "जो"], " ", "मिला", "मेला"),
        (["it", "was", "the", "one", "that", "we", "had"], " ", "👍", "👎"),
    ],
    ids=["no spaces", "vowel signs", "emoji"],
)
@pytest.mark.parametrize("kind", ["text", "linear"])
def test_text_is_learned_in_any_script(kind, words, gap, good, bad):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=150)
    notes = [gap.join([*rng.choice([*words], 9), good if each else bad]) for each in y]
    rows = pd.DataFrame({"note": notes, "y": y})
    run = rb.select(rows, "y", models=kind, effort="quick", independent=True)
    assert run.certificate["error"].estimate < 0.1


def test_the_leaderboard_scores_the_candidates_as_it_does_the_blend():
    rows = sums(200).assign(y=lambda rows: 1 * (rows.y > np.sort(rows.y)[-5]))  # none in some folds
    models = [DummyClassifier(strategy="constant", constant=1), DummyClassifier()]
    board = rb.select(rows, "y", models=models, metrics="recall", independent=True).leaderboard
    assert (board.score == 0.5).all()  # the balanced accuracy of either, over all the folds' rows


def test_the_leaderboard_says_why_a_better_score_did_not_win():
    models = [KNeighborsClassifier(k) for k in (3, 5, 7, 9, 11, 15)]
    options = {"models": models, "effort": "quick", "independent": True}
    boards = [rb.select(rings(200, seed), "y", **options).leaderboard for seed in range(6)]
    ahead = pd.concat(
        board[(board.score < board.score[board.chosen].item()) & (board.weight == 0)]
        for board in boards
    )
    assert len(ahead)
    assert ahead.remark.str.contains("not clearly better|scored on those only", na=False).all()


@pytest.mark.parametrize("effort", Effort)
def test_mixtures_are_not_tried_where_a_sample_of_the_rows_would_choose(effort):
    for n_rows in (5_000, 20_000, 30_000, 70_000, 10**5, 10**6):
        names = default_candidates(
            TableShape(n_rows=n_rows, n_columns=9, n_classes=2), None, effort
        )
        is_whole = 0.7 * n_rows <= effort.strategy(n_rows, blend=True).max_rows
        assert ("Gaussian mixtures" in names) == (is_whole and effort > Effort.QUICK)


def test_very_many_classes_leave_out_what_grows_too_fast_with_them():
    def kinds(n_classes, models=None):
        shape = TableShape(n_rows=3_000, n_columns=10, n_classes=n_classes)
        return {name.split(",")[0] for name in default_candidates(shape, models)}

    assert kinds(100) - kinds(300) == {"SVM", "Gaussian mixtures"}
    assert kinds(300) == kinds(949)
    assert "SVM" in kinds(949, ["svm"])


@pytest.mark.parametrize(("n_classes", "share"), [(150, None), (500, 0.4)])
def test_very_many_classes_keep_the_forest_on_fewer_rows_a_tree(n_classes, share):
    shape = TableShape(n_rows=10_000, n_columns=10, n_classes=n_classes)
    assert final_step(default_candidates(shape, None)["extra trees"])[1].max_samples == share
