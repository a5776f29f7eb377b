"""A run's trail in words, for the page and for ``verify``."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from riskbound._base.shell import shell_flag, shell_words
from riskbound.certificate.trail import TYPE, WORDS
from riskbound.evaluation.confusion import CONFUSION


class Gate(NamedTuple):
    """What became of a run's requirements. Failed ``verdicts`` come first."""

    passed: bool
    lead: str
    verdicts: list[dict[str, Any]]


def gate(trail: Mapping[str, Any]) -> Gate | None:
    """Sum up the requirements, if there were any."""
    if not (verdicts := sorted(trail.get("requirements", ()), key=lambda each: each["passed"])):
        return None
    asked = {each["requirement"] for each in verdicts}
    failed = {each["requirement"] for each in verdicts if not each["passed"]}
    if len(asked) == 1:
        lead = "FAIL: the requirement was not met." if failed else "PASS: the requirement was met."
    elif failed:
        verb = "was" if len(failed) == 1 else "were"
        lead = f"FAIL: {len(failed):,} of the {len(asked):,} requirements {verb} not met."
    else:
        lead = f"PASS: all {len(asked):,} requirements were met."
    return Gate(not failed, lead, verdicts)


def facts(trail: Mapping[str, Any]) -> dict[str, str]:
    """Say when a run was made, by what and from what."""
    call, libraries = trail.get("call", {}), trail.get("libraries", {})
    found = {
        "Name": trail.get("name"),
        "Date": trail.get("date", "").replace("T", " ").replace("Z", " UTC"),
        "Made by": call.get("function"),
        "Data": ", ".join(_source(*each) for each in call.get("data", {}).items()),
        "In the model": ", ".join(f"{name} {number}" for name, number in libraries.items()),
    }
    return {heading: text for heading, text in found.items() if text}


def _source(argument: str, names: str | list[str] | None) -> str:
    if names is None:
        return f"{argument} from Python"
    return ", ".join(names) if isinstance(names, list) else names


def options(trail: Mapping[str, Any]) -> dict[str, str]:
    """Give the options and columns, but for those that are empty or switched off."""
    given = trail.get("call", {}).get("options", {})
    return {name: _shown(value) for name, value in given.items() if _is_set(value)}


def _is_set(value: Any) -> bool:
    is_bare = isinstance(value, dict) and value.keys() <= {TYPE}
    return not (value is None or value is False or value == [] or is_bare)


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_shown, value))
    if not isinstance(value, dict):
        return str(value)
    if WORDS in value:
        return str(value[WORDS])
    inside = "; ".join(f"{name}={_shown(each)}" for name, each in value.items() if name != TYPE)
    return f"{value[TYPE]}({inside})" if TYPE in value else inside


def confusion(trail: Mapping[str, Any]) -> dict[str, Any] | None:
    """Lay out the confusion matrix: a row for each true class, with its total."""
    if not (matrix := trail.get(CONFUSION)):
        return None
    rows = [
        (label, [f"{count:,}" for count in counts], f"{sum(counts):,}")
        for label, counts in zip(matrix["classes"], matrix["counts"], strict=True)
    ]
    total = sum(map(sum, matrix["counts"]))
    return {"classes": matrix["classes"], "rows": rows, "total": f"{total:,}"}


def recount_command(trail: Mapping[str, Any]) -> str | None:
    """Return the command that recounts a run from the files that it names, if it names any."""
    data = trail.get("call", {}).get("data", {})
    files = data.get("sources") or data.get("table") or (len(data) == 1 and data.get("X"))
    if not files:
        return None
    names = [files] if isinstance(files, str) else files
    flags = (shell_flag("--data", Path(name)) for name in names)
    return " ".join([shell_words("riskbound", "verify", "."), *flags])
