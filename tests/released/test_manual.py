"""What the manual of commit 18f74e3 showed still works, whatever today's manual says."""

import json
import pkgutil

import pytest

from tests.manual import PAGES, ROOT, examples, read, run_examples

MANUAL = ROOT / "tests/samples/manual-18f74e3"
RELEASED_PAGES = sorted(MANUAL.glob("*.txt"))
NAMES = json.loads(read(MANUAL / "names.json"))
FLAGS = json.loads(read(MANUAL / "flags.json"))


def test_every_released_block_is_stored():
    assert len(RELEASED_PAGES) == 22
    assert sum(len(examples(page)) for page in RELEASED_PAGES) == 68


@pytest.mark.parametrize("page", RELEASED_PAGES, ids=lambda page: page.stem)
def test_released_examples_are_unchanged_or_still_run(page, cli, tmp_path, monkeypatch):
    """test_docs.py runs today's pages, so one with the very same blocks is not run twice."""
    if examples(page) not in map(examples, PAGES):
        run_examples(page, cli, tmp_path, monkeypatch)


def exists(name):
    try:
        pkgutil.resolve_name(name)
    except (ImportError, AttributeError):
        return False
    return True


def test_released_names_exist():
    assert [name for name in NAMES if not exists(name)] == []


def accepts(cli, command, flag):
    """An unknown flag is refused before --help is acted on, and a known one is never used."""
    return cli(*command.split()[1:], "--help", flag, "0", "0").status == 0


@pytest.mark.parametrize("command", FLAGS)
def test_released_flags_exist(command, cli):
    assert [flag for flag in FLAGS[command] if not accepts(cli, command, flag)] == []
    assert not accepts(cli, command, "--no-such-flag")
