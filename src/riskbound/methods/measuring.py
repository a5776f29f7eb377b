"""Methods that have honest test rows, and so can report plain figures beside their claims."""

from dataclasses import dataclass, field

from riskbound.certificate import Certificate
from riskbound.evaluation.measured import MEASURED, Figures
from riskbound.methods.method import Method, Outcome
from riskbound.selection.problem import Problem


@dataclass(frozen=True, kw_only=True)
class MeasuredOutcome(Outcome):
    """An outcome with the plain figures behind its capped losses, if it has any."""

    measured: Figures = field(default_factory=dict)


class MeasuringMethod(Method):
    """A method whose certificate records those figures."""

    def certificate(self, problem: Problem, outcome: Outcome) -> Certificate:
        certificate = super().certificate(problem, outcome)
        if isinstance(outcome, MeasuredOutcome) and outcome.measured:
            return certificate.amended(provenance={MEASURED: outcome.measured})
        return certificate
