"""What a run records, and what it must not."""

import json
from datetime import UTC, datetime

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import BaggingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import riskbound as rb
from riskbound.certificate.trail import recorded
from riskbound.methods.method import describe_model
from tests.audit.runs import patients, read

ROWS = patients()


class Remote(DummyClassifier):
    def __init__(self, api_key=None, url=None, weights=None, client=None, strategy="prior"):
        super().__init__(strategy=strategy)
        self.api_key, self.url, self.weights, self.client = api_key, url, weights, client


def test_a_command_records_its_options_and_a_rerun_has_the_same_certificate(cli, saved, tmp_path):
    flags = ["--target=y", "--drop=said", "--drop=level", "--models=linear", "--test-size=45%"]
    flags += ["--missing=-9", "--name=<b>other</b>", "--cache", tmp_path / "cache"]
    before = datetime.now(UTC).replace(microsecond=0)
    assert cli("select", saved / "rows.csv", *flags, "--out", tmp_path / "run").status == 0
    ours, theirs = (each / "certificate.json" for each in (tmp_path / "run", saved / "select"))
    assert ours.read_bytes() == theirs.read_bytes()

    trail = read(tmp_path / "run/run.json")["trail"]
    assert before <= datetime.fromisoformat(trail["date"]) <= datetime.now(UTC)
    assert trail["call"]["data"] == {"table": "rows.csv"}
    wanted = {"target": "y", "drop": ["said", "level"], "test_size": 0.45, "random_state": 0}
    assert trail["call"]["options"].items() >= wanted.items()
    page = (tmp_path / "run/report.html").read_text("utf-8")
    for shown in ("said, level", "missing=-9", "&lt;b&gt;other", "Confusion matrix"):
        assert shown in page
    for name in ("certificate.json", "run.json", "report.html"):
        assert str(tmp_path.parent) not in (tmp_path / "run" / name).read_text("utf-8")


def test_a_new_option_needs_no_new_code_and_rows_are_never_recorded():
    @recorded("truth")
    def later(truth, *, threshold=0.5, proxy=None, **settings):
        return rb.certify(truth, truth)

    call = later(ROWS.y, proxy=list(ROWS.said), per=("a", np.int64(2))).trail["call"]
    assert call["options"] == {"threshold": 0.5, "per": ["a", 2]}
    assert call["data"] == {"truth": "y", "proxy": None}
    assert "/" not in json.dumps(later(ROWS.y, proxy=__file__).trail["call"])
    by_id = {name: dict(enumerate([0, 1] * 9)) for name in ("old", "new")}
    assert rb.compare(by_id).certificate.trail["call"]["data"] == {"scores": None}
    truth = tuple(ROWS.y[:20])
    assert "ill" not in json.dumps(rb.certify(truth, truth).trail["call"])


def test_the_confusion_matrix_is_that_of_the_tested_rows():
    search = rb.CertifiedSearch(LogisticRegression(), independent=True)
    tested = ROWS.iloc[search.fit(ROWS[["a", "b"]], ROWS.y).test_indices_]
    counts = pd.crosstab(tested.y, search.predict(tested[["a", "b"]])).to_numpy().tolist()
    assert search.certificate_.trail["confusion"] == {"classes": ["ill", "well"], "counts": counts}
    assert "confusion" not in rb.certify(ROWS.level, ROWS.a, cap=3).trail


def test_a_private_runs_record_does_not_depend_on_its_rows():
    def trail(seed):
        rows = patients(seed=seed)[["a", "b", "y"]]
        return rb.select(rows, "y", method="privacy", independent=True).certificate.trail

    assert trail(0) == trail(1)


def test_a_holdouts_run_has_its_settings_and_no_counts(cli, tmp_path):
    holdout = rb.ReusableHoldout.create(tmp_path / "test.db", ROWS.y)
    holdout.submit(ROWS.said, name="first")
    assert cli("holdout", "status", holdout.path, "--out", tmp_path / "run").status == 0
    result = rb.verify(tmp_path / "run", ROWS)
    trail = result.certificate.trail
    assert (result.verified, result.recounted, trail["name"]) == (True, False, "first")
    assert trail["call"]["options"]["mechanism"] == "ladder"
    assert "confusion" not in trail


def test_no_secret_or_folder_of_an_estimator_is_recorded():
    hidden = {"api_key": "sk-hush", "url": "https://ann:hush@example.org/v1?key=hush"}
    model = Remote(**hidden, weights="/home/hush/w.bin", client=type("Client", (), {})())
    grid = {"api_key": ["sk-hush1", "sk-hush2"], "weights": ["/home/hush/x.bin"]}
    search = rb.CertifiedSearch(model, grid, independent=True).fit(ROWS[["a"]], ROWS.y)
    written = json.dumps(
        [search.certificate_.to_json(), search.certificate_.trail, search.summary_]
    )
    assert "hush" not in written
    assert "0x" not in written
    assert "url='https://example.org/v1', weights='x.bin'" in search.certificate_.subject


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (SVC(C=10), "SVC(C=10)"),
        (xgboost.XGBClassifier(max_depth=2), "XGBClassifier(max_depth=2)"),
        (
            lightgbm.LGBMRegressor(num_leaves=7, verbose=-1),
            "LGBMRegressor(num_leaves=7, verbose=-1)",
        ),
        (BaggingClassifier(SVC(gamma=2)), "BaggingClassifier(estimator=SVC(gamma=2))"),
        (
            make_pipeline(StandardScaler(), SVC(kernel=np.dot)),
            "a pipeline ending in SVC(kernel=dot)",
        ),
    ],
)
def test_a_subject_gives_the_settings_that_were_changed(model, words):
    assert describe_model(model) == words


def test_a_long_subject_still_tells_models_apart():
    weights = dict.fromkeys(range(200), 1.5)
    ours, theirs = (describe_model(SVC(C=3, class_weight=weights | {199: w})) for w in (1, 2))
    assert ours != theirs
    assert (len(ours) < 450, ours.startswith("SVC(C=3, class_weight={0: 1.5")) == (True, True)


def test_a_search_as_the_model_is_named_by_its_winner():
    search = GridSearchCV(SVC(), {"C": [5]}, cv=2).fit(ROWS[["a"]], ROWS.y)
    assert describe_model(search) == "SVC(C=5), the winner of GridSearchCV"


def test_the_libraries_in_the_model_are_recorded(tmp_path):
    search = rb.CertifiedSearch(xgboost.XGBClassifier(n_estimators=2, n_jobs=1), independent=True)
    given = {"X": ROWS[["a", "b"]], "y": ROWS.y == "ill"}
    search.fit(**given).save(tmp_path / "run")
    result = rb.verify(tmp_path / "run", given)
    assert (f"xgboost {xgboost.__version__}" in str(result), result.recounted) == (True, True)
