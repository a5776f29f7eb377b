"""What every evaluation log comes to: one score for each item."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from riskbound._base.labels import fold
from riskbound._base.refusal import Message, Option, Refusal
from riskbound._base.words import listing, quoted


@dataclass(frozen=True, kw_only=True)
class LogOptions:
    """What to take from a log.

    Parameters
    ----------
    score : str, optional
        The metric or scorer; needed if there are several.
    answer_filter : str, optional
        The harness's answer filter; needed if there are several.
    unscored : float, optional
        The score of an Inspect sample that has none. Without it, such a sample is an error.
    """

    score: str | None = None
    answer_filter: str | None = None
    unscored: float | None = None


@dataclass(frozen=True, kw_only=True)
class Log:
    """One model's results on one task.

    ``items`` holds (line, fields) pairs. The fields are ``item``, ``score``, perhaps ``doc_hash``,
    and the item's own short fields under ``doc`` or ``metadata``. ``scored_by`` names the metric,
    and ``is_share`` says that it lies in [0, 1] by its definition.
    """

    model: str | None
    task: str | None
    scored_by: str
    answer_filter: str | None = None
    is_share: bool
    items: list[tuple[int, dict[str, Any]]]
    notes: list[str] = field(default_factory=list)


def short_fields(fields: object) -> dict[str, Any]:
    """Keep the fields of an item that could name a subgroup or a group."""
    pairs = fields.items() if isinstance(fields, Mapping) else ()
    return {key: value for key, value in pairs if isinstance(value, str | int | float)}


def choose(wanted: str | None, offered: Iterable[str], name: str, noun: str, option: str) -> str:
    """Return the one thing offered, or the one wanted, or refuse with ``option`` as the fix."""
    offered = list(offered)
    found = [each for each in offered if wanted is None or fold(each) == fold(wanted)]
    if len(found) == 1:
        return found[0]
    fault = f"has several {noun}s" if wanted is None else f"has no {noun} {quoted(wanted)}"
    fix = Message.of("Give ", Option(option), f" one of {listing(offered)}.")
    raise Refusal(f"{name} {fault}.", fix)
