"""Make a run's claims again from its data: by the functions that made them, with no search."""

import inspect
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import is_dataclass, replace
from typing import Any

import riskbound
from riskbound._base.refusal import Refusal
from riskbound._base.words import listing
from riskbound.certificate import Certificate, Claim
from riskbound.certificate.assumptions import FROM_SAME_PERIOD
from riskbound.certificate.claim import is_near, is_same_end
from riskbound.certificate.trail import TYPE, is_described
from riskbound.certificate.view import describe_claim, name_claim
from riskbound.evaluation.confusion import CONFUSION
from riskbound.evaluation.cut import TRADE_OFF
from riskbound.evaluation.measured import MEASURED
from riskbound.sampling import Grouped

# A run may come from anyone, so it names only these. None of them fits or writes anything.
_COUNTING = (
    *("certify", "certify_losses", "certify_posterior", "certify_private", "certify_table"),
    *("choose_threshold", "compare", "compare_table"),
)
_MOST_LISTED = 10
_MODEL_TOLERANCE = 1e-6  # the last digits of a model's arithmetic differ between machines
_GROUPS = re.compile(r"""\b(new|over) (?!rows\b)(['"].*?['"] groups|\w+)""")
_FIGURES = {"means": "the models other means", MEASURED: "other figures beside the claims"}


class CannotRecount(Refusal):
    """The run does not hold what a recount needs. That is no fault in the run or in the data."""


def count_again(call: Mapping[str, Any], data: Any) -> Certificate:
    """Repeat a recorded call that had no model, on ``data``."""
    if (name := call["function"]) not in _COUNTING:
        raise CannotRecount(f"what {name} counted cannot be counted again from a file.")
    function, given = getattr(riskbound, name), by_argument(call, data)
    options = rebuilt({n: v for n, v in call["options"].items() if n not in given})
    first = next(iter(inspect.signature(function).parameters.values()))
    sources = as_sources(given.pop(first.name)) if first.kind is first.VAR_POSITIONAL else ()
    result = function(*sources, **given, **options)
    found: Certificate = getattr(result, "certificate", result)
    return found


def by_argument(call: Mapping[str, Any], data: Any) -> dict[str, Any]:
    """Match ``data`` to the arguments that held the rows."""
    wanted = list(call["data"])
    if isinstance(data, Mapping) and data.keys() >= set(wanted):
        return dict(data)
    if len(wanted) == 1 and wanted[0] in ("sources", "table", "X"):
        return {wanted[0]: data}
    raise Refusal(
        f"This run was made in Python, by {call['function']}, from {listing(wanted)}. To recount "
        "it, give riskbound.verify those in a dict, as data."
    )


def as_sources(data: Any) -> list[Any]:
    """Return one file or frame, or several, as a list."""
    return list(data) if isinstance(data, list | tuple) else [data]


