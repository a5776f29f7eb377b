import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes, load_wine

import riskbound as rb
from riskbound.auto.presets import TableShape, family_recipes, find_recipe
from tests.methods.leaks import assert_no_leak


def names(family, n_rows, n_classes):
    shape = TableShape(n_rows=n_rows, n_columns=5, n_classes=n_classes)
    return [recipe.name for recipe in family_recipes(family, shape)]


@pytest.mark.parametrize(
    ("name", "n_classes"),
    [(name, n) for n in (2, 0) for f in ("compression", "stability") for name in names(f, 178, n)],
)
def test_each_recipe_is_saved_verified_and_used(name, n_classes, cli, tmp_path):
    table = (load_wine if n_classes else load_diabetes)(as_frame=True).frame[:130]
    table.to_csv(data := tmp_path / "table.csv", index=False)
    run = tmp_path / "run"
    for command in (
        ("select", data, "--target", "target", "--method", name, "--out", run),
        ("verify", run / "certificate.json"),
        ("predict", run, data),
    ):
        result = cli(*command)
        assert result.status == 0, result.err
    assert len(result.out.splitlines()) == 131


def test_slow_models_give_way_on_large_tables():
    assert names("compression", 100_000, 3) == ["compression", "pick-to-learn"]
    assert names("stability", 1_000, 3) == ["stability", "stability-neighbours"]
    assert names("stability", 100_000, 2) == ["stability", "stability-svm", "stability-logistic"]
    with pytest.raises(ValueError, match="more than two classes"):
        names("stability", 100_000, 3)


TUMOURS = load_breast_cancer(as_frame=True).frame


def test_the_default_compression_learns_from_picked_rows_alone():
    X, y = TUMOURS.drop(columns="target"), TUMOURS["target"]
    search = find_recipe("compression", TableShape.of(X, y, is_classification=True)).search()
    assert 0 < search.fit(X, y).n_picked_ == len(search.fitted_indices_) < 50
    assert search.certificate_["error"].upper < 0.15


@pytest.mark.parametrize(
    ("method", "options", "n_candidates"),
    [
        ("stability", {}, 2),
        ("stability", {"two_sided": True}, 1),
        ("stability", {"metrics": "brier"}, 1),
        ("compression", {"metrics": "brier"}, 1),
    ],
)
def test_candidates_that_cannot_answer_sit_out_here_and_in_a_recount(
    method, options, n_candidates, tmp_path
):
    run = rb.select(TUMOURS[::3], target="target", method=method, progress=False, **options)
    assert len(run.leaderboard) == n_candidates
    run.save(tmp_path / "run")
    assert rb.verify(tmp_path / "run", data=TUMOURS[::3]).recounted


def test_a_column_is_called_constant_only_of_the_rows_that_were_looked_at():
    table = TUMOURS.iloc[::3, -3:].assign(rare=[0] * 189 + [1])
    run = rb.select(table, target="target", method="stability", progress=False)
    assert run.summary["left_out"] == {"rare": "constant, judging by the 30 set-aside rows"}


def test_the_stable_linear_model_chooses_its_columns_without_a_leak():
    recipe = find_recipe("stability", TableShape(n_rows=120, n_columns=400, n_classes=2))
    (name,) = recipe.long_shots
    assert_no_leak(recipe.candidates[name], recipe.method)
