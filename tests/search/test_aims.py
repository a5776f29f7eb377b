"""``require``, ``abstain`` and ``cost``, from the search to the saved run."""

import io
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OutputCodeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline

import riskbound as rb
from benchmarks.audit.aims import ROUTES, audit
from benchmarks.audit.summary import too_many_misses
from riskbound.decisions.costs import cheapest_threshold
from riskbound.metrics.cost import MeanCost
from riskbound.models.thresholded import Thresholded
from riskbound.selection.blend import Blending
from riskbound.storage.model_file import load_model
from tests.coverage import assert_covers
from tests.saved_with import saved_with

ANIMALS = ("cat", "dog", "fox")


def rows(n_rows=900, shares=(0.75, 0.25), labels=("no", "yes"), seed=0):
    generator = np.random.default_rng(seed)
    codes = generator.choice(len(shares), n_rows, p=shares)
    X = generator.normal(size=(n_rows, 2)) + 1.3 * codes[:, None]
    return pd.DataFrame(X.round(4), columns=["a", "b"]), pd.Series(
        np.array(labels)[codes], name="y"
    )


def animals(n_rows=900, seed=0):
    return rows(n_rows, (0.4, 0.3, 0.3), ANIMALS, seed)


def search(estimator=None, grid=None, **options):
    estimator = GaussianNB() if estimator is None else estimator
    return rb.CertifiedSearch(estimator, grid, independent=True, progress=False, **options)


class Unfittable(GaussianNB):
    def fit(self, X, y):
        raise AssertionError("It was to be refused before any fitting.")


class Column(ClassifierMixin, BaseEstimator):
    """Its probability of the second class is one column."""

    def __init__(self, at=0):
        self.at = at

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X):
        return np.column_stack([1 - X[:, self.at], X[:, self.at]])

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def test_no_route_misses_and_a_careless_one_is_caught(monkeypatch):
    runs = audit([1500], 4, among=["ties", "rare", "clustered"])
    assert_covers(runs["missed"].sum(), len(runs))
    assert runs.groupby("method")["claimed"].any().all()
    monkeypatch.setitem(ROUTES, "careless", ROUTES["specificity"] | {"confidence_level": 0.5})
    assert too_many_misses(audit([1500], 20, ["careless"], ["smooth"]))


@pytest.mark.parametrize(
    "estimator",
    [GaussianNB(), RidgeClassifier(), GridSearchCV(RidgeClassifier(), {"alpha": [1, 9]})],
)
@pytest.mark.parametrize(
    ("require", "theorem"), [("recall>=90%", "cutoff"), ("precision>=60%", "threshold-walk")]
)
def test_the_model_predicts_with_the_threshold_that_was_counted(estimator, require, theorem):
    X, y = rows(1500)
    fitted = search(estimator, require=require).fit(X, y)
    has_probabilities = hasattr(fitted, "predict_proba")
    scores = fitted.predict_proba(X)[:, 1] if has_probabilities else fitted.decision_function(X)
    is_flagged = fitted.predict(X) == "yes"
    assert (is_flagged == (scores >= fitted.threshold_)).all()
    assert fitted.certificate_.claims[0].theorem == theorem
    test = fitted.test_indices_
    found = is_flagged[test][y[test] == "yes"].mean()
    assert fitted.certificate_["recall"].estimate == pytest.approx(found)
    if hasattr(fitted, "searcher_"):  # whose own score it has
        return
    traded = "specificity" if theorem == "cutoff" else "recall"
    assert fitted.score(X.iloc[test], y[test]) == pytest.approx(
        fitted.certificate_[traded].estimate
    )


@pytest.mark.parametrize("cv", [3, Blending(3, most_members=1)], ids=["grid", "blend"])
def test_selection_is_by_the_target(cv):
    """The first column is right about most rows, but has no idea about a fifth of the positives."""
    generator = np.random.default_rng(0)
    y = generator.random(3000) < 0.3
    is_seen, noise = y & (generator.random(3000) < 0.8), generator.normal(size=(2, 3000))
    X = 1 / (1 + np.exp(-np.array([10 * is_seen - 3, 2 * y - 1.5]) - noise)).T
    winners = [
        search(Column(), {"at": [0, 1]}, cv=cv, **aim).fit(X, y).best_params_["at"]
        for aim in ({}, {"require": "recall>=95%"}, {"require": "precision>=95%"})
    ]
    assert winners == [0, 1, 0]


