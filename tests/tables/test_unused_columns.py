"""A column that a job does not use is not held, and still shows whatever it would have shown."""

from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from sklearn.tree import DecisionTreeClassifier

import riskbound as rb
from riskbound._base.refusal import Refusal
from riskbound.tables import ReadOptions, read_table
from riskbound.tables.datasets.needs import CheckedNeeds, ModelNeeds
from riskbound.tables.files import decoding, delimited, dialect, parquet, read
from riskbound.tables.files.texts import Texts
from riskbound.tables.files.unread import Unread, as_held

N_ROWS, USED = 600, ["y", "said"]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(decoding, "_BLOCK", 8000)
    monkeypatch.setattr(dialect, "_BLOCK", 8000)
    monkeypatch.setattr(dialect, "_BLOCK_PER_COLUMN", 1)
    monkeypatch.setattr(delimited, "_SAMPLE_CHARACTERS", 1000)
    monkeypatch.setattr(parquet, "_FEWEST_ROWS", 1)


@pytest.fixture
def calls(monkeypatch):
    """Return a function that starts a list of the arguments of each call to another."""

    def watch(owner, name):
        seen, real = [], getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given: seen.append(given) or real(*given))
        return seen

    return watch


def results(items=range(N_ROWS)):
    rng, items = np.random.default_rng(0), np.asarray(items)
    y = rng.integers(2, size=N_ROWS)
    notes = [f"{rng.bytes(4).hex()} is what was said, with some more words" for _ in y]
    frame = {"note": notes, "y": y, "said": y ^ (rng.random(N_ROWS) < 0.3)}
    frame = pd.DataFrame(frame).iloc[items].reset_index(drop=True)
    return frame.assign(size=rng.normal(size=len(items)).round(6))


def saved(frame, folder, kind="csv"):
    path = folder / f"results.{kind}"
    if kind == "csv":
        frame.to_csv(path, index=False)
    else:
        pyarrow.parquet.write_table(pa.Table.from_pandas(frame), path, row_group_size=200)
    return path


def certified(source, **options):
    return rb.certify_table(source, truth="y", prediction="said", **options)


def outcome(work):
    try:
        return work()
    except Refusal as refusal:
        return str(refusal)


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_unused_columns_change_no_claim_and_the_file_is_read_once(tmp_path, kind, calls):
    alone = certified(saved(results()[USED], tmp_path, kind))
    decoded, parsed = calls(parquet._File, "columns"), calls(read, "_read_text")
    beside = certified(saved(results(), tmp_path, kind))
    assert (beside.claims, beside.notes) == (alone.claims, alone.notes)
    assert len(parsed) == (kind == "csv")
    assert [fields for _, fields in decoded] == ([] if kind == "csv" else [USED, ["size"]])


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_check_keeps_no_unused_column(tmp_path, kind):
    table = read.read_needed(saved(results(), tmp_path, kind), ReadOptions(), CheckedNeeds(USED))
    certified(table)
    held = {name: as_held(table.cells, name) for name in table.columns}
    assert [name for name in held if isinstance(held[name], Unread)] == ["note", "size"]
    assert len(held["note"].digests) == N_ROWS


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_predictions_convert_only_the_models_columns(tmp_path, kind, calls):
    frame = results()
    run = rb.CertifiedSearch(DecisionTreeClassifier(max_depth=1), {}, independent=True).fit(
        frame[["said", "size"]], frame.y
    )
    run.save(tmp_path / "run")
    run, path = rb.load(tmp_path / "run"), saved(frame, tmp_path, kind)
    decoded, parsed = calls(parquet._File, "columns"), calls(dialect.Dialect, "_parse")
    assert np.array_equal(run.predict(path), run.predict(frame))
    if kind == "csv":  # but for the first rows and the last, which show the layout
        assert [each[3:] for each in parsed[-3:]] == [([2, 3],), ([2, 3],), ()]
    else:
        assert [fields for _, fields in decoded] == [["said", "size"]]


@pytest.mark.parametrize("kind", ["csv", "parquet"])
@pytest.mark.parametrize("as_key", [lambda note: note, lambda note: int(note[:8], 16)])
def test_items_that_repeat_only_late_and_in_an_unused_column(tmp_path, kind, as_key):
    frame = results([*range(300), *np.random.default_rng(1).permutation(300)])
    path = saved(frame.assign(note=frame.note.map(as_key)), tmp_path, kind)
    with pytest.raises(Refusal, match="'note' has 300 values in 600 places"):
        certified(path)
    assumed = certified(path, independent=True).assumptions
    assert any("'note'" in str(each) for each in assumed)


