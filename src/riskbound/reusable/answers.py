"""What a reusable holdout shows: one answer, and the history of them all."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from riskbound.certificate import Certificate, Claim
from riskbound.certificate.view import format_bound, name_claim


@dataclass(frozen=True, kw_only=True)
class Answer:
    """The answer to one query.

    Attributes
    ----------
    query : int
        Its number, from 1.
    name : str or None
    submitted : str
        When, in UTC.
    verdict : str
        Such as "best so far" or "no improvement".
    certificate : Certificate or None
        None where nothing may be revealed. It holds together with those of all other queries.
    is_repeat : bool
        These predictions were submitted before, and this is the answer recorded then.
    remarks : tuple of str
        Such as a doubt about how the predictions are written.
    """

    query: int
    name: str | None
    submitted: str
    verdict: str
    certificate: Certificate | None
    is_repeat: bool = False
    remarks: tuple[str, ...] = ()

    @property
    def claim(self) -> Claim | None:
        """The certificate's one claim."""
        return None if self.certificate is None else self.certificate.claims[0]

    @property
    def estimate(self) -> float | None:
        """The score that the mechanism revealed, which need not be the exact one."""
        return None if self.claim is None else self.claim.estimate

    @property
    def title(self) -> str:
        """The query's number and name."""
        return name_query(self.query, self.name)

    def to_dict(self) -> dict[str, Any]:
        """Return the answer as plain values, ready for JSON."""
        certificate = self.certificate and json.loads(self.certificate.to_json())
        return {**vars(self), "estimate": self.estimate, "certificate": certificate}

    def __str__(self) -> str:
        lines = [f"Q{self.title[1:]}: {self.verdict}.", *self.remarks]
        if self.is_repeat:
            lines.append(
                "These predictions were submitted before, so this is the recorded answer, about "
                "the model submitted then. No query was spent."
            )
        nothing = "Its score stays hidden, so it has no certificate."
        return "\n".join([*lines, str(self.certificate or nothing)])


@dataclass(frozen=True, kw_only=True)
class Status:
    """Every answer so far, and what is left. Looking costs nothing.

    Attributes
    ----------
    mechanism : str
    settings : dict
        The mechanism's, with defaults filled in.
    confidence_level : float
    n_rows : int
    history : tuple of Answer
    queries_left : int or None
        None for no limit.
    overfits_left : int or None
        Thresholdout's second budget.
    """

    mechanism: str
    settings: Mapping[str, Any]
    confidence_level: float
    n_rows: int
    history: tuple[Answer, ...]
    queries_left: int | None
    overfits_left: int | None

    @property
    def best(self) -> Answer | None:
        """The answer with the best guarantee. All hold together, so picking it is free."""
        bounds = [
            (claim.upper if claim.side == "upper" else -claim.lower, at)
            for at, answer in enumerate(self.history)
            if (claim := answer.claim)
        ]
        return self.history[min(bounds)[1]] if bounds else None

    @property
    def certificate(self) -> Certificate | None:
        """Every answer's claim in one certificate, so that ``verify`` adds up their budgets."""
        if self.best is None or self.best.certificate is None:
            return None
        claims = [
            replace(claim, of=", ".join(filter(None, [answer.title, claim.of])))
            for answer in self.history
            if (claim := answer.claim)
        ]
        subject = "the models submitted as these queries"
        return replace(self.best.certificate, claims=tuple(claims), subject=subject)

    def to_dict(self) -> dict[str, Any]:
        """Return the status as plain values, ready for JSON."""
        history = [answer.to_dict() for answer in self.history]
        return {**vars(self), "history": history, "best": self.best and self.best.query}

    def __str__(self) -> str:
        left = "no limit" if self.queries_left is None else f"{self.queries_left:,}"
        lines = [f"Queries used: {len(self.history):,}. Left: {left}."]
        if self.overfits_left is not None:
            lines[0] += f" Noisy answers left: {self.overfits_left:,}."
        if (best := self.best) and best.claim:
            said = f"{name_claim(best.claim)} {format_bound(best.claim)}"
            lines.append(f"The best guarantee is for {best.title}: {said}.")
        return "\n".join(lines)


def name_query(number: int, name: str | None) -> str:
    """Return "query 3", with any name after it."""
    return f"query {number}" + (f" ({name})" if name else "")
