"""Count the certificates from the same rows that a saved run replaces."""

import hashlib
from dataclasses import replace
from pathlib import Path

from riskbound._base.refusal import Refusal
from riskbound.certificate import Certificate
from riskbound.certificate.assumptions import FIXED_BEFOREHAND, NOT_PICKED
from riskbound.storage.run_files import load_certificate


def with_earlier_tries(certificate: Certificate, folder: Path) -> Certificate:
    """Record that ``folder`` held another certificate from these rows, and those that it replaced.

    The same result again is no new try.
    """
    try:
        earlier = load_certificate(folder)
    except Refusal:  # none, or none that anyone could read
        return certificate
    if not _share_rows(earlier, certificate):
        return certificate
    tries = {*certificate.earlier_tries, *earlier.earlier_tries, _fingerprint(earlier)}
    if not (tries := tries - {_fingerprint(certificate)}):
        return certificate
    assumptions = [
        NOT_PICKED if each.code == FIXED_BEFOREHAND.code else each
        for each in certificate.assumptions
    ]
    counted = certificate.amended(provenance={"earlier_tries": sorted(tries)})
    return replace(counted, assumptions=tuple(assumptions))


def _share_rows(first: Certificate, second: Certificate) -> bool:
    """Say whether the targets are the same, whichever columns each run used."""
    ours, theirs = first.provenance, second.provenance
    for name in ("target_sha256", "data_sha256"):
        if ours.get(name) and theirs.get(name):
            return bool(ours[name] == theirs[name])
    return bool(ours.get("n_rows") == theirs.get("n_rows"))  # a private run publishes no hash


def _fingerprint(certificate: Certificate) -> str:
    bounds = [
        (c.metric, c.of, c.subgroup, c.n, f"{c.lower:.9g} {c.upper:.9g}")
        for c in certificate.claims
    ]
    said = (certificate.subject, certificate.provenance.get("seed"), bounds)
    return hashlib.sha256(repr(said).encode()).hexdigest()[:16]
