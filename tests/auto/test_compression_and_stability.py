import pytest
from sklearn.datasets import load_diabetes, load_wine

from riskbound.auto.presets import TableShape, family_recipes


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
    assert names("compression", 100_000, 3) == ["pick-to-learn"]
    assert names("stability", 1_000, 3) == ["stability-neighbours"]
    assert names("stability", 100_000, 2) == ["stability-svm", "stability-logistic"]
    with pytest.raises(ValueError, match="more than two classes"):
        names("stability", 100_000, 3)
