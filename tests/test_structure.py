"""Rules of the source that no linter knows."""

import ast
import subprocess
import sys
from collections import defaultdict
from importlib import import_module
from pathlib import Path

import pytest

import riskbound
from riskbound.metrics import METRICS

SOURCE = Path(riskbound.__file__).parent
TREES = {
    file.relative_to(SOURCE): ast.parse(file.read_text(encoding="utf-8"))
    for file in SOURCE.rglob("*.py")
}


def nodes(kind):
    return [(f, n) for f, tree in TREES.items() for n in ast.walk(tree) if isinstance(n, kind)]


def texts(node):
    return {n.value for n in ast.walk(node) if isinstance(n, ast.Constant)}


def test_no_metric_is_tested_for_by_name_outside_metrics():
    # These two compare other things of the same name: a scikit-learn scorer, and a theorem.
    allowed = {("fitting", "accuracy"), ("plan", "f1")}
    found = [
        (str(file), node.lineno, name)
        for file, node in nodes(ast.Compare | ast.Match)
        for name in texts(node) & set(METRICS)
        if file.parts[0] != "metrics" and (file.parts[0], name) not in allowed
    ]
    assert found == []


def test_no_two_types_share_a_name():
    homes = defaultdict(list)
    for file, node in nodes(ast.ClassDef):
        homes[node.name].append(str(file))
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}


def test_a_messages_template_is_a_literal():
    """Otherwise braces in a user's text would be read as fields."""
    position = {"Refusal": 1, "Message": 0}
    found = [
        (str(file), call.lineno)
        for file, call in nodes(ast.Call)
        if (at := position.get(getattr(call.func, "id", None))) is not None
        for template in call.args[at : at + 1]
        if isinstance(template, ast.JoinedStr | ast.BinOp)
    ]
    assert found == []


def test_every_deliberate_error_is_a_refusal():
    raised = [(str(f), n.lineno) for f, n in nodes(ast.Raise) if "ValueError(" in ast.unparse(n)]
    assert raised == []


@pytest.mark.parametrize(
    "name", ["speed", "workers", "families", "best_model.__main__", "wide", "comparing", "ledger"]
)
def test_the_benchmarks_that_share_code_still_import(name):
    assert callable(import_module(f"benchmarks.{name}").main)


@pytest.mark.parametrize(
    ("code", "heavy"),
    [
        ("import riskbound.cli.app as app; app.parser_of()", "scipy"),
        ("import riskbound.plan", "scipy.stats"),
        ("import riskbound.storage.run, riskbound.storage.model_file", "riskbound.selection"),
    ],
)
def test_start_up_loads_no_library_that_it_can_do_without(code, heavy):
    program = f"import sys; {code}; sys.exit({heavy!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
