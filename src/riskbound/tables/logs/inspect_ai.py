"""The logs of Inspect, as JSON or as an ``.eval`` archive."""

import io
import json
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

import zstandard

from riskbound._base.refusal import Option, Refusal
from riskbound._base.words import counted, listing, quoted
from riskbound.tables.files.limits import check_size
from riskbound.tables.logs.log import Log, LogOptions, choose, short_fields

_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_ZSTANDARD = 93  # a zip member's compression method, which zipfile reads only from Python 3.14


def inspect_log(document: dict[str, Any], name: str, options: LogOptions) -> Log:
    """Read an Inspect log. An item's epochs are averaged, so that each item counts once."""
    try:
        return _read(document, name, options)
    except (LookupError, TypeError, AttributeError) as error:
        raise Refusal(
            f"{name} is not laid out as an Inspect log is ({error!r}). Write it again with "
            "`inspect log convert --to json`."
        ) from error


def _read(document: Mapping[str, Any], name: str, options: LogOptions) -> Log:
    if (status := document.get("status", "success")) != "success":
        raise Refusal(
            f"{name} is of a run that did not finish (its status is {quoted(status)}), and the "
            "items that did may be the easy ones. Finish it with `inspect eval-retry`."
        )
    if not (samples := document.get("samples")):
        raise Refusal(f"{name} holds no samples. Run the evaluation without --no-log-samples.")
    graded = [_inspect_scores(sample) for sample in samples]
    scorers = dict.fromkeys(key for scores in graded for key in scores)
    if not scorers:
        raise Refusal(f"No sample of {name} has a score. Score it with `inspect score`.")
    scorer = choose(options.score, scorers, name, "scorer", "score")
    about, notes = document["eval"], [f"Took the scorer {quoted(scorer)} from Inspect's log."]
    if unscored := [s["id"] for s, each in zip(samples, graded, strict=True) if scorer not in each]:
        what = f"{counted(len(unscored), 'sample')} of {name} failed or went unscored"
        if options.unscored is None:
            raise Refusal(
                f"{what}: {listing(dict.fromkeys(unscored))}. Leaving them out would flatter the "
                "model.",
                "Run them again, or count them as wrong with {zero}.",
                zero=Option("unscored", 0),
            )
        notes.append(f"{what}. Each counts as {options.unscored:g}.")

    epochs: dict[Any, dict[Any, float]] = defaultdict(dict)
    metadata, is_share = {}, True
    for sample, scores in zip(samples, graded, strict=True):
        item, epoch = sample["id"], sample.get("epoch", 1)
        value = scores.get(scorer, options.unscored)
        if epoch in epochs[item]:
            raise Refusal(f"{name} has epoch {epoch} of {quoted(item)} twice. Keep one.")
        if not isinstance(value, int | float) and not (isinstance(value, str) and value in _GRADES):
            raise Refusal(
                f"In {name}, sample {quoted(item)} has the score {quoted(value)}. Only numbers and "
                "the grades C, P, I and N are scores. Have the scorer give one of those."
            )
        is_share = is_share and (isinstance(value, str) or value in (0, 1))
        epochs[item][epoch] = _GRADES[value] if isinstance(value, str) else float(value)
        metadata[item] = short_fields(sample.get("metadata"))
    if len(epochs) < len(samples):
        notes.append("Each item's epochs were averaged, so n counts items.")
    config, dataset = about.get("config") or {}, about.get("dataset") or {}
    if config.get("limit") and not dataset.get("shuffled"):
        notes.append(f"{name} covers only the first items of its data set, not a random sample.")
    items = [
        {"item": item, "score": fmean(scores.values()), "metadata": metadata[item]}
        for item, scores in epochs.items()
    ]
    return Log(
        model=about.get("model"),
        task=about.get("task"),
        scored_by=scorer,
        is_share=is_share,
        items=list(enumerate(items, 1)),
        notes=notes,
    )


def _inspect_scores(sample: Mapping[str, Any]) -> dict[str, Any]:
    """Return the scores that a sample has. A scorer's several values are "scorer.key"."""
    scores: dict[str, Any] = {}
    for scorer, score in (sample.get("scores") or {}).items():
        value = (score or {}).get("value")
        if isinstance(value, dict):
            scores |= {f"{scorer}.{key}": each for key, each in value.items()}
        else:
            scores[scorer] = value
    return {key: value for key, value in scores.items() if value is not None and value == value}


def read_eval_archive(path: Path, name: str) -> dict[str, Any] | None:
    """Return an Inspect ``.eval`` file as its JSON form would be, or None for any other file."""
    if not path.is_file() or not zipfile.is_zipfile(path):
        return None
    try:
        with zipfile.ZipFile(path) as archive:
            members = {each.filename: each for each in archive.infolist()}  # a retry replaces
            if members.keys().isdisjoint({"header.json", "_journal/start.json"}):
                return None
            if "header.json" not in members:
                return {"status": "started"}
            check_size(name, bytes=sum(member.file_size for member in members.values()))
            wanted = ("id", "epoch", "scores", "metadata")
            samples = (
                _read_member(archive, member)
                for filename, member in members.items()
                if re.fullmatch(r"samples/.+\.json", filename)
            )
            slim = [{key: each[key] for key in wanted if key in each} for each in samples]
            return {**_read_member(archive, members["header.json"]), "samples": slim}
    except (zipfile.BadZipFile, zlib.error, zstandard.ZstdError, json.JSONDecodeError) as error:
        raise Refusal(f"{name} is damaged ({error}). Copy it again.") from error


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Any:
    if member.compress_type != _ZSTANDARD:
        return json.loads(archive.read(member))
    stored = zipfile.ZipInfo(member.filename)  # the same bytes, described as uncompressed
    stored.header_offset, stored.flag_bits = member.header_offset, member.flag_bits
    stored.file_size = stored.compress_size = member.compress_size
    packed = io.BytesIO(archive.read(stored))
    reader = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
    if zlib.crc32(content := reader.read(member.file_size)) != member.CRC:
        raise zipfile.BadZipFile(f"the checksum of {member.filename} is wrong")
    return json.loads(content)