def test_of_many_classes_one_is_flagged_or_else_each_is_judged():
    X, y = animals()
    fitted = search(require="recall(dog)>=90%").fit(X, y)
    is_dog = fitted.predict_proba(X)[:, 1] >= fitted.threshold_
    assert ((fitted.predict(X) == "dog") == is_dog).all()
    assert set(fitted.predict(X)) == set(ANIMALS)
    each = search(require="recall>=40%").fit(X, y)
    assert [claim.of for claim in each.certificate_.claims] == list(ANIMALS)
    assert not hasattr(each, "threshold_")


@pytest.mark.parametrize(
    ("require", "words"),
    [
        ("recall>=97%", "takes 102 rows of class yes.*test_size=0.[56]"),
        ("precision>=99.9%", "faultless.*a table of about"),
        ("error<=1%", "faultless.*test_size=0.[456]"),
    ],
)
def test_too_few_rows_are_refused_before_fitting(require, words):
    with pytest.raises(rb.NotCertified, match=words):
        search(Unfittable(), require=require).fit(*rows())


@pytest.mark.parametrize(
    ("typed", "costs"),
    [
        ("fn=10 fp=1", {"fn": 10, "fp": 1}),
        ("FN=$200, FP=$5", {"FN": 200, "FP": 5}),
        ("false negative = 9 false positive = 2", {"false negative": 9, "false positive": 2}),
        ("<=50 K=5", {"<=50 K": 5}),
    ],
)
def test_costs_are_read_as_people_type_them(typed, costs):
    assert MeanCost.parse(typed).costs == costs


def test_the_test_size_that_is_advised_does():
    with pytest.raises(rb.NotCertified, match=r"test_size=") as refusal:
        search(require="recall>=97%").fit(*rows())
    size = float(str(refusal.value).partition("test_size=")[2].partition(",")[0])
    fitted = search(require="recall>=97%", method=rb.HoldOut(size)).fit(*rows())
    assert fitted.certificate_["recall"].lower >= 0.97


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"require": "error>=5%"}, "wrong way"),
        ({"require": "recal>=5%"}, "Unknown metric"),
        ({"require": "error[*]<=30%"}, "there is none"),
        ({"require": "capped_mae<=3"}, "is for regression"),
        ({"require": "recall>=80%", "metrics": "f1"}, "f1 has no bound"),
        ({"require": "recall>=80%", "method": rb.CrossValidation()}, "no theorem for require"),
        ({"abstain": True}, "needs a limit"),
        ({"abstain": True, "cost": "fn=2"}, "Give one of them"),
        ({"require": "coverage>=90%"}, "with coverage=0.9"),
        ({"metrics": "cost"}, "with cost="),
        ({"require": "answered>=50%"}, "see abstain"),
        ({"require": "FPR<=1%"}, "Use specificity"),
        ({"require": "recall>=80% and precision>=50%"}, "is 2 requirements"),
        ({"require": "coverage>=90%", "coverage": 0.8}, "Raise coverage"),
        ({"cost": "yes=10,fp=2"}, "Use one form"),
        ({"cost": 10}, "does not say"),
        ({"cost": "fn=1,000"}, "does not say"),
        ({"cost": (10, 1)}, "must be square"),
        ({"cost": np.ones((3, 3))}, "has 3 rows"),
        ({"cost": {"maybe": 3}}, "names no class"),
        ({"cost": {"fn": np.nan}}, "finite"),
        ({"cost": {"fn": -3}}, "cheaper than the right answer"),
        ({"cost": {"fp": 0}}, "never wrong"),
        ({"cost": {"yes": 3, "yes:no": 4}}, "twice"),
    ],
)
def test_bad_requests_are_refused_before_fitting(options, words):
    with pytest.raises(rb.Refusal, match=words) as refusal:
        search(Unfittable(), **options).fit(*rows())
    assert not isinstance(refusal.value, rb.NotCertified)


def test_what_has_no_threshold_is_refused():
    X, y = rows()
    with pytest.raises(rb.Refusal, match="independent rows or groups"):
        search(Unfittable(), require="recall>=80%").fit(X, y, time=np.arange(len(y)))
    with pytest.raises(rb.Refusal, match="Every row left to learn from"):
        search(require="recall>=80%").fit(
            X, np.arange(len(y)) == search().fit(X, y).test_indices_[9]
        )
    with pytest.raises(rb.Refusal, match="neither predict_proba"):
        search(OutputCodeClassifier(GaussianNB()), cost="fn=3").fit(X, y)
    with pytest.raises(rb.Refusal, match="is for classes"):
        search(Ridge(), cost="fn=3").fit(X, X["a"])
    with pytest.raises(rb.Refusal, match="a refit has other scores"):
        search(cost="fn=3", metrics="error").fit(X, y).certify_refit(X, y, rows(seed=1)[0])


