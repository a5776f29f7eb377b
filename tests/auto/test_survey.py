import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification, make_regression

import riskbound as rb
from riskbound.auto import survey as surveying
from riskbound.auto.presets import FAMILIES, family_recipes

X, y = make_classification(150, 4, class_sep=3, n_clusters_per_class=1, random_state=0)


def test_the_command_runs_six_families_on_one_budget_and_saves_the_best(cli, tmp_path):
    file, run = tmp_path / "table.csv", tmp_path / "run"
    pd.DataFrame(X, columns=list("abcd")).assign(label=y).to_csv(file, index=False)
    result = json.loads(cli("survey", file, "--target", "label", "--out", run, "--json").out)
    assert [row["family"] for row in result["survey"]] == list(FAMILIES)
    (claim,) = result["certificate"]["claims"]
    assert claim["upper"] == min(row["bound"] for row in result["survey"]) < 0.2
    assert (result["survey"][0]["n_learned"], result["survey"][1]["measured"]) == (105, None)
    assert claim["delta"] <= 0.05 / 6
    assert result["certificate"]["confidence_level"] == 0.95
    assert cli("verify", run).status == cli("predict", run, file).status == 0


def test_a_family_that_fails_says_why_and_forfeits_its_share(monkeypatch):
    def only_two(family, shape):
        if family not in ("complexity", "stability"):
            raise ValueError("Out of order.")
        return family_recipes(family, shape)

    monkeypatch.setattr(surveying, "family_recipes", only_two)
    result = rb.survey(X, y)
    assert (result["privacy"].bound, result["privacy"].reason) == (None, "Out of order.")
    assert result["stability"].claim.delta == pytest.approx(0.05 / 6 / 1.1)  # two candidates
    assert "privacy: Does not apply. Out of order." in str(result)
    assert result.best.family == "complexity"
    assert result.table[1]["beats_constant"]


def test_regression_has_one_cap_for_all_families():
    result = rb.survey(*make_regression(80, 2, noise=5, random_state=0))
    assert len({row.claim.of for row in result.rows if row.claim}) == 1
    assert sum(row.claim is not None for row in result.rows) == 6
    assert result.best.certificate.provenance["n_rows"] == 72  # the cap's rows certify nothing


def test_the_private_row_says_that_the_survey_is_not_private(monkeypatch):
    monkeypatch.setattr(surveying, "FAMILIES", ("stability", "privacy"))
    rows = rb.survey(X, y).rows
    assert ["without privacy" in str(row.certificate) for row in rows] == [False, True]


def test_with_groups_only_resampling_applies():
    result = rb.survey(X, y, groups=np.arange(150) // 3)
    assert [row.family for row in result.rows if row.claim] == ["resampling"]
    assert result.best.claim.n == 15
