"""Claims that hold together, at one confidence level."""

import math
import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cache, cached_property
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from riskbound._base.assumption import Assumption
from riskbound._base.refusal import Refusal
from riskbound.bounds.budget import Budget
from riskbound.certificate.assumptions import SET_TARGETS
from riskbound.certificate.claim import Claim
from riskbound.certificate.faults import claim_faults, clashing_counts
from riskbound.certificate.hashing import checksum, hash_values
from riskbound.certificate.json_format import (
    FORMAT,
    SEALED_FROM,
    as_document,
    read_fields,
    write_fields,
)
from riskbound.certificate.notebook import as_html
from riskbound.certificate.text import as_text
from riskbound.certificate.view import Caution, View, name_claim
from riskbound.metrics import metric_named
from riskbound.sampling import Design, Grouped

if TYPE_CHECKING:
    import pandas as pd


class VerificationError(Refusal):
    """A certificate claims more than its own inputs support; ``problems`` lists how."""

    def __init__(self, problems: list[str]) -> None:
        super().__init__("\n".join(["The certificate does not verify.", *problems]))
        self.problems = problems


@dataclass(frozen=True, kw_only=True, repr=False)
class Certificate:
    """With probability ``confidence_level``, every claim about ``subject`` is true.

    Attributes
    ----------
    confidence_level : float
    method : str
    subject : str
        The predictor that the claims are about, as a noun phrase.
    scope : str
        The rows that they are about, such as "on new rows".
    assumptions : tuple of str
        What must be true for the claims to hold. Each also has a ``code`` and a ``void_if``.
    claims : tuple of Claim
    provenance : dict
        Row count, seed, hashes and library versions.
    notes : tuple of str
        Facts that a reader should know, on which the claims do not depend.
    cautions : tuple of (str, str)
        Findings that make the headline doubtful, each as a lead and an explanation.
    trail : dict
        The options that made it and a confusion matrix, for a run folder to record. They are no
        part of the certificate's JSON, its fingerprint or its equality.
    """

    confidence_level: float
    method: str
    subject: str
    scope: str = ""
    assumptions: tuple[Assumption, ...]
    claims: tuple[Claim, ...]
    provenance: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    cautions: tuple[Caution, ...] = ()
    format: int = FORMAT
    trail: Mapping[str, Any] = field(default_factory=dict, compare=False)
    is_edited: bool = field(default=False, compare=False)  # its file did not have its fingerprint

    def __post_init__(self) -> None:
        typed = (a if isinstance(a, Assumption) else Assumption(a) for a in self.assumptions)
        object.__setattr__(self, "assumptions", tuple(dict.fromkeys(typed)))
        object.__setattr__(self, "notes", tuple(dict.fromkeys(self.notes)))
        object.__setattr__(self, "cautions", tuple(Caution(*each) for each in self.cautions))
        object.__setattr__(self, "scope", self.scope or f"on new {self.unit}s")

    def assumes(self, kind: Assumption) -> bool:
        """Say whether an assumption has this one's code."""
        return any(each.code == kind.code for each in self.assumptions)

    @property
    def unit(self) -> str:
        """What the claims' n counts: "row" or "group"."""
        return Grouped.unit if self.assumes(Grouped.assumption) else Design.unit

    @property
    def earlier_tries(self) -> list[str]:
        """A fingerprint of each other certificate from these rows that this one replaced."""
        tries = self.provenance.get("earlier_tries")
        return [*map(str, tries)] if isinstance(tries, list) else []

    @cached_property
    def fingerprint(self) -> str:
        """A SHA-256 of all that it says. A rerun gives the same one."""
        return checksum(as_document(vars(self)))

    def amended(
        self,
        *,
        assumptions: Sequence[Assumption] = (),
        notes: Sequence[str] = (),
        cautions: Sequence[Caution] = (),
        provenance: Mapping[str, Any] | None = None,
        trail: Mapping[str, Any] | None = None,
        **replaced: Any,
    ) -> "Certificate":
        """Return a copy with these additions, and with any other fields replaced."""
        return replace(
            self,
            assumptions=(*self.assumptions, *assumptions),
            notes=(*self.notes, *notes),
            cautions=(*self.cautions, *cautions),
            provenance={**self.provenance, **(provenance or {})},
            trail={**self.trail, **(trail or {})},
            **replaced,
        )

    def __getitem__(self, metric: str) -> Claim:
        """Return the claim about ``metric`` for the whole population."""
        return self.claim(metric)

    def claim(self, metric: str, *, of: object = None, subgroup: str | None = None) -> Claim:
        """Return the claim about ``metric``, for one class or one subgroup if named."""
        found = [c for c in self.claims if c.metric == metric and c.subgroup == subgroup]
        if of is not None:
            found = [c for c in found if c.of == str(of)]
        if len(found) == 1:
            return found[0]
        if found:
            options = ", ".join(repr(c.of) for c in found[:20])
            raise KeyError(f"Use certificate.claim({metric!r}, of=...) with one of {options}.")
        names = ", ".join(name_claim(c) for c in self.claims[:20])
        raise KeyError(f"No such claim about {metric!r}. This certificate has: {names}.")

    def to_frame(self) -> "pd.DataFrame":
        """Return a row for each claim, with its numbers unrounded."""
        import pandas as pd

        names = [each.name for each in fields(Claim) if each.name != "inputs"]
        return pd.DataFrame(
            [[getattr(c, name) for name in names] for c in self.claims], columns=names
        )

    def to_json(self) -> str:
        """Return the certificate as JSON text, in the format that it was made in."""
        # Writing an edited one again must not make it whole.
        return write_fields(vars(self), None if self.is_edited else self.fingerprint)

    @classmethod
    def from_json(cls, text: str | bytes) -> "Certificate":
        """Read JSON text that this or any earlier version wrote. Call :meth:`verify` next."""
        return cls(**read_fields(text))

    def verify(self) -> bool:
        """Recompute every claim from its inputs, and add up the failure budget.

        This needs neither data nor model, so it checks the arithmetic, not that the inputs were
        counted honestly or that the assumptions hold.

        Returns
        -------
        True

        Raises
        ------
        VerificationError
        """
        problems = [*claim_faults(self)]
        if not problems and self.format < SEALED_FROM:
            problems += clashing_counts(self)
        if self.is_edited:
            problems.append("It was changed after it was written: its fingerprint differs.")
        if not self.claims:
            problems.append("It makes no claim.")
        allowed = Budget.from_confidence(self.confidence_level).delta
        spent = math.fsum(claim.delta for claim in paid_claims(self.claims))
        if self.assumes(SET_TARGETS):  # fixed targets that stand or fall together share one event
            spent = max((claim.delta for claim in self.claims), default=0)
        if not spent <= allowed * (1 + 1e-12):
            problems.append(
                f"Its claims fail with probability up to {spent:.6g}, but a confidence level of "
                f"{self.confidence_level} allows only {allowed:.6g}."
            )
        if problems:
            raise VerificationError(problems)
        return True

    def __str__(self) -> str:
        return as_text(View.of(self))

    def __repr__(self) -> str:
        return f"<Certificate: {View.of(self).headline}>"

    def _repr_html_(self) -> str:
        return as_html(View.of(self))


