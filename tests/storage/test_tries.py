"""Replacing a run from the same rows is counted and stated."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import riskbound as rb


def table(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(150, 3)).round(3), columns=[*"abc"])
    return X.assign(y=np.where(X.a + rng.normal(size=150) > 0, "yes", "no"))


def test_the_command_counts_each_other_try_once(cli, tmp_path):
    def select(*flags, seed=0):
        table(seed).to_csv(tmp_path / "t.csv", index=False)
        options = ["--target=y", "--models=linear", "--out", tmp_path / "run", "--overwrite"]
        return cli("select", tmp_path / "t.csv", *options, *flags).out

    assert "tries" not in select() + select()
    assert "confidence (in one of 2 tries on these rows), this" in select("--seed=1")
    assert "one of 3 tries" in select("--drop=a")
    said = select()
    assert "one of 3 tries" in said
    assert "the confidence falls to 85%" in said
    assert "earlier certificate from them" not in said
    assert "one of 3 tries" in cli("verify", tmp_path / "run").out
    assert "one of 3 tries" in (tmp_path / "run" / "report.html").read_text()
    assert "tries" not in select(seed=1)


def test_python_counts_them_too(tmp_path):
    rows = table(0)
    rb.select(rows, "y", models="linear").save(tmp_path / "run")
    for seed in (1, 2):
        search = rb.CertifiedSearch(LogisticRegression(), random_state=seed)
        saved = search.fit(rows[["a", "b"]], rows.y).save(tmp_path / "run", overwrite=True)
    assert len(saved.certificate.earlier_tries) == 2
    assert rb.load(tmp_path / "run").certificate == saved.certificate
