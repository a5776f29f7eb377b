"""A certificate's fields to and from JSON. Every released format must stay readable.

Format 2 added ``scope`` and ``assumption_codes``, and format 3 ``fingerprint``.
"""

import json
import math
import sys
from collections.abc import Mapping
from dataclasses import fields
from types import NoneType
from typing import Any

from riskbound._base.assumption import Assumption
from riskbound._base.refusal import Refusal
from riskbound.bounds.budget import Budget
from riskbound.certificate.assumptions import from_sentences
from riskbound.certificate.claim import Claim
from riskbound.certificate.hashing import checksum
from riskbound.certificate.limits import MOST_DEPTH, is_too_deep

FORMAT = 3
SEALED_FROM = 3  # the first format that holds its own fingerprint
_CLAIM_FIELDS = [field.name for field in fields(Claim)]


def as_document(certificate: Mapping[str, Any]) -> dict[str, Any]:
    """Return all that the file holds but its fingerprint."""
    document = {"format": certificate["format"], **certificate}
    for name in ("trail", "is_edited", "fingerprint"):
        document.pop(name, None)
    if document["format"] == 1:
        del document["scope"]
    else:
        document["assumption_codes"] = [each.code for each in document["assumptions"]]
    document["claims"] = [*map(_write_claim, document["claims"])]
    return {n: value for n, value in document.items() if value or n not in ("notes", "cautions")}


def write_fields(certificate: Mapping[str, Any], fingerprint: str | None) -> str:
    """Return JSON with one line per field and one per claim."""
    document, lines = as_document(certificate), []
    if document["format"] >= SEALED_FROM:
        document["fingerprint"] = fingerprint
    for name, value in document.items():
        if name == "claims":
            rows = ",\n".join(f"    {_dump(claim)}" for claim in value)
            lines.append(f'"claims": [\n{rows}\n  ]')
        else:
            lines.append(f'"{name}": {_dump(value)}')
    return "{\n  " + ",\n  ".join(lines) + "\n}\n"


def _dump(value: object) -> str:
    return json.dumps(value, allow_nan=False)


def _write_claim(claim: Claim) -> dict[str, Any]:
    written = {name: getattr(claim, name) for name in _CLAIM_FIELDS}
    for end in ("lower", "upper"):
        if math.isinf(written[end]):
            written[end] = None
    if claim.note is None:
        del written["note"]
    return written


def read_fields(text: str | bytes) -> dict[str, Any]:
    """Return the arguments of a ``Certificate``, or raise ValueError saying what is wrong."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Refusal(
            f"This is not a certificate: it is not valid JSON ({error}). Give the certificate.json "
            "that riskbound wrote."
        ) from None
    version = _take(document, "format", int)
    if is_too_deep(document):
        raise Refusal(f"This is not a certificate: it is nested over {MOST_DEPTH} levels deep.")
    if not 1 <= version <= FORMAT:
        raise Refusal(
            f"The certificate has format {version}, and this version of riskbound reads up "
            f"to format {FORMAT}. Upgrade riskbound."
        )
    confidence_level = _take(document, "confidence_level", int, float)
    Budget.from_confidence(confidence_level)
    sentences = [*map(str, _take(document, "assumptions", list))]
    if version == 1:
        assumptions, scope = from_sentences(sentences), ""
    else:
        codes, scope = _take(document, "assumption_codes", list), _take(document, "scope", str)
        if len(codes) != len(sentences):
            raise Refusal("This is not a certificate: it does not have a code for each assumption.")
        assumptions = tuple(map(Assumption, sentences, map(str, codes)))
    if "measured" in (provenance := _take(document, "provenance", dict)):
        _take(provenance, "measured", dict)
    # A field of a later format shows that the number was lowered.
    later = {"fingerprint", *(("scope", "assumption_codes") if version == 1 else ())}
    is_sealed = version >= SEALED_FROM or not later.isdisjoint(document)
    return {
        "is_edited": is_sealed and document.pop("fingerprint", None) != checksum(document),
        "format": version,
        "scope": scope,
        "confidence_level": confidence_level,
        "method": _take(document, "method", str),
        "subject": _take(document, "subject", str),
        "assumptions": assumptions,
        "claims": tuple(map(_read_claim, _take(document, "claims", list))),
        "provenance": provenance,
        "cautions": tuple(map(_read_caution, _take(document, "cautions", list, NoneType) or ())),
        "notes": tuple(map(str, _take(document, "notes", list, NoneType) or ())),
    }


def _read_caution(caution: object) -> tuple[str, str]:
    if not isinstance(caution, list) or [*map(type, caution)] != [str, str]:
        raise Refusal("This is not a certificate: each of its cautions must be a pair of texts.")
    return caution[0], caution[1]


def _read_claim(claim: object) -> Claim:
    lower, upper = (_take(claim, end, int, float, NoneType) for end in ("lower", "upper"))
    return Claim(
        metric=_take(claim, "metric", str),
        of=_take(claim, "of", str, NoneType),
        subgroup=_take(claim, "subgroup", str, NoneType),
        estimate=_take(claim, "estimate", int, float, NoneType),
        lower=-math.inf if lower is None else lower,
        upper=math.inf if upper is None else upper,
        n=_take(claim, "n", int),
        delta=_take(claim, "delta", int, float),
        theorem=_take(claim, "theorem", str),
        inputs=_take(claim, "inputs", dict),
        note=_take(claim, "note", str, NoneType),
    )


def _take(document: object, name: str, *types: type) -> Any:
    value = document.get(name) if isinstance(document, dict) else ...
    if type(value) not in types or (type(value) is int and abs(value) > sys.float_info.max):
        raise Refusal(
            f"This is not a certificate: its {name!r} is missing or of the wrong type. "
            "Give the certificate.json that riskbound wrote."
        )
    return value
