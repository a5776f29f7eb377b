"""A survey's rows in words, for the terminal, the notebook and the page to lay out."""

from collections.abc import Mapping, Sequence
from decimal import ROUND_CEILING
from typing import Any, NamedTuple, Self

from riskbound._base.formatting import format_number
from riskbound._base.refusal import Message
from riskbound.metrics import metric_named

_NO_MEASURE = "Where nothing is measured, all rows fitted or steered the model: none can test it."
_FLATTERED = "* The same rows also chose the model, so this may be a little low."


class SurveyTable(NamedTuple):
    """``rows`` are figures under ``header``. Each has a sentence in ``about``."""

    header: list[str]
    rows: list[list[str]]
    about: list[str]
    notes: list[str]

    @classmethod
    def of(cls, entries: Sequence[Mapping[str, Any]]) -> Self:
        """Put a survey's ``table`` in words. Early runs lack the last two columns."""
        header = ["Family", "At most", "Beats constant", "Rows learned from", "Measured"]
        width = 5 if any("n_learned" in entry for entry in entries) else 3
        notes = []
        certified = [entry for entry in entries if entry.get("n_learned") is not None]
        if any(entry["measured"] is None for entry in certified):
            notes.append(_NO_MEASURE)
        if any(entry["is_flattered"] for entry in certified):
            notes.append(_FLATTERED)
        rows = [_figures(entry)[:width] for entry in entries]
        return cls(header[:width], rows, [*map(_about, entries)], notes)


def _figures(entry: Mapping[str, Any]) -> list[str]:
    if entry["bound"] is None:
        return [entry["family"], *"----"]
    style = metric_named(entry["metric"]).style
    n_learned, measured = entry.get("n_learned"), entry.get("measured")
    how = f"{'*' if entry.get('is_flattered') else ''} ({entry.get('measured_on')})"
    return [
        entry["family"],
        format_number(entry["bound"], style, ROUND_CEILING),
        {True: "yes", False: "no", None: "-"}[entry.get("beats_constant")],
        "-" if n_learned is None else f"{n_learned:,}",
        "-" if measured is None else format_number(measured, style) + how,
    ]


def _about(entry: Mapping[str, Any]) -> str:
    if entry["bound"] is None:
        return Message.of("Does not apply. ", entry["reason"])
    return " ".join([f"{entry['subject']}.", *entry.get("remarks", ())])
