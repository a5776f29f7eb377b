"""A search over the user's own pipeline saves as a run."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.svm import SVC

import riskbound as rb

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame({"x": RNG.normal(size=200), "home": RNG.choice(["Own", "RENT"], 200)})
X, y = FRAME[["x"]].to_numpy(), np.where(FRAME.x + (FRAME.home == "Own") > 0.5, "yes", "no")


def halve(X):
    return X / 2


@pytest.mark.parametrize(
    "model",
    [
        LogisticRegression(),
        GradientBoostingClassifier(n_estimators=5),
        MLPClassifier(5, max_iter=20),
        KNeighborsClassifier(algorithm="ball_tree"),
    ],
    ids=lambda model: type(model).__name__,
)
def test_the_commands_verify_it_and_predict_with_it(cli, model, tmp_path):
    encoder = make_column_transformer((OneHotEncoder(), ["home"]), remainder="passthrough")
    search = rb.CertifiedSearch(make_pipeline(encoder, model)).fit(FRAME, y)
    saved = search.save(tmp_path / "run")
    assert saved.certificate.claims == search.certificate_.claims
    assert (
        saved.certificate.provenance["model_sha256"] in (tmp_path / "run/report.html").read_text()
    )
    assert cli("verify", tmp_path / "run").status == 0

    FRAME[["home", "x"]].to_csv(tmp_path / "new.csv", index=False)
    expected = search.predict(FRAME).tolist()
    assert cli("predict", tmp_path / "run", tmp_path / "new.csv").out.split()[1:] == expected
    assert rb.load(tmp_path / "run").predict(FRAME).tolist() == expected


def test_the_users_own_type_is_named_and_must_be_trusted_on_both_sides(cli, tmp_path):
    search = rb.CertifiedSearch(make_pipeline(FunctionTransformer(halve), SVC())).fit(X, y)
    run, name = tmp_path / "run", f"{__name__}.halve"
    with pytest.raises(rb.Refusal, match=rf"trusted=\['{name}'\]"):
        search.save(run)
    assert not run.exists()

    search.save(run, trusted=[halve])
    with pytest.raises(rb.Refusal, match=name):
        rb.load(run)
    assert (rb.load(run, trusted=[halve]).predict(X) == search.predict(X)).all()
    FRAME[["x"]].to_csv(tmp_path / "new.csv", index=False)
    assert f"--trust {name}" in cli("predict", run, tmp_path / "new.csv").err
    assert cli("predict", run, tmp_path / "new.csv", "--trust", name).status == 0


def test_what_could_not_be_loaded_is_not_saved_though_it_is_trusted(tmp_path):
    step = FunctionTransformer(lambda X: X)
    search = rb.CertifiedSearch(make_pipeline(step, SVC())).fit(X, y)
    with pytest.raises(rb.Refusal, match="lambda"):
        search.save(tmp_path / "run", trusted=[step.func])
    assert not (tmp_path / "run").exists()


def test_a_precomputed_kernel_is_refused(tmp_path):
    search = rb.CertifiedSearch(SVC(kernel="precomputed")).fit(X @ X.T, y)
    with pytest.raises(rb.Refusal, match="matrix of features"):
        search.save(tmp_path / "run")


def test_the_leaderboard_names_the_grids_points_under_the_users_own_score(tmp_path):
    search = rb.CertifiedSearch(SVC(), {"C": [1e-9, 1]}, scoring="roc_auc").fit(X, y)
    board = search.save(tmp_path / "run").leaderboard
    assert board.name[0] == f"C={search.best_params_['C']}"
    assert board.score[0] == search.best_score_


def test_a_notebook_shows_the_guarantee_once_there_is_one():
    search = rb.CertifiedSearch(SVC())
    assert "confidence, this" not in search._repr_mimebundle_()["text/html"]
    assert "With 95% confidence, this" in search.fit(X, y)._repr_mimebundle_()["text/html"]
