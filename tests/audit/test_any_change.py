"""Any one change to what was saved fails verification or means nothing, and never crashes."""

import json
import re
import shutil
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import riskbound as rb
from tests.audit.runs import patients, read, reseal

KINDS = ["select", "certify", "compare"]
RELEASED = Path(__file__).parents[1] / "samples/runs-18f74e3/no-model"
GONE = object()
VALUES = st.one_of(
    st.sampled_from([GONE, None, True, 0, 1, 2, -1, 0.5, float("nan"), "", "recall", [], {}, [[]]]),
    st.integers(-5, 500),
    st.floats(),
    st.text(max_size=5),
)


def places(node, path=()):
    """Yield the path of every field, at any depth."""
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    for key in keys:
        yield (*path, key)
        yield from places(node[key], (*path, key))


def change(document, path, value):
    for key in path[:-1]:
        document = document[key]
    if value is GONE:
        del document[path[-1]]
    else:
        document[path[-1]] = value


def outcome(folder):
    """Return all that a reader is told; None if the run is rejected."""
    try:
        result = rb.verify(folder)
    except rb.Refusal:
        return None
    told = str(result), result.to_json()
    return told if result.verified else None


@pytest.fixture(scope="module")
def work(saved, tmp_path_factory):
    """Give a function that returns a fresh copy of a run, and what is said of the original."""
    root, told = tmp_path_factory.mktemp("work"), {kind: outcome(saved / kind) for kind in KINDS}
    assert all(told.values())
    return lambda kind: (shutil.copytree(saved / kind, root / kind, dirs_exist_ok=True), told[kind])


@pytest.mark.parametrize("name", ["certificate.json", "run.json"])
@pytest.mark.parametrize("kind", KINDS)
def test_every_field_is_covered(work, kind, name):
    folder, _ = work(kind)
    original = read(folder / name)
    for path in places(original):
        for value in (GONE, "other"):
            change(document := deepcopy(original), path, value)
            (folder / name).write_text(json.dumps(document))
            assert outcome(folder) is None, path


@settings(max_examples=60)
@given(st.sampled_from(KINDS), st.sampled_from(["certificate.json", "run.json"]), VALUES, st.data())
def test_one_field_given_any_value(work, kind, name, value, data):
    folder, told = work(kind)
    document = read(folder / name)
    change(document, data.draw(st.sampled_from([*places(document)])), value)
    is_same = document == read(folder / name)
    (folder / name).write_text(json.dumps(document))
    assert outcome(folder) in ([told, None] if is_same else [None])


@settings(max_examples=40)
@given(st.sampled_from(KINDS), st.booleans(), VALUES, st.data())
def test_a_field_changed_under_fresh_checksums_is_no_crash(work, kind, in_run, value, data):
    def edit(document):
        paths = [*places(document)]
        change(document, data.draw(st.sampled_from(paths)), value)

    folder, told = work(kind)
    reseal(folder, *([None, edit] if in_run else [edit]), page=False)
    assert outcome(folder) in (None, told)  # the page still has the old ones


@settings(max_examples=40)
@given(st.sampled_from(["certify", "compare"]), VALUES, st.data())
def test_a_field_of_a_released_run_is_no_crash(tmp_path_factory, kind, value, data):
    folder = shutil.copytree(RELEASED / kind, tmp_path_factory.mktemp("released") / kind)
    before, document = rb.verify(folder).certificate, read(folder / "certificate.json")
    change(document, data.draw(st.sampled_from([*places(document)])), value)
    (folder / "certificate.json").write_text(json.dumps(document))
    if outcome(folder):  # its words have no checksum, but no bound may have got better
        for new in rb.verify(folder).certificate.claims:
            assert any(new.lower <= old.lower and new.upper >= old.upper for old in before.claims)


@settings(max_examples=40)
@given(st.sampled_from(KINDS), st.binary(max_size=3), st.data())
def test_one_field_of_the_page(work, kind, new, data):
    folder, told = work(kind)
    page = (folder / "report.html").read_bytes()
    fields = [each.span(1) for each in re.finditer(rb'[>"]([^<>"]+)[<"]', page)]
    start, end = data.draw(st.sampled_from(fields))
    (folder / "report.html").write_bytes(edited := page[:start] + new + page[end:])
    assert outcome(folder) == (told if edited.replace(b"\r\n", b"\n") == page else None)


@settings(max_examples=30)
@given(st.integers(1, 255), st.data())
def test_one_byte_of_the_model(saved, work, flip, data):
    folder, told = work("select")
    dump = bytearray((folder / "model.skops").read_bytes())
    dump[data.draw(st.sampled_from(range(len(dump))))] ^= flip
    (folder / "model.skops").write_bytes(dump)
    if (now := outcome(folder)) is None:
        with pytest.raises(rb.Refusal):
            rb.load(folder)
    else:  # such as a date in the archive
        assert now == told
        ours, theirs = (
            rb.load(each).predict_proba(patients()) for each in (folder, saved / "select")
        )
        np.testing.assert_array_equal(ours, theirs)


LABELS = np.random.default_rng(0).integers(1, 4, 400)


@pytest.fixture(scope="module")
def ledger(tmp_path_factory):
    """Give a ledger's bytes, where its labels are, and a function that asks a copy of it."""
    path = tmp_path_factory.mktemp("ledger") / "test.db"
    rb.ReusableHoldout.create(path, LABELS).submit([1] * 400)
    content = path.read_bytes()

    def ask(changed):
        path.write_bytes(changed)
        holdout = rb.ReusableHoldout.open(path)
        return holdout.submit(LABELS).certificate, holdout.status().certificate

    return content, content.index((LABELS - 1).astype("<u4").tobytes()), ask


@given(st.integers(0, 1599), st.integers(1, 255))
def test_one_byte_of_a_ledgers_labels(ledger, at, flip):
    content, start, ask = ledger
    changed = bytearray(content)
    changed[start + at] ^= flip
    with pytest.raises(rb.Refusal, match="damaged"):
        ask(changed)


def test_a_ledger_with_512_bytes_of_its_labels_zeroed(ledger):
    content, start, ask = ledger
    with pytest.raises(rb.Refusal, match="damaged"):
        ask(content[: start + 100] + bytes(512) + content[start + 612 :])


def test_a_refused_ledger_is_not_left_locked(ledger, monkeypatch):
    monkeypatch.setattr("riskbound.reusable.ledger.SECONDS_TO_WAIT", 0.1)
    content, _, ask = ledger
    with pytest.raises(rb.Refusal, match="damaged") as kept:  # as a notebook keeps its traceback
        ask(content.replace(b"checksum", b"checksun"))
    assert ask(content)
    assert kept.value.__traceback__


@settings(max_examples=80)
@given(st.integers(1, 255), st.data())
def test_any_other_byte_of_a_ledger(ledger, flip, data):
    content, start, ask = ledger
    used = [at for at, byte in enumerate(content) if byte and not start <= at < start + 1600]
    changed = bytearray(content)
    changed[data.draw(st.sampled_from(used))] ^= flip
    try:
        answers = ask(changed)
    except (rb.Refusal, OSError) as error:
        assert not isinstance(error, TimeoutError)  # noqa: PT017
        return
    assert answers == ask(content)