@pytest.mark.parametrize(("n_twice", "n_reads"), [(0, 1), (49, 1), (51, 2)])
def test_prompts_may_repeat_as_seldom_as_in_a_frame(tmp_path, calls, n_twice, n_reads):
    frame = results([*range(500), *range(n_twice)]).rename(columns={"note": "prompt"})
    parsed = calls(read, "_read_text")
    for source in frame, saved(frame, tmp_path):
        assert ("items seem to repeat" in str(outcome(partial(certified, source)))) == (
            n_twice > 50
        )
    assert len(parsed) == n_reads


def test_ids_that_follow_free_text_are_found_among_the_rows_that_are_kept(tmp_path):
    frame = results().assign(part=["a"] * 400 + ["b"] * 200)
    frame.loc[400:, "note"] = [f"p{at % 90:03}" for at in range(200)]
    with pytest.raises(Refusal, match="'note' looks like an id"):
        certified(saved(frame, tmp_path), where={"part": "b"})


@pytest.mark.parametrize("needs", [CheckedNeeds(USED), ModelNeeds(USED)], ids=type)
@pytest.mark.parametrize(
    ("at", "line", "shown"),
    [
        (601, "Total,1,1,", "a row of totals"),
        (601, "Source: a survey,,,", "a remark"),
        (0, "A title", "above the table"),
        (400, "note,y,said,size", "the header again"),
        (400, ",,,", "1 empty row"),
        (400, ";;,,,", "1 empty row"),
        (400, "# a remark", "a remark"),
        (400, "only a note,,,", "only a note"),
        (400, '"two\nlines",1,1,2', "603"),
        (400, "a,1,1", "line 401 has 3 cells"),
        (400, "a,1,1,2,3", "line 401 has 5 cells"),
        (400, '"a,1,1,2', "line 401: a cell opens"),
    ],
)
def test_a_table_is_the_same_whatever_the_job_needs(tmp_path, needs, at, line, shown):
    lines = (path := saved(results(), tmp_path)).read_text().splitlines()
    path.write_text("\n".join([*lines[:at], line, *lines[at:]]))

    def whole(table):
        return table.notes, table.lines.tolist(), {n: c.tolist() for n, c in table.cells.items()}

    expected = outcome(lambda: whole(read_table(path)))
    assert shown in str(expected)
    assert outcome(lambda: whole(read.read_needed(path, ReadOptions(), needs))) == expected


def test_a_log_is_told_from_copies_by_its_unused_text(tmp_path):
    certificate, frame = rb.certify([0, 1] * 50, [0, 1, 1, 1] * 25), results()[["note", *USED]]

    def watch(rows):
        return rb.monitor_table(certificate, saved(rows, tmp_path), truth="y", prediction="said")

    assert watch(frame).alarm_at is None
    with pytest.raises(Refusal, match="line 602 repeats line 12"):
        watch(pd.concat([frame, frame[10:30]]))


@pytest.mark.parametrize("kind", ["csv", "parquet"])
@pytest.mark.parametrize("needs", [CheckedNeeds(USED), ModelNeeds(USED)], ids=type)
@pytest.mark.parametrize("later", [results(range(1, 600)), results([*range(1, 600)] * 2), None])
def test_a_file_that_changed_is_not_read_again(tmp_path, kind, needs, later):
    table = read.read_needed(path := saved(results(), tmp_path, kind), ReadOptions(), needs)
    path.unlink() if later is None else saved(later, tmp_path, kind)
    with pytest.raises(Refusal, match="changed while it was being read"):
        table.ids("note")


def test_a_log_may_grow_while_it_is_read(tmp_path):
    table = read.read_needed(path := saved(results(), tmp_path), ReadOptions(), CheckedNeeds(USED))
    with path.open("a") as file:
        file.write("later,1,1,2\n")
    assert table.ids("note").tolist() == results().note.tolist()


def test_a_fingerprint_does_not_depend_on_other_cells():
    cells = ["", "a", "é", "1234567", "12345678", "123456789", "a long text " * 9, "b"]
    alone = [Texts.of([cell]).fingerprints()[0] for cell in cells]
    assert Texts.of(cells).fingerprints().tolist() == alone
    assert len({*alone}) == len(cells)
