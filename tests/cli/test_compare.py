import numpy as np
import pandas as pd
import pytest

from riskbound import Certificate, compare

# A alone is right on 10 items, and B alone on none.
WIDE = pd.DataFrame({"id": np.arange(200), "A": np.arange(200) < 160, "B": np.arange(200) < 150})
WIDE = WIDE.astype(int)
LONG = WIDE.melt("id", var_name="model", value_name="score")
EXPECTED = compare(WIDE[["A", "B"]]).certificate.claims


@pytest.fixture
def run(cli, tmp_path):
    def compare_tables(tables, *options):
        for name, table in tables.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            table.to_csv(tmp_path / name, index=False)
        return cli("compare", *(tmp_path / name for name in tables), *options)

    return compare_tables


def one(model):
    return LONG[LONG.model == model].drop(columns="model")


@pytest.mark.parametrize(
    ("tables", "options"),
    [
        ({"wide.csv": WIDE}, ()),
        ({"wide.csv": WIDE.rename(columns={"id": ""}).assign(topic="sums")}, ()),
        ({"wide.csv": WIDE.assign(C=0.5)}, ("--score", "A", "--score", "B")),
        ({"long.csv": LONG}, ()),
        (
            {"long.csv": LONG.set_axis(["q", "system", "ok"], axis=1)},
            ("--model", "system", "--item", "q", "--score", "ok"),
        ),
        ({"long.csv": LONG.assign(model=LONG.model.mask(LONG.index == 3, " a"))}, ()),
        ({"1.csv": LONG[:200], "2.csv": LONG[200:]}, ()),
        ({"A.csv": one("A"), "B.csv": one("B").sample(frac=1, random_state=0).astype(float)}, ()),
        ({"A/scores.csv": one("A"), "B/scores.csv": one("B")}, ()),
        ({"long.csv": pd.concat([LONG] * 10)}, ("--group", "id")),
    ],
)
def test_every_layout_gives_the_same_comparison(run, tables, options):
    result = run(tables, *options, "--json")
    assert result.status == 0, result.err
    assert Certificate.from_json(result.out).claims == EXPECTED


def test_the_verdict_is_printed_and_saved(run, cli, tmp_path):
    result = run({"long.csv": LONG}, "--out", tmp_path / "run")
    assert result.out.splitlines()[:4] == [
        "With 95% confidence, A is better than B.",
        "  Model  Mean score  Rank",
        "  A           0.800  1     best",
        "  B           0.750  2",
    ]
    assert cli("verify", tmp_path / "run").status == 0
    assert "B is better than A" in run({"long.csv": LONG}, "--lower-is-better").out


def test_groups_are_counted_and_must_be_declared(run):
    table = {"long.csv": LONG.assign(patient=LONG.id // 5)}
    assert "Pass --group patient" in run(table).err
    assert "n = 40 groups" in run(table, "--group", "patient").out


@pytest.mark.parametrize(
    ("tables", "options", "message"),
    [
        ({"l.csv": LONG.drop([203, 204])}, (), "model 'B' lacks 2 items ('3', '4')"),
        ({"l.csv": pd.concat([LONG, LONG[:1]])}, (), "1 item more than once: '0'"),
        ({"w.csv": pd.concat([WIDE, WIDE[:1]])}, (), "--group id"),
        ({"w.csv": WIDE.assign(B=WIDE.B.mask(WIDE.id == 4))}, (), "missing in 1 row: line 6"),
        ({"w.csv": WIDE.assign(C=np.nan)}, (), "'C' is missing in 200 rows"),
        ({"w.csv": WIDE.assign(B=WIDE.B * 7)}, (), "--range LOW HIGH"),
        ({"w.csv": WIDE.assign(B=WIDE.B * 7)}, ("--range", 0, 5), "outside the range 0 to 5"),
        ({"w.csv": one("A")}, (), "give --model, --item and --score"),
        ({"l.csv": LONG[:200]}, (), "two or more models"),
        ({"l.csv": LONG.drop(columns="id")}, (), "Name its column with --item"),
        ({"1.csv": LONG, "2.csv": LONG[:200]}, (), "in an earlier file"),
        ({"l.csv": LONG.assign(g=LONG.index // 7)}, ("--group", "g"), "a different group"),
    ],
)
def test_bad_input_gets_one_message(run, tables, options, message):
    result = run(tables, *options)
    assert (result.status, result.out) == (2, "")
    assert message in result.err
