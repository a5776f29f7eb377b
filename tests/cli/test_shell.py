"""What we tell users to type comes back from a real shell as their own text."""

import ast
import html
import json
import os
import re
import shutil
import subprocess
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pandas as pd
import pytest

import riskbound
from riskbound._base.refusal import Message, Option, Refusal
from riskbound._base.shell import shell_words
from riskbound.cli.conditions import conditions, listed
from riskbound.cli.console import note
from riskbound.storage.run_files import check_scikit_learn

NAMES = [
    'Owner\'s "own"',
    "$HOME $(echo hello) `echo there`",
    "wow!! a!b",
    "-rf",
    "--help me",
    "*",
    "[a-z]?{b,c}",
    "~",
    "a=b, c\\",
    "#1; x | y && z > w",
    "é [bold]✓ :smile:",
]
TEXTS = [
    *NAMES,
    "",
    " ",
    "=ls",
    "two\nlines\n",
    "x" * 99 + "  \ny",
    "a\tb\r",
    "\x1b[2J\u202e",
    "\udce9",
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("ab").touch()  # for a glob to match


def typed(line, shell="sh"):
    """Return the words that a shell makes of a line."""
    history = "set -o history -H\n" * (shell == "bash")  # as at a prompt, where ! is special
    script = f"{history}printf '%s\\0' {line}\n".encode()
    out = subprocess.run([shell], input=script, capture_output=True, check=True).stdout
    return [*map(os.fsdecode, out.split(b"\0")[:-1])]


def between(start, end, text):
    return re.search(f"{start}(.*){end}", text, re.DOTALL)[1]


@pytest.mark.parametrize("shell", [*filter(shutil.which, ["sh", "bash", "zsh"])])
def test_any_text_survives_the_terminal_and_the_shell(capsys, shell):
    note(shell_words(*TEXTS))
    assert typed(capsys.readouterr().err, shell) == TEXTS
    note(Message.of(Option("drop", TEXTS)))
    words = [["--drop=" + text] if text.startswith("-") else ["--drop", text] for text in TEXTS]
    assert typed(capsys.readouterr().err, shell) == [word for each in words for word in each]


def test_levels_come_back_whatever_they_hold(capsys):
    note(Message.of(Option("levels", dict.fromkeys(NAMES[:3] + NAMES[5:], TEXTS))))
    found = conditions(typed(capsys.readouterr().err)[1::2], "--levels", "")
    assert list(found) == NAMES[:3] + NAMES[5:]
    assert all(listed(each) == TEXTS for each in found.values())


def save(**columns):
    rows = {"y": [0, 1] * 30, "guess": [0, 1, 1] * 20}
    pd.DataFrame(rows | columns).to_csv("t.csv", index=False)
    return "certify", "t.csv", "--truth", "y", "--prediction", "guess"


@pytest.mark.parametrize("name", [" ".join(NAMES), "-" + " ".join(NAMES[:3])], ids=["all", "dash"])
def test_following_a_hint_works(cli, name):
    def follow(*command, start, end):
        refusal = cli(*command)
        assert refusal.status == 2
        result = cli(*command, *typed(between(start, end, refusal.err)))
        assert result.status == 0, result.err
        return result.out

    certify = save(**{f"{name} id": [f"P{row // 2}" for row in range(60)]})
    follow(*certify, start="Pass ", end=" to keep them")
    certify = save(**{name: [name, "$10,000", "b"] * 20})
    out = follow(*certify, f"--by={name}", "--anytime", "--json", start="can occur: ", end=r"\.\n")
    subgroups = {claim["subgroup"] for claim in json.loads(out)["claims"]}
    assert {f"{name}={name}", f"{name}=$10,000"} < subgroups
    certify = save(extra=[0.5] * 59 + [name + "x" * 9])
    refusal = cli("select", "t.csv", "--target", "y").err
    hint = typed(between("or pass (?=--missing)", " if it means", refusal))
    assert hint[-1].removeprefix("--missing=") == name + "x" * 9


def test_the_hint_to_require_every_subgroup(cli):
    certify = *save(site=["a", "b", "c", "d"] * 15), "--by", "site"
    out = cli(*certify, "--require", "accuracy >= 10%").out
    assert typed(between("To require all, pass ", r"\.\n", out)) == [
        "--require",
        "accuracy[*] >= 10%",
    ]


@pytest.mark.parametrize("name", [*NAMES, "a\tb\nc"])
def test_a_suggested_file_is_the_users_own(cli, name):
    def suggested(start, out):
        words = typed(between(start, r"\.\n", cli("predict", ".", "t.csv", f"--out={out}").err))
        return Path(words[-1])

    Path(name).mkdir()
    assert suggested("Give ", f"{name}/{name}.xlsx") == Path(name, f"{name}.csv")
    assert suggested("such as ", f"./{name}") == Path(name, "predictions.csv")


@pytest.mark.parametrize("name", ["-" + " ".join(NAMES[:3]) + "\t\n&lt;"])
def test_a_pages_command_names_its_certificate(cli, name):
    Path(f"{name}.json").write_text(cli(*save(), "--json").out)
    assert cli("report", f"./{name}.json", "--out", "page.html").status == 0
    page = Path("page.html").read_text("utf-8")
    line = re.search("<pre>(riskbound verify .*?)</pre>", page, re.DOTALL)[1]
    _, *command = typed(html.unescape(line))
    assert Path(command[1]) == Path(f"{name}.json")
    assert cli(*command).status == 0


def test_a_pages_command_names_its_data(cli):
    name = "-" + " ".join(NAMES) + "\t.csv"
    _, _, *columns = save()
    Path("t.csv").rename(name)
    assert cli("certify", *columns, "--out", "run", "--", name).status == 0
    page = Path("run/report.html").read_text("utf-8")
    line = re.search("<pre>(riskbound verify . --data.*?)</pre>", page, re.DOTALL)[1]
    assert typed(html.unescape(line))[-2:] == ["--data", f"./{name}"]


@pytest.mark.parametrize("text", [" ".join(NAMES), "1.2\t'\n"], ids=["signs", "controls"])
def test_a_certificates_version_stays_one_word(capsys, text):
    certificate = riskbound.certify([0, 1] * 20, [0, 1] * 20)
    with pytest.raises(Refusal) as refusal:
        check_scikit_learn(replace(certificate, provenance={"versions": {"scikit-learn": text}}))
    note(refusal.value.message)
    line = between("Run: ", "\n", capsys.readouterr().err)
    assert typed(line) == ["pip", "install", f"scikit-learn=={text}"]


def test_no_command_is_put_together_without_the_helper():
    opens = re.compile(r"(pip install|riskbound (verify|predict|report)|`\w+ [\w-]+) [^`.,]*$")
    gives = re.compile(r"([Gg]ive|[Pp]ass|[Aa]dd|[Uu]se) --[\w-]+[ =]['\"]?$")
    found = []
    for file in Path(riskbound.__file__).parent.rglob("*.py"):
        source = file.read_text("utf-8")
        if "shlex" in source and file.name != "shell.py":
            found.append(file.name)
        for text in (n for n in ast.walk(ast.parse(source)) if isinstance(n, ast.JoinedStr)):
            for before, field in pairwise(text.values):
                words = str(getattr(before, "value", ""))
                is_bare = "shell_" not in ast.unparse(field)
                if is_bare and (opens.search(words) or gives.search(words)):
                    found.append((file.name, text.lineno))
    assert found == []
