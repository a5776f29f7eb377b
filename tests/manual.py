"""The manual's pages, and how their `python` and `sh` blocks are run."""

import re
import shlex
import sys
from pathlib import Path
from types import ModuleType

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
_EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def read(page):
    return page.read_text(encoding="utf-8")


def examples(page):
    """Return the language and the code of each block, in order."""
    return _EXAMPLE.findall(read(page))


def run_examples(page, cli, folder, monkeypatch):
    """Run a page's blocks in `folder`. Each sees the variables and files of those before it."""
    monkeypatch.chdir(folder)
    module = ModuleType("example")
    monkeypatch.setitem(sys.modules, "example", module)
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), vars(module))
            continue
        for line in code.replace("\\\n", " ").splitlines():
            if words := shlex.split(line, comments=True):
                assert words[0] == "riskbound", line
                expected = re.search(r"# exit (\d)", line)
                result = cli(*words[1:])
                assert result.status == (int(expected[1]) if expected else 0), (line, result.err)
