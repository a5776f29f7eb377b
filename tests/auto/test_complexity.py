import numpy as np
import pandas as pd
import pytest

from riskbound import check_requirements
from riskbound.auto.presets import TableShape, family_recipes, find_recipe
from riskbound.methods.complexity.measures import BOUNDS
from riskbound.storage.model_file import dump_model, load_model

GENERATOR = np.random.default_rng(0)
TABLE = pd.DataFrame(GENERATOR.normal(size=(300, 8)), columns=list("abcdefgh"))
TABLE["site"] = GENERATOR.choice(["north", "south", None], size=300)
TARGET = np.where(TABLE["a"] > 0, "ill", "well")
SHAPE = TableShape.of(TABLE, TARGET, is_classification=True)


@pytest.mark.parametrize("recipe", family_recipes("complexity", SHAPE), ids=lambda each: each.name)
def test_every_recipe_certifies_a_model_that_can_be_saved(recipe):
    search = recipe.search(error_score="raise").fit(TABLE, TARGET)
    search.certificate_.verify()
    assert search.certificate_["error"].estimate < 0.25
    loaded = load_model(dump_model(search.best_estimator_))
    assert (loaded.predict(TABLE) == search.predict(TABLE)).all()


def test_a_missed_requirement_is_given_a_size_under_a_tally_of_rules():
    certificate = find_recipe("shell", SHAPE).search().fit(TABLE, TARGET).certificate_
    (verdict,) = check_requirements(certificate, f"error<={certificate['error'].upper * 0.8}").each
    assert "would pass 4 times in 5" in verdict.text


def test_every_bound_can_be_asked_for_by_name():
    assert [find_recipe(bound, SHAPE).method.bound for bound in BOUNDS] == list(BOUNDS)


def test_several_classes_get_trees_and_grids():
    y = np.digitize(TABLE["a"], [-0.5, 0.5])
    default, *_ = family_recipes("complexity", TableShape.of(TABLE, y, is_classification=True))
    assert default.search(error_score="raise").fit(TABLE, y).certificate_["error"].upper < 0.25


@pytest.mark.parametrize("method", ["complexity", "vc-dimension"])
def test_regression_and_a_stated_dimension_are_saved_and_recounted(method, cli, tmp_path):
    data, out = tmp_path / "rows.csv", tmp_path / "run"
    target = TABLE["a"] + GENERATOR.normal(size=300) / 2 if method == "complexity" else TARGET
    TABLE.assign(target=target).to_csv(data, index=False)
    selected = cli("select", data, "--target", "target", "--method", method, "--out", out)
    assert selected.status == 0, selected.err
    assert "no better than always" not in selected.out
    assert "Verified, and recounted" in cli("verify", out, "--data", data).out


def test_a_mistyped_method_gets_the_families_and_the_nearest_variant():
    with pytest.raises(ValueError, match=r"mean 'rademacher'.*hold-out.*privacy, or a") as caught:
        find_recipe("rademaker", SHAPE)
    assert "shell" not in str(caught.value)


def test_from_the_command_line(cli, tmp_path):
    data, out = tmp_path / "rows.csv", tmp_path / "run"
    TABLE.assign(target=TARGET).to_csv(data, index=False)
    selected = cli("select", data, "--target", "target", "--method", "complexity", "--out", out)
    assert selected.status == 0, selected.err
    assert "every stump" in selected.out
    assert cli("verify", out / "certificate.json").status == 0
    assert cli("predict", out, data).out.count("ill") == pytest.approx(sum(TARGET == "ill"), abs=5)
