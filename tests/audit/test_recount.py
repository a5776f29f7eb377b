"""`verify --data` counts again, with the recorded options and the saved model."""

import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import TimeSeriesSplit
from sklearn.neighbors import KNeighborsClassifier

import riskbound as rb
from riskbound.certificate import make_claim
from riskbound.models import GibbsLinearClassifier
from riskbound.storage.model_file import dump_model
from riskbound.storage.model_hash import hash_model
from tests.audit.runs import patients, reseal

ROWS = patients().assign(family=np.arange(160) // 2, day=np.arange(160) // 3)
RECOUNTED = "Verified, and recounted from the data."


@pytest.fixture(autouse=True)
def no_drawing(monkeypatch):
    monkeypatch.setattr("riskbound.report.svg._svg", lambda chart, width: "")


@pytest.mark.parametrize("kind", ["select", "certify"])
def test_the_data_in_any_format_verify_and_other_data_fail(cli, saved, tmp_path, kind):
    rows, file = patients(), tmp_path / "rows.jsonl"
    rows[rows.columns[::-1]].to_json(file, orient="records", lines=True)
    result = cli("verify", saved / kind, "--data", file)
    assert (result.status, result.out.startswith(RECOUNTED)) == (0, True)
    rows.loc[0, "y"] = "ill" if rows.y[0] == "well" else "well"
    assert "their hash differs" in str(rb.verify(saved / kind, rows))
    assert "have 159 rows" in str(rb.verify(saved / kind, rows[1:]))


@pytest.mark.parametrize("kind", ["select", "certify"])
def test_a_forged_count_with_sound_arithmetic_is_found(saved, copied, kind):
    def forge(document):
        claim = document["claims"][0]
        budget = rb.Budget.of(claim["delta"])
        better = make_claim("error", "binomial", {"n_errors": 1}, n=claim["n"], budget=budget)
        claim.update(inputs=better.inputs, estimate=better.estimate, upper=better.upper)

    reseal(run := copied(kind), forge)
    assert rb.verify(run)
    (problem,) = rb.verify(run, saved / "rows.csv").problems
    assert "but the data give error" in problem


def test_the_case_of_a_header_does_not_matter(tmp_path):
    certificate = rb.certify_table(patients(), truth="y", prediction="said", by="site")
    rb.save_certificate(tmp_path / "run", certificate)
    assert rb.verify(tmp_path / "run", patients().rename(columns=str.upper)).recounted


def test_a_forged_confusion_matrix_is_found(saved, copied):
    reseal(run := copied("select"), None, lambda d: d["trail"]["confusion"]["counts"].reverse())
    assert rb.verify(run, patients()).problems == ["The data give another confusion matrix."]


def test_a_forged_plain_figure_is_found(tmp_path):
    certificate = rb.certify_table(ROWS, truth="level", prediction="a", cap=1)
    rb.save_certificate(run := tmp_path / "run", certificate)
    assert rb.verify(run, ROWS)
    reseal(run, lambda document: document["provenance"]["measured"].update(mae=0.01))
    assert rb.verify(run, ROWS).problems == ["The data give other figures beside the claims."]


def test_the_pages_own_command_works_with_the_data_in_the_folder(cli, saved, copied, monkeypatch):
    shutil.copy(saved / "rows.csv", run := copied("certify"))
    monkeypatch.chdir(run)
    assert cli("verify", ".", "--data", "rows.csv").out.startswith(RECOUNTED)
    assert cli("verify", ".").out.startswith("Verified in part: the folder holds other files")
    ROWS[["a", "b"]].to_csv("rows.csv", index=False)
    result = cli("verify", ".", "--data", "rows.csv")
    assert (result.status, "takes no options but the run's own" in result.err) == (2, True)


def test_a_survey_says_that_only_its_best_row_was_recounted(tmp_path):
    rows = ROWS[["a", "level", "family"]]
    rb.survey(rows, target="level", groups="family").run.save(tmp_path / "run")
    result = rb.verify(tmp_path / "run", rows)
    assert (result.recounted, "only the survey's best row" in result.headline) == (True, True)


def test_a_blend_is_recounted_and_its_page_gives_each_weight_once(tmp_path):
    rows = ROWS[["a", "b", "y"]]
    run = rb.select(rows, "y", models="linear,kernel,knn", independent=True).save(tmp_path / "run")
    assert run.certificate.subject.startswith("a blend of")
    assert rb.verify(tmp_path / "run", rows).headline == RECOUNTED
    page = (tmp_path / "run/report.html").read_text("utf-8")
    assert ("<dt>Chosen" in page, 'sentence">weight' in page) == (False, False)


def test_it_is_the_saved_model_that_is_counted(saved, copied):
    model = rb.load(run := copied("select")).model
    for member in model.members:
        member[-1].coef_ *= -1
    (run / "model.skops").write_bytes(dump := dump_model(model))
    reseal(run, lambda document: document["provenance"].update(model_sha256=hash_model(dump)))
    assert rb.verify(run)
    assert not rb.verify(run, saved / "rows.csv")


@pytest.mark.parametrize(
    ("rows", "target", "options"),
    [
        (
            ROWS,
            "y",
            {"groups": "family", "by": "site", "metrics": "error,roc_auc", "pos_label": "ill"},
        ),
        (ROWS, "y", {"time": "day", "two_sided": True, "random_state": 3}),
        (ROWS.sort_values("y"), "y", {"confidence_level": 0.9}),
        (pd.concat([ROWS, ROWS]), "y", {"distinct": True, "method": "cross-validation"}),
        (ROWS, "level", {"metrics": "capped_mae,error_quantile", "quantile": 0.8, "bound": "kl"}),
    ],
    ids=["groups", "time", "sorted", "resampled", "regression"],
)
def test_each_kind_of_selection_is_recounted_with_no_fit(
    tmp_path, monkeypatch, rows, target, options
):
    kept = ["a", "b", "site", target, *filter(None, map(options.get, ["groups", "time"]))]
    run = rb.select(rows[kept], target, models="linear", independent=True, **options)
    run.save(tmp_path / "run")
    monkeypatch.setattr("sklearn.pipeline.Pipeline.fit", None)
    monkeypatch.setattr(rb.HoldOut.__init__, "__defaults__", (0.11,))
    assert rb.verify(tmp_path / "run", rows[kept]).headline == RECOUNTED


def tighten(claim, **changes):
    """Change a claim's record, and give it the bound that follows."""
    claim.update(changes)
    claim["estimate"], claim["lower"], claim["upper"] = rb.Claim(**claim).recompute()


@pytest.mark.parametrize(
    ("method", "target"),
    [
        ("compression", "y"),
        ("stability", "level"),
        ("pac-bayes-gibbs", "y"),
        ("private-stump", "y"),
        ("privacy", "level"),
    ],
)
def test_every_family_is_recounted(tmp_path, method, target):
    rows, run = ROWS[["a", "b", target]].sort_values(target), tmp_path / "run"
    models = "linear" if method == "privacy" else None
    rb.select(rows, target, method=method, models=models, independent=True).save(run)
    result = rb.verify(run, rows)
    assert (bool(result), result.recounted) == (True, True)
    assert ("has no hash" in result.headline) == method.startswith("priva")
    assert not rb.verify(run, rows.assign(a=-rows.a, b=-rows.b)).verified
    reseal(run, lambda document: tighten(document["claims"][0], n=document["claims"][0]["n"] + 1))
    assert rb.verify(run)
    assert "but the data give" in rb.verify(run, rows).problems[0]


def test_a_tighter_theorem_cannot_stand_in_for_the_right_one(tmp_path):
    rows, run = ROWS[["a", "b", "y"]], tmp_path / "run"
    rb.select(rows, "y", method="private-stump", independent=True).save(run)

    def forge(document):
        (claim,) = document["claims"]
        tighten(claim, theorem="binomial", inputs={"n_errors": claim["inputs"]["n_errors"]})

    reseal(run, forge)
    assert rb.verify(run)
    assert not rb.verify(run, rows).verified


def test_ones_own_search_is_recounted_from_its_winner_or_its_grid(cli, tmp_path):
    X, file = ROWS[["a", "b"]], tmp_path / "rows.csv"
    ROWS.to_csv(file, index=False)
    search = {"estimator": KNeighborsClassifier(), "param_grid": {"n_neighbors": [1, 3]}}
    for method in (rb.Compression(max_rounds=4, head_start=True), rb.Stability()):
        fitted = rb.CertifiedSearch(**search, method=method, independent=True).fit(X, ROWS.y)
        fitted.save(tmp_path / method.name)
    assert rb.verify(tmp_path / "compression", file).headline == RECOUNTED
    result = cli("verify", tmp_path / "stability", "--data", file)
    assert (result.status, result.out.startswith("NOT recounted")) == (2, True)
    assert not rb.verify(tmp_path / "stability", file)
    assert rb.verify(tmp_path / "stability", {"X": X, "y": ROWS.y} | search).headline == RECOUNTED


def test_a_random_list_of_candidates_is_drawn_again_at_its_recorded_length(tmp_path):
    rows = {"X": ROWS[["a", "b"]], "y": ROWS.y}
    search = {"estimator": KNeighborsClassifier(), "param_grid": {"n_neighbors": [1, 3, 5]}}
    fitted = rb.CertifiedSearch(**search, n_iter=2, method=rb.Stability(), independent=True)
    fitted.fit(**rows).save(tmp_path / "run")
    assert rb.verify(tmp_path / "run", rows | search).headline == RECOUNTED


@pytest.mark.parametrize("method", [rb.HoldOut(), rb.CrossValidation(), rb.Privacy()], ids=repr)
def test_random_predictions_that_come_out_otherwise_are_no_fault(tmp_path, monkeypatch, method):
    rows = {"X": ROWS[["a", "b"]], "y": ROWS.y}
    search = rb.CertifiedSearch(GibbsLinearClassifier(), method=method, independent=True)
    search.fit(**rows).save(tmp_path / "run")
    monkeypatch.setattr(GibbsLinearClassifier, "decision_function", lambda _, X: 99 * -X.a.values)
    result = rb.verify(tmp_path / "run", rows)
    assert (result.verified, bool(result), "at random" in str(result)) == (True, False, True)


def test_fits_that_another_version_makes_otherwise_are_no_recount(tmp_path):
    rows, run = ROWS[["a", "b", "y"]], tmp_path / "run"
    rb.select(rows, "y", method="stability", independent=True).save(run)

    def forge(document):
        tighten(document["claims"][0], n=document["claims"][0]["n"] - 1)
        document["provenance"]["versions"]["riskbound"] = "0.0.1"

    reseal(run, forge)
    result = rb.verify(run, rows)
    assert (result.verified, bool(result), "riskbound 0.0.1" in str(result)) == (True, False, True)


def test_a_repeated_fit_must_give_the_saved_model(tmp_path):
    rows, run = ROWS[["a", "b", "y"]], tmp_path / "run"
    rb.select(rows, "y", method="complexity", independent=True).save(run)
    assert rb.verify(run, rows).headline == RECOUNTED
    model = rb.load(run).model
    model[-1].classes_ = model[-1].classes_[::-1].copy()
    (run / "model.skops").write_bytes(dump := dump_model(model))
    reseal(run, lambda document: document["provenance"].update(model_sha256=hash_model(dump)))
    assert rb.verify(run, rows).problems == ["The saved model is not the one that these rows give."]


def test_a_search_is_recounted_from_its_arguments_or_from_a_file(cli, tmp_path):
    X, run = ROWS[["a", "b"]], tmp_path / "run"
    search = rb.CertifiedSearch(LogisticRegression(), {"max_iter": [50, 99]}, independent=True)
    search.fit(X, ROWS.y, groups=ROWS.family, by=ROWS.site).save(run)
    given = {"X": X, "y": ROWS.y, "groups": ROWS.family, "by": ROWS.site}
    assert rb.verify(run, given).headline == RECOUNTED
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    assert cli("verify", run, "--data", tmp_path / "rows.csv").out.startswith(RECOUNTED)

    search.set_params(cv=TimeSeriesSplit(gap=2)).fit(X.to_numpy(), ROWS.y).save(tmp_path / "bare")
    assert rb.verify(tmp_path / "bare", {"X": X.to_numpy(), "y": ROWS.y}).headline == RECOUNTED
    assert cli("verify", tmp_path / "bare", "--data", tmp_path / "rows.csv").status == 2


def test_named_groups_booleans_and_weights_are_recounted(tmp_path):
    rows = ROWS.assign(
        ill=ROWS.y == "ill", hull=ROWS.site == "Hull", who=[*"qwertyuiopasdfghjklz"] * 8
    )
    given = {"X": rows[["a", "b"]], "y": rows.ill, "groups": rows.who, "by": rows.hull}
    given["sample_weight"] = 1 + rows.hull
    search = rb.CertifiedSearch(LogisticRegression(), metrics="error", independent=True)
    search.fit(**given).save(run := tmp_path / "run")
    rows.to_csv(tmp_path / "rows.csv", index=False)
    for data in (given, tmp_path / "rows.csv"):
        assert rb.verify(run, data).headline == RECOUNTED


def test_a_loss_of_ones_own_must_be_given_again(tmp_path):
    loss = rb.Loss(lambda truth, said: truth != said, (0, 1), "slips")
    rb.save_certificate(tmp_path / "run", rb.certify(ROWS.y, ROWS.said, metrics=loss))
    given = {"y_true": ROWS.y, "y_pred": ROWS.said}
    assert "could only describe its 'metrics'" in str(rb.verify(tmp_path / "run", given))
    assert rb.verify(tmp_path / "run", given | {"metrics": loss}).recounted


def test_a_comparison_of_several_files(cli, tmp_path):
    files = [tmp_path / f"{name}.csv" for name in ("old", "new")]
    for file, right in zip(files, (ROWS.b > 0, ROWS.y == ROWS.said), strict=True):
        pd.DataFrame({"item": ROWS.index, "score": right * 1}).to_csv(file, index=False, sep=";")
    options = ["--item=item", "--score=score", "--separator=;", "--confidence=90%"]
    assert cli("compare", *files, *options, "--out", tmp_path / "run").status == 0
    flags = [f"--data={file}" for file in files]
    assert cli("verify", tmp_path / "run", *flags).out.startswith(RECOUNTED)
    assert "--data old.csv --data new.csv" in (tmp_path / "run/report.html").read_text("utf-8")
    files[0].write_text(files[0].read_text().replace(";0", ";1", 1))
    assert cli("verify", tmp_path / "run", *flags).status == 1


def test_a_run_cannot_name_another_function(saved, copied):
    reseal(run := copied("certify"), None, lambda d: d["trail"]["call"].update(function="select"))
    assert rb.verify(run, saved / "rows.csv").recounted is False


@pytest.mark.parametrize("kind", ["select", "certify"])
def test_a_recount_compares_the_scope(saved, copied, kind):
    reseal(run := copied(kind), lambda document: document.update(scope="on any row, anywhere"))
    assert rb.verify(run)
    (problem,) = rb.verify(run, saved / "rows.csv").problems
    assert "'on any row, anywhere', but the data give 'on new rows'" in problem


def test_a_scope_may_not_drop_the_rows_that_were_left_out(tmp_path):
    rows = ROWS[["a", "b"]].assign(y=ROWS.y.where(ROWS.index % 3 > 0))
    rb.select(rows, "y", models="linear", effort="quick").save(run := tmp_path / "run")
    assert rb.verify(run, rows)
    reseal(run, lambda document: document.update(scope="on new rows"))
    assert "and leaves out" in rb.verify(run, rows).problems[0]
