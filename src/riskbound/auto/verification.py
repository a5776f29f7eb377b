"""What ``verify`` found, and how it is put to a reader who may stop at the first line."""

import json
from dataclasses import dataclass, field

from riskbound._base.refusal import Message
from riskbound.certificate import Certificate
from riskbound.report.record import facts, gate


@dataclass(repr=False)
class Verification:
    """What :func:`riskbound.verify` found. It is true if all that was asked about holds.

    So it is false if a check or a requirement failed, or if data were given and not recounted.

    Attributes
    ----------
    certificate : Certificate
    problems : list of str
        Why the run does not verify.
    checked, unchecked : list of str
        What was found to hold, and what could not be checked.
    recounted : bool or None
        Whether the claims were counted again from the data; None if none were given.
    """

    certificate: Certificate
    problems: list[str] = field(default_factory=list)
    checked: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    recounted: bool | None = None
    _statement: str = ""
    _gap: str = ""  # the gravest of what is unchecked, in a few words
    _why_uncounted: str = ""

    @property
    def verified(self) -> bool:
        """Whether no check failed."""
        return not self.problems

    @property
    def passed(self) -> bool | None:
        """Whether the run met its requirements; None if it records none, or does not verify."""
        found = gate(self.certificate.trail) if self.verified else None
        return None if found is None else found.passed

    def __bool__(self) -> bool:
        return self.verified and self.passed is not False and self.recounted is not False

    @property
    def headline(self) -> str:
        """The outcome, in a line."""
        if self.problems:
            return "This does not verify. Do not rely on it."
        found = gate(self.certificate.trail)
        if found and not found.passed:
            uncounted = " The claims were NOT recounted." if self.recounted is False else ""
            return f"{found.lead} No check found a fault in the record of that failure.{uncounted}"
        if self.recounted is False:
            return "NOT recounted: the claims could not be checked against these data."
        if self._gap:
            counted = " The claims were recounted from the data." if self.recounted else ""
            outcome = f"Verified in part: {self._gap}.{counted}"
        else:
            outcome = "Verified, and recounted from the data." if self.recounted else "Verified."
        return f"{outcome} {found.lead}" if found else outcome

    def _skip(self, what: str, gap: str) -> None:
        """Note what could not be checked. The headline names the first ``gap``."""
        self.unchecked.append(what)
        self._gap = self._gap or gap

    def to_json(self) -> str:
        """Return the findings as JSON text."""
        names = ("verified", "passed", "recounted", "headline", "problems", "checked", "unchecked")
        found = {name: getattr(self, name) for name in names}
        if self.verified:
            found["fingerprint"] = self.certificate.fingerprint
            found["requirements"] = self.certificate.trail.get("requirements", [])
        return json.dumps(found)

    @property
    def details(self) -> Message:
        """The problems; or else what a reader should compare with the page, and the checks."""
        lines: list[object] = [*self.problems]
        if self.verified:
            lines += [self._why_uncounted] if self._why_uncounted else []
            found = gate(self.certificate.trail)
            lines += [each["text"] for each in found.verdicts] if found else []
            lines += ["", self._statement, ""]
            lines += [f"{name}: {text}" for name, text in facts(self.certificate.trail).items()]
            lines += [f"Fingerprint: {self.certificate.fingerprint}", "", "Checked:"]
            lines += [f"  - {each}" for each in self.checked]
            limits = ["the assumptions, and who made it: nothing here is signed."]
            if self.recounted is None:
                limits.insert(0, Message("the counts. To recount them, pass {data}."))
            lines.append("Not checked:")
            lines += [Message.of("  - ", each) for each in (*self.unchecked, *limits)]
        return Message.of(*[part for line in lines for part in ("\n", line)][1:])

    def __str__(self) -> str:
        return f"{self.headline}\n{self.details}"

    def __repr__(self) -> str:
        return f"<Verification: {self.headline}>"