def rebuilt(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return recorded options as a function takes them."""
    if lost := [name for name, value in options.items() if is_described(value)]:
        raise CannotRecount(
            f"the run could only describe its {listing(lost)}. From Python, add that to data."
        )
    return {name: _value(value) for name, value in options.items()}


def _value(plain: Any) -> Any:
    if isinstance(plain, list):
        return tuple(map(_value, plain))
    if not isinstance(plain, dict):
        return plain
    parts = {name: _value(each) for name, each in plain.items() if name != TYPE}
    if TYPE not in plain:
        return parts
    kind: Any = getattr(riskbound, plain[TYPE], None)
    if not (isinstance(kind, type) and (is_dataclass(kind) or hasattr(kind, "get_params"))):
        raise CannotRecount(f"this version of riskbound cannot rebuild its {plain[TYPE]}.")
    return kind(**parts)


def other_data(stored: Certificate, sha256: str | None, n_rows: int) -> Iterator[str]:
    """Say so if these are not the rows that the certificate was made from."""
    theirs, n_theirs = stored.provenance.get("data_sha256"), stored.provenance.get("n_rows")
    if n_rows != n_theirs:
        yield f"The data have {n_rows:,} rows, and the run was made from {n_theirs}."
    elif theirs is not None and theirs != sha256:
        yield (
            "The data are not those that the run was made from: their hash differs. A value has "
            "changed, or the rows are in another order."
        )


def differences(stored: Certificate, found: Certificate) -> Iterator[str]:
    """Yield each way in which a recount disagrees with a certificate."""
    ours, theirs = ({_key(claim): claim for claim in c.claims} for c in (stored, found))
    lines = []
    for key, claim in ours.items():
        if (again := theirs.get(key)) is None:
            lines.append(f"The data give no claim about {name_claim(claim)}.")
        elif not _agree(claim, again):
            said, counted = (describe_claim(replace(c, note=None)) for c in (claim, again))
            lines.append(f"The certificate has {said}, but the data give {counted}.")
    lines += [f"It leaves out {name_claim(c)}." for key, c in theirs.items() if key not in ours]
    if len(ours) < len(stored.claims) and len(stored.claims) != len(found.claims):
        lines.append("It makes more than one claim about one quantity.")
    yield from lines[:_MOST_LISTED]
    if len(lines) > _MOST_LISTED:
        yield f"The data disagree with it in {len(lines) - _MOST_LISTED:,} more claims."
    if not lines and _population(stored) != _population(found):
        yield f"The certificate says {stored.scope!r}, but the data give {found.scope!r}."
    for name, words in _FIGURES.items():
        figures, recounted = (c.provenance.get(name) for c in (stored, found))
        if not lines and figures is not None and not _is_close(figures, recounted):
            yield f"The data give {words}."
    if not lines and stored.trail.get(CONFUSION) not in (None, found.trail.get(CONFUSION)):
        yield "The data give another confusion matrix."
    if not lines and stored.trail.get(TRADE_OFF) not in (None, found.trail.get(TRADE_OFF)):
        yield "The data give another curve over thresholds."


def _population(certificate: Certificate) -> str:
    """Return the scope without what no recount can tell: names, and the checks on the rows."""
    scope = certificate.scope.replace(FROM_SAME_PERIOD, "").replace(" of rows ", " from ", 1)
    if certificate.unit == Grouped.unit:  # they are called after their column
        scope = _GROUPS.sub(r"\1 groups", scope)
    return scope.casefold()


def _key(claim: Claim) -> tuple[str | None, ...]:
    column, _, level = (claim.subgroup or "").partition("=")
    return claim.metric, claim.of, column.casefold(), level  # a column is found in any case


def _agree(stored: Claim, found: Claim) -> bool:
    """Compare the counts and the bound, which a later version's theorem may only tighten."""
    is_looser = stored.lower <= found.lower and stored.upper >= found.upper
    ends = () if stored.theorem != found.theorem and is_looser else ("lower", "upper")
    terms = found.limits, _MODEL_TOLERANCE
    if stored.estimate is None or found.estimate is None:
        is_measured = stored.estimate is found.estimate
    else:
        is_measured = is_near(stored.estimate, found.estimate, *terms)
    return (
        is_measured
        and all(_is_close(getattr(stored, n), getattr(found, n)) for n in ("n", "delta", "limits"))
        and all(is_same_end(getattr(stored, end), getattr(found, end), *terms) for end in ends)
    )


def _is_close(first: Any, second: Any) -> bool:
    """Compare figures, or lists or dicts of them, that have no limits of their own."""
    if isinstance(first, float) and isinstance(second, int | float):
        return math.isclose(first, second, rel_tol=_MODEL_TOLERANCE, abs_tol=1e-12)
    if isinstance(first, list | tuple) and isinstance(second, Sequence):
        return len(first) == len(second) and all(map(_is_close, first, second))
    if isinstance(first, Mapping) and isinstance(second, Mapping):  # a later version may add some
        return all(_is_close(each, second.get(name)) for name, each in first.items())
    return bool(first == second)
