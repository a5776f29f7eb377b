"""Certificates and comparisons in a notebook: plain HTML that takes its colours from the theme."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING

from riskbound._base.words import plain
from riskbound.certificate.claim import Claim
from riskbound.certificate.text import format_bound, format_value, headline, name_claim

if TYPE_CHECKING:
    from riskbound.certificate.certificate import Certificate

_ROWS_IN_SIGHT = 20
# Jupyter and MyST typeset what lies between dollar signs, except inside these classes.
_OPENING = '<div class="tex2jax_ignore mathjax_ignore" style="max-width:52em">'
_CELL = 'style="text-align:left;overflow-wrap:anywhere"'


def certificate_html(certificate: "Certificate") -> str:
    """Show the guarantee, a table of its claims, and what it assumes."""
    # The whole population first, so that a fold hides only subgroups where it can.
    claims = sorted(certificate.claims, key=lambda claim: claim.subgroup is not None)
    headers = ["Quantity", "Guarantee", "Measured", "n"]
    table = _table(headers, [_cells(claim) for claim in claims])
    return _frame(certificate, headline(certificate), table)


def comparison_html(
    certificate: "Certificate",
    *,
    headline: str,
    ranks: Mapping[str, tuple[int, int]],
    means: Mapping[str, float],
) -> str:
    """Show a comparison's verdict, and each model's mean score and possible ranks.

    Parameters
    ----------
    certificate : Certificate
        The comparison's own, for what it assumes.
    headline : str
        The verdict, in a sentence.
    ranks : mapping of str to (int, int)
        Each model's best and worst possible rank, from 1, in the order to show.
    means : mapping of str to float
        Each model's mean score.
    """
    rows = [
        [name, f"{means[name]:.4g}", format_ranks(*span), "yes" if span[0] == 1 else "no"]
        for name, span in ranks.items()
    ]
    headers = ["Model", "Measured mean", "Possible rank", "Could be best"]
    return _frame(certificate, headline, _table(headers, rows))


def format_ranks(best: int, worst: int) -> str:
    """Give "2 to 5", or "2" where the rank is settled."""
    return str(best) if best == worst else f"{best} to {worst}"


def _cells(claim: Claim) -> list[str]:
    bound = format_bound(claim) + (", which rules nothing out" if claim.is_vacuous else "")
    return [
        name_claim(claim),
        bound if claim.note is None else f"{bound}. {claim.note}",
        "undefined" if claim.estimate is None else format_value(claim, claim.estimate),
        f"{claim.n:,}",
    ]


def _frame(certificate: "Certificate", opening: str, table: str) -> str:
    about = f"This is about {certificate.subject}. Method: {certificate.method}."
    return (
        f"{_OPENING}<p><strong>{_text(opening)}</strong></p>{table}"
        f"{_each('p', [about, *certificate.notes])}"
        f"<p>It assumes that:</p><ul>{_each('li', certificate.assumptions)}</ul></div>"
    )


def _table(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    def table(part: Sequence[Sequence[str]]) -> str:
        body = "".join(f"<tr>{_each('td', row, _CELL)}</tr>" for row in part)
        head = f"<thead><tr>{_each('th', headers, _CELL)}</tr></thead>"
        return f"<table>{head}<tbody>{body}</tbody></table>"

    first, rest = rows[:_ROWS_IN_SIGHT], rows[_ROWS_IN_SIGHT:]
    fold = f"<details><summary>{len(rest):,} more</summary>{table(rest)}</details>"
    return table(first) + (fold if rest else "")


def _each(tag: str, texts: Iterable[str], attributes: str = "") -> str:
    opening = f"{tag} {attributes}".rstrip()
    return "".join(f"<{opening}>{_text(text)}</{tag}>" for text in texts)


def _text(text: str) -> str:
    return escape(plain(text))