def test_a_failed_gate_raises_and_leaves_no_model():
    failing = search(require=["recall>=90%", "roc_auc>=0.9"])
    with pytest.raises(rb.NotCertified, match="roc_auc>=") as refusal:
        failing.fit(*rows(3000))
    assert refusal.value.certificate["roc_auc"].lower < 0.9
    assert not hasattr(failing, "best_estimator_")
    X, _ = rows()
    fitted = search(Ridge(), require="capped_mae<=2", cap=5).fit(X[["a"]], X["b"])
    assert 0.8 < fitted.certificate_["capped_mae"].upper <= 2


def test_every_form_of_a_cost_gives_one_claim_in_its_units():
    X, y = rows()
    forms = [
        {"fn": 50, "fp": 10},
        "False negatives = 50, false_positive=10",
        {"yes": 50, "no": 10},
        ["yes:no=50", "no:yes=10"],
        {("yes", "no"): 50, ("no", "yes"): 10},
        [[0, 10], [50, 0]],
        pd.DataFrame([[0, 50], [10, 0]], ["yes", "no"], ["yes", "no"]),
    ]
    first, *others = (search(cost=form).fit(X, y) for form in forms)
    claim, test = first.certificate_["cost"], first.test_indices_
    assert {each.certificate_["cost"].upper for each in others} == {claim.upper}
    is_wrong = first.predict(X.iloc[test]) != y[test]
    assert claim.estimate == pytest.approx(np.mean(is_wrong * np.where(y[test] == "yes", 50, 10)))
    assert claim.limits == (0, 50)
    assert first.threshold_ == pytest.approx(1 / 6, abs=0.07)
    assert first.score(X.iloc[test], y[test]) == pytest.approx(-claim.estimate)
    turned = search(cost={"fn": 10, "fp": 50}, pos_label="no").fit(X, y)
    assert (turned.predict(X) == first.predict(X)).mean() > 0.99


def test_costs_among_many_classes_beat_the_likeliest_class_and_allow_a_period():
    (X, y), (new, truth) = animals(), animals(5000, seed=1)
    aimed = search(cost={"dog": 12}).fit(X, y, time=np.arange(len(y)))
    plain = search().fit(X, y)
    prices = np.where(truth == "dog", 12, 1)
    ours, theirs = (np.mean(prices * (each.predict(new) != truth)) for each in (aimed, plain))
    assert ours < 0.6 * theirs
    assert ours < aimed.certificate_["cost"].upper < theirs


def test_the_cheapest_threshold_follows_the_rows_where_no_logistic_curve_fits():
    scores = np.linspace(0.001, 0.999, 4000)
    is_positive = (scores > 0.8) | (np.arange(4000) % 3 == 0) & (scores < 0.8)
    threshold = cheapest_threshold(scores, is_positive, 1 - np.eye(2), True)
    assert threshold == pytest.approx(0.8, abs=0.01)


def test_declined_rows_are_none_and_scores_do_not_hide_them():
    X, y = animals(2000)
    fitted = search(require="error<=10%", abstain=True).fit(X, y)
    test = fitted.test_indices_
    said = fitted.predict(X.iloc[test])
    is_answered = pd.notna(said)
    assert set(said) == {None, "cat", "fox"}
    wrong = (said != y[test])[is_answered].mean()
    assert fitted.certificate_["answered_error"].estimate == pytest.approx(wrong)
    assert fitted.score(X.iloc[test], y[test]) == pytest.approx(is_answered.mean())
    assert fitted.certificate_["answered"].estimate == pytest.approx(is_answered.mean())
    with pytest.raises(rb.Refusal, match="declines some rows"):
        fitted.best_estimator_.score(X, y)


