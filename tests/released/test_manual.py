"""What the manual of commit 18f74e3 showed still works, whatever today's manual says."""

import json
import pkgutil
from functools import reduce

import pytest
import typer

from riskbound.cli.app import parser_of
from tests.manual import PAGES, ROOT, examples, read, run_examples

MANUAL = ROOT / "tests/samples/manual-18f74e3"
RELEASED_PAGES = sorted(MANUAL.glob("*.txt"))
NAMES = json.loads(read(MANUAL / "names.json"))
FLAGS = json.loads(read(MANUAL / "flags.json"))
PROGRAM = parser_of()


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


@pytest.mark.parametrize("command", FLAGS)
def test_released_flags_exist(command):
    found = reduce(lambda group, name: group.commands[name], command.split()[1:], PROGRAM)
    options = found.get_params(typer.Context(found))
    assert set(FLAGS[command]) <= {flag for o in options for flag in (*o.opts, *o.secondary_opts)}


@pytest.mark.parametrize("command", FLAGS)
def test_released_commands_show_their_help(command, cli):
    assert cli(*command.split()[1:], "--help").status == 0