def paid_claims(claims: Sequence[Claim]) -> list[Claim]:
    """Leave out each claim that only restates another, as accuracy does error: it costs nothing.

    Both apply one theorem to the same counts at the same level, so they fail together.
    """

    def basis(claim: Claim) -> tuple[object, ...]:
        inputs = {name: each for name, each in claim.inputs.items() if name != "scale"}
        return claim.theorem, inputs, claim.n, claim.delta

    by_name = {(claim.metric, claim.of, claim.subgroup): claim for claim in claims}
    paid = []
    for claim in claims:
        same_as = metric_named(claim.metric).same_as
        other = by_name.pop((same_as, claim.of, claim.subgroup), None) if same_as else None
        if other is None or basis(other) != basis(claim):
            paid.append(claim)
    return paid


def make_certificate(
    claims: Sequence[Claim],
    *,
    n_rows: int,
    seed: int | None,
    data: Sequence[object] = (),
    libraries: Sequence[str] = (),
    **terms: Any,
) -> Certificate:
    """Build a certificate, and record where it came from. ``terms`` are its other fields.

    With no ``data`` there is no hash, for when it must stay secret.
    """
    names = ("riskbound", "numpy", "scipy", *libraries)
    provenance = {
        "n_rows": int(n_rows),
        "seed": None if seed is None else int(seed),
        "data_sha256": hash_values(*data) if data else None,
        "model_sha256": None,
        "versions": {"python": platform.python_version()} | {n: _version(n) for n in names},
    }
    terms["confidence_level"] = float(terms["confidence_level"])
    return Certificate(claims=tuple(claims), provenance=provenance, **terms)


_version = cache(version)