@pytest.mark.parametrize(
    ("make", "flags", "options"),
    [
        (rows, ["--require", "recall>=80%"], {"require": "recall>=80%"}),
        (
            animals,
            ["--require", "error<=15%", "--abstain"],
            {"require": "error<=15%", "abstain": 1},
        ),
        (rows, ["--cost", "fn=5,fp=1"], {"cost": {"fn": 5, "fp": 1}}),
        (animals, ["--cost", "dog:cat=5"], {"cost": {("dog", "cat"): 5}}),
    ],
    ids=["recall", "abstain", "two costs", "many costs"],
)
def test_the_command_and_python_agree_and_the_run_recounts(cli, tmp_path, make, flags, options):
    X, y = make(600)
    file, folder = tmp_path / "rows.csv", tmp_path / "run"
    X.assign(y=y).to_csv(file, index=False)
    result = cli("select", file, "--target", "y", "--models", "linear", "--out", folder, *flags)
    assert (result.status, "PASS" in result.out) == (0, "require" in options), result.err
    ours, loaded = rb.select(file, "y", models="linear", **options), rb.load(folder)
    assert ours.certificate.claims == loaded.certificate.claims
    assert ours.threshold == loaded.threshold == loaded.model.cut
    assert "recounted from the data" in cli("verify", folder, "--data", file).out

    written = pd.read_csv(io.StringIO(cli("predict", folder, file).out), keep_default_na=False)
    assert written["prediction"].tolist() == [each or "" for each in ours.predict(X)]
    if "abstain" in options:
        assert (written["declined"] == (written["prediction"] == "")).all()
        assert written["declined"].any()
        assert cli("monitor", folder, file).status == 2


def test_a_saved_model_that_decides_otherwise_is_noticed(cli, tmp_path):
    X, y = rows()
    fitted = search(require="recall>=80%").fit(X, y)
    run, model = fitted.save(tmp_path / "run"), fitted.best_estimator_
    assert rb.verify(tmp_path / "run", {"X": X, "y": y})
    new, truth = rows(1500, seed=1)
    assert rb.monitor_table(run, new.assign(y=truth), truth="y").alarm_at is None
    assert rb.monitor_table(run, (new - 1).assign(y=truth), truth="y").alarm_at

    others = model.at(model.cut + 1e-9), Thresholded(model.model, "no", cut=model.cut), model.model
    for other in others:
        replace(run, model=other).save(tmp_path / "run", overwrite=True)
        result = cli("verify", tmp_path / "run")
        assert (result.status, "but the saved one is" in result.out + result.err) == (1, True)
    with pytest.raises(rb.Refusal, match="using no threshold"):
        rb.load(tmp_path / "run")


def test_a_failed_gate_exits_1_and_is_saved_with_its_verdict(cli, tmp_path):
    X, y = rows(400)
    X.assign(y=y).to_csv(file := tmp_path / "rows.csv", index=False)
    common = ["select", file, "--target", "y", "--models", "linear", "--require"]
    result = cli(*common, "error<=5%", "--out", tmp_path / "run")
    assert (result.status, "FAIL error<=5%" in result.out) == (1, True)
    result = cli("verify", tmp_path / "run", "--data", file)
    assert (result.status, "give every claim again" in result.out) == (1, True)
    assert "did not meet" in cli("predict", tmp_path / "run", file).err
    with pytest.raises(rb.NotCertified) as refusal:
        rb.select(file, "y", models="linear", require="error<=5%")
    assert "FAIL error<=5%" in str(refusal.value.run)
    assert cli(*common, "error<=40%", "--method", "cross-validation").status == 0
    result = cli(*common, "recall>=80%", "--require", "specificity>=98%", "--out", tmp_path / "no")
    assert (result.status, (tmp_path / "no").exists()) == (1, False)


def test_a_pipeline_with_groups_and_subgroups_meets_a_target_in_each():
    X, y = rows(2400)
    fitted = search(Pipeline([("model", GaussianNB())]), require="recall[*]>=80%")
    groups = np.arange(len(y)) // 2
    claims = fitted.fit(X, y, groups, by={"site": groups % 2}).certificate_.claims
    assert [claim.lower >= 0.8 for claim in claims if claim.metric == "recall"] == [True] * 3


@pytest.mark.parametrize("name", ["thresholded", "abstaining", "least-cost"])
def test_a_stored_model_decides_as_it_did(name):
    folder = Path(__file__).parents[1] / f"samples/deciding-1/{saved_with()}"
    model = load_model((folder / f"{name}.skops").read_bytes())
    stored = json.loads((folder / "predicted.json").read_bytes())[name]
    assert model.predict(pd.read_csv(folder.parent / "new.csv")).tolist() == stored


@pytest.mark.parametrize("aim", [{"require": "recall(no)>=80%"}, {"coverage": 0.8}, {}])
def test_a_search_with_a_threshold_is_no_candidate(aim):
    """Its model would go on flagging "yes", at a threshold that was certified for "no"."""
    with pytest.raises(rb.Refusal, match="sets its own threshold"):
        search(search(require="recall(yes)>=80%"), **aim).fit(*rows())
