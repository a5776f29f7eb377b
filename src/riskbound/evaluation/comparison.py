"""What a certificate of paired differences says about the models' ranks."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

from riskbound._base.formatting import format_chance, format_level, format_number
from riskbound._base.refusal import Refusal
from riskbound._base.words import list_some
from riskbound.certificate import Certificate, Claim
from riskbound.certificate.notebook import as_html, html_table
from riskbound.certificate.text import align, as_text
from riskbound.certificate.view import COMPARISON, View, describe_claim
from riskbound.metrics.given import DIFFERENCE, LOSS_DIFFERENCE
from riskbound.sampling import Independent

_NAMED_IN_HEADLINE = 5


def name_pair(first: str, second: str) -> str:
    """Give a claim's ``of``."""
    return f"{first} - {second}"


@dataclass(frozen=True, repr=False)
class Comparison:
    """Models' differences and ranks, all right together at the certificate's confidence.

    Attributes
    ----------
    certificate : Certificate
        A two-sided claim for each pair of models. All the rest follows from it.
    means : dict of str to float
        Each model's measured mean, best first. These are estimates, not claims.
    ranks : dict of str to (int, int)
        Each model's best and worst possible rank, from 1, in the same order.
    higher_is_better : bool
    """

    certificate: Certificate
    means: dict[str, float]
    ranks: dict[str, tuple[int, int]]
    higher_is_better: bool
    _claims: dict[tuple[str, str], Claim]

    @classmethod
    def from_certificate(cls, certificate: Certificate) -> "Comparison":
        """Rebuild a comparison from the certificate that :func:`riskbound.compare` made."""
        means, claims = _read(certificate)
        higher_is_better = certificate.claims[0].metric == DIFFERENCE.name
        best, worst = dict.fromkeys(means, 1), dict.fromkeys(means, len(means))
        for (first, second), claim in claims.items():
            if claim.lower > 0 or claim.upper < 0:
                first_wins = (claim.lower > 0) == higher_is_better
                worst[first if first_wins else second] -= 1
                best[second if first_wins else first] += 1
        sign = -1 if higher_is_better else 1
        order = sorted(means, key=lambda name: (sign * means[name], name))
        ranks = {name: (best[name], worst[name]) for name in order}
        return cls(certificate, {n: means[n] for n in order}, ranks, higher_is_better, claims)

    @property
    def could_be_best(self) -> list[str]:
        """The models that no other is shown to beat. The truly best one is among them."""
        return [name for name, (best, _) in self.ranks.items() if best == 1]

    def difference(self, first: object, second: object) -> Claim:
        """Return the claim about the mean of ``first`` less the mean of ``second``."""
        a, b = str(first), str(second)
        if (a, b) in self._claims:
            return self._claims[a, b]
        if (b, a) not in self._claims:
            raise KeyError(f"Name two different models among {list_some(self.means, 20)}.")
        claim = self._claims[b, a]
        return replace(
            claim,
            of=name_pair(a, b),
            estimate=None if claim.estimate is None else 0.0 - claim.estimate,
            lower=-claim.upper,
            upper=-claim.lower,
            inputs={**claim.inputs, "scale": [-end for end in claim.inputs["scale"]]},
        )

    def claim_about(self, first: str, second: str) -> Claim:
        """Return the stored claim about two models: the one given first, less the other."""
        return self._claims.get((first, second)) or self._claims[second, first]

    @property
    def headline(self) -> str:
        """The verdict, in a sentence."""
        opening = f"With {format_level(self.certificate.confidence_level)} confidence"
        if self.certificate.scope != Independent(n_rows=0).scope:
            opening += f", {self.certificate.scope}"
        best, total = self.could_be_best, len(self.means)
        if len(best) == 1:
            verdict = f"is better than {list(self.means)[1]}" if total == 2 else ""
            return f"{opening}, {best[0]} {verdict or f'is the best of these {total} models'}."
        if len(best) == total:
            which = "either model" if total == 2 else f"any of these {total} models"
            return f"{opening}, {which} could be the best: the data rule none out."
        opening += f", the best of these {total} models is"
        if len(best) > _NAMED_IN_HEADLINE:
            return f"{opening} among the {len(best)} that no other is shown to beat."
        return f"{opening} {', '.join(best[:-1])} or {best[-1]}."

    @property
    def view(self) -> View:
        """The certificate in words, under the verdict."""
        return replace(
            View.of(self.certificate),
            headline=self.headline,
            bound="",
            cautions=list(self.certificate.cautions),
        )

    @property
    def table(self) -> list[list[str]]:
        """A header, and each model's name, mean and possible ranks, as text."""
        size, span = max(map(abs, self.means.values())), self.certificate.claims[0].limits[1]
        rows = [["Model", "Mean score" if self.higher_is_better else "Mean loss", "Rank", ""]]
        verdict = "best" if len(self.could_be_best) == 1 else "could be best"
        for name, (best, worst) in self.ranks.items():
            mean = format_number(self.means[name], size=size, margin=span / 1000)
            rows.append([name, mean, format_ranks(best, worst), verdict if best == 1 else ""])
        return rows

    def __str__(self) -> str:
        certificate, (leader, runner_up, *_) = self.certificate, self.means
        gap = describe_claim(self.claim_about(leader, runner_up), certificate.unit)
        lines = [*align(self.table, right={1}), gap[0].upper() + gap[1:].removesuffix(".") + "."]
        if len(certificate.claims) > 1:
            budget = format_chance(1 - certificate.confidence_level)
            lines.append(
                f"All the rank ranges hold together: the {budget} failure budget is split equally "
                f"among {len(certificate.claims):,} pairs."
            )
        if len(self.could_be_best) > 1:
            lines.append("Models that are not told apart may still differ.")
        return as_text(self.view, lines)

    def __repr__(self) -> str:
        return f"<Comparison: {self.headline}>"

    def _repr_html_(self) -> str:
        header, *rows = self.table
        return as_html(self.view, html_table(header, rows))


def format_ranks(best: int, worst: int) -> str:
    """Give "2 to 5", or "2" where the rank is settled."""
    return str(best) if best == worst else f"{best} to {worst}"


def _read(certificate: Certificate) -> tuple[dict[str, float], dict[tuple[str, str], Claim]]:
    """Return the models' means and each pair's claim, if they agree with each other."""
    listed: Any = certificate.provenance.get("means")
    try:
        means = {str(name): float(mean) for name, mean in listed}
        claims = dict(zip(combinations(means, 2), certificate.claims, strict=True))
        metrics = {claim.metric for claim in certificate.claims}
        is_sound = metrics in ({DIFFERENCE.name}, {LOSS_DIFFERENCE.name}) and all(
            claim.of == name_pair(a, b)
            and claim.estimate is not None
            and abs(means[a] - means[b] - claim.estimate) <= 1e-6 * claim.inputs["scale"][1]
            for (a, b), claim in claims.items()
        )
    except (TypeError, ValueError, LookupError):
        is_sound = False
    if certificate.method != COMPARISON or not is_sound:
        raise Refusal(
            "This certificate is not a comparison, or its list of models does not match its "
            "claims. Give one that compare made, unchanged."
        )
    return means, claims
