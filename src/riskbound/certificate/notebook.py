"""A certificate's view in a notebook: plain HTML that takes its colours from the theme."""

from collections.abc import Iterable, Sequence
from html import escape

from riskbound._base.words import plain
from riskbound.certificate.view import View

_ROWS_IN_SIGHT = 20
# Jupyter and MyST typeset what lies between dollar signs, except inside these classes.
_OPENING = '<div class="tex2jax_ignore mathjax_ignore" style="max-width:52em">'
_CELL = 'style="text-align:left;overflow-wrap:anywhere"'


def as_html(
    view: View, body: str | None = None, *, notes: Sequence[str] = (), after: str = ""
) -> str:
    """Show the guarantee, a table of its claims (or else ``body``), and what it assumes."""
    if body is None:
        # The whole population first, so that a fold hides only subgroups where it can.
        claims = sorted(view.claims(), key=lambda claim: claim.subgroup is not None)
        cells = [
            [c.name, ". ".join(filter(None, [c.bound, c.caveat])), c.measured, c.n] for c in claims
        ]
        body = html_table(["Quantity", "Guarantee", "Measured", "n"], cells)
    return (
        f"{_OPENING}<p><strong>{_text(view.headline)}</strong></p>"
        f"{_each('p', map(' '.join, view.cautions))}{body}{_each('p', [*view.about, *notes])}"
        f"<p>It assumes that:</p><ul>{_each('li', view.certificate.assumptions)}</ul>{after}</div>"
    )


def html_table(headers: Sequence[str], rows: Sequence[Sequence[str]], caption: str = "") -> str:
    """Show rows of text, and fold away all but the first few."""

    def table(part: Sequence[Sequence[str]]) -> str:
        body = "".join(f"<tr>{_each('td', row, _CELL)}</tr>" for row in part)
        head = f"<thead><tr>{_each('th', headers, _CELL)}</tr></thead>"
        return f"<table>{head}<tbody>{body}</tbody></table>"

    first, rest = rows[:_ROWS_IN_SIGHT], rows[_ROWS_IN_SIGHT:]
    fold = f"<details><summary>{len(rest):,} more</summary>{table(rest)}</details>"
    return table(first) + (fold if rest else "") + _each("p", filter(None, [caption]))


def _each(tag: str, texts: Iterable[str], attributes: str = "") -> str:
    opening = f"{tag} {attributes}".rstrip()
    return "".join(f"<{opening}>{_text(text)}</{tag}>" for text in texts)


def _text(text: str) -> str:
    return escape(plain(text))
