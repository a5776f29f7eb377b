"""MkDocs hooks that add the pages kept outside `docs/`, so that links work here and in a clone."""

import re
from pathlib import Path

from mkdocs.structure.files import File

ROOT = Path(__file__).parents[1]
OUTSIDE = ("README.md", "CHANGELOG.md", "LICENSE", "examples/*.py", "benchmarks/results/**/*.*")


def on_files(files, config):
    for path in sorted(path for pattern in OUTSIDE for path in ROOT.glob(pattern)):
        name = path.relative_to(ROOT).as_posix()
        name = "index.md" if name == "README.md" else name
        files.append(File.generated(config, name, abs_src_path=str(path)))
    return files


def on_page_markdown(markdown, **_):
    """In the site, `docs/` is the root."""
    markdown = re.sub(r"\]\(((?:\.\./)*)docs/", r"](\1", markdown)
    return re.sub(
        r"\]\(\.\./((?:\.\./)*(?:benchmarks/results|examples|CHANGELOG))", r"](\1", markdown
    )


def on_page_content(html, **_):
    """Drop the Sphinx roles that docstrings put before names."""
    return re.sub(r":(?:class|func|meth|mod|attr|data):(?=<code>)", "", html)
