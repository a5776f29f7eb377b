"""Every example in the manual runs: `python` blocks, and the commands of `sh` blocks."""

import re
from functools import reduce

import pytest

import riskbound as rb
from tests.manual import PAGES, ROOT, examples, read, run_examples


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, cli, tmp_path, monkeypatch):
    run_examples(page, cli, tmp_path, monkeypatch)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", read(page), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", read(target), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w\- ]", "", h.lower()).replace(" ", "-") for h in headings
            ]


def test_the_books_table_names_functions_that_exist():
    text = read(ROOT / "docs/theory/book.md")
    names = re.findall(r"`((?:\w+\.)+\w+|[a-z]\w+_(?:upper|lower))[`(]", text)
    assert len(names) > 80
    for name in set(names) - {"instability_upper"}:  # that one is a field of a result
        path = name.removeprefix("riskbound.").split(".")
        home = rb if hasattr(rb, path[0]) else rb.bounds
        assert reduce(getattr, path, home) is not None


def test_the_api_page_lists_every_public_name():
    listed = re.findall(r"^::: riskbound\.(\w+)$", read(ROOT / "docs/api.md"), re.MULTILINE)
    assert sorted([*listed, "Budget"]) == sorted(rb.__all__)  # that one is shown with the bounds
