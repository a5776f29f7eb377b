"""What a certificate of paired differences says about the models' ranks."""

import math
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

from riskbound._base.formatting import format_chance, format_level, format_number
from riskbound._base.refusal import Refusal
from riskbound._base.words import counted, list_some
from riskbound.bounds.budget import Budget
from riskbound.certificate import Certificate, Claim
from riskbound.certificate.notebook import as_html, html_table
from riskbound.certificate.text import align, as_text
from riskbound.certificate.view import (
    AGAINST_BASELINE,
    COMPARISON,
    View,
    describe_claim,
    format_bound,
)
from riskbound.evaluation.baseline_comparison import BaselineComparison
from riskbound.metrics.given import DIFFERENCE, LOSS, LOSS_DIFFERENCE, SCORE
from riskbound.metrics.paired import Own, name_pair
from riskbound.sampling import Independent
from riskbound.sampling.judged import FIXED_JUDGE

FOR_THE_BEST = "spends_rest_on_best"  # the key in a certificate's provenance
_NAMED_IN_HEADLINE = 5
_GIVEN_UP = 0.045


def pair_budget(budget: Budget, n_models: int) -> Budget:
    """Return each pair's share of ``budget``, for both sides. The rest rules models out as best.

    An equal split gives each side ``a = delta / (k (k - 1))``. Past two models it gets ``a^1.045``.
    A margin grows no faster than about ``log(1 / a)``, so that widens it by under 5%.
    """
    share = budget.split(n_models * (n_models - 1) // 2)
    kept = math.exp(_GIVEN_UP * share.split(2).log_delta)
    return share.share(kept) if n_models > 2 else share


@dataclass(frozen=True, repr=False)
class Comparison:
    """Models' differences and ranks, all right together at the certificate's confidence.

    Attributes
    ----------
    certificate : Certificate
        A two-sided claim for each pair of models, and for each model if ``own_bounds`` was asked
        for. All the rest follows from it.
    means : dict of str to float
        Each model's measured mean, best first. These are estimates, not claims.
    ranks : dict of str to (int, int)
        Each model's best and worst possible rank, from 1, in the same order: one more than the
        models shown to beat it, and all the models less those that it is shown to beat. Models
        whose true means are exactly equal count as ranked in the order in which they were given.
    could_tie : list of str
        The models that only the test of the best rules out. None is better than all the others,
        but each could equal the best.
    higher_is_better : bool
    """

    certificate: Certificate
    means: dict[str, float]
    ranks: dict[str, tuple[int, int]]
    could_tie: list[str]
    higher_is_better: bool
    _claims: dict[tuple[str, str], Claim]
    _own: dict[str, Claim]

    @classmethod
    def from_certificate(cls, certificate: Certificate) -> "Comparison":
        """Rebuild a comparison from the certificate that :func:`riskbound.compare` made."""
        means, claims, own = _read(certificate)
        higher_is_better = certificate.claims[0].metric == DIFFERENCE.name
        best, worst = dict.fromkeys(means, 1), dict.fromkeys(means, len(means))
        for (first, second), claim in claims.items():
            if claim.lower > 0 or claim.upper < 0:
                first_wins = (claim.lower > 0) == higher_is_better
                worst[first if first_wins else second] -= 1
                best[second if first_wins else first] += 1
        sign = -1 if higher_is_better else 1
        order = sorted(means, key=lambda name: (sign * means[name], name))
        running = [name for name in order if best[name] == 1]
        could_tie: list[str] = []
        if certificate.provenance.get(FOR_THE_BEST):
            beaten = _ruled_out(running, order, claims, certificate)
            could_tie = beaten if beaten != running else []
            best |= dict.fromkeys(could_tie, 2)
            if [*best.values()].count(1) == 1:
                worst[min(best, key=best.__getitem__)] = 1
        ranks = {name: (best[name], worst[name]) for name in order}
        means = {name: means[name] for name in order}
        return cls(certificate, means, ranks, could_tie, higher_is_better, claims, own)

    @property
    def could_be_best(self) -> list[str]:
        """The truly best model is among these. Any that ties with it is here or in `could_tie`."""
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

    def own(self, model: object) -> Claim:
        """Return the claim about one model's own mean, if ``own_bounds`` was asked for."""
        if str(model) not in self._own:
            raise KeyError(f"Pass own_bounds=True, and name one of {list_some(self.means, 20)}.")
        return self._own[str(model)]

    @property
    def own_claims(self) -> list[Claim]:
        """Those of all the models, best first."""
        return [self._own[name] for name in self.means if name in self._own]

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
        end = "."
        if tied := self.could_tie:
            who = tied[0] if len(tied) == 1 else f"{len(tied)} others"
            end = f", though {who} could tie with it."
        if len(best) == 1:
            verdict = f"is better than {(self.means.keys() - best).pop()}" if total == 2 else ""
            return f"{opening}, {best[0]} {verdict or f'is the best of these {total} models'}{end}"
        if len(best) == total:
            which = "either model" if total == 2 else f"any of these {total} models"
            return f"{opening}, {which} could be the best: the data rule none out."
        opening += f", the best of these {total} models is"
        if len(best) > _NAMED_IN_HEADLINE:
            which = "are not ruled out" if tied else "no other is shown to beat"
            return f"{opening} among the {len(best)} that {which}{end}"
        return f"{opening} {', '.join(best[:-1])} or {best[-1]}{end}"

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
        """A header, and each model's name, mean, possible ranks and any own bound, as text."""
        size, span = max(map(abs, self.means.values())), self.certificate.claims[0].limits[1]
        rows = [["Model", "Mean score" if self.higher_is_better else "Mean loss", "Rank", ""]]
        verdict = "best" if len(self.could_be_best) == 1 else "could be best"
        remarks = dict.fromkeys(self.could_be_best, verdict)
        remarks |= dict.fromkeys(self.could_tie, "could tie for best")
        for name, (best, worst) in self.ranks.items():
            mean = format_number(self.means[name], size=size, margin=span / 1000)
            rows.append([name, mean, format_ranks(best, worst), remarks.get(name, "")])
        if self._own:
            for row, text in zip(
                rows, ["Guarantee", *map(format_bound, self.own_claims)], strict=True
            ):
                row.insert(2, text)
        return rows

    @property
    def tie_note(self) -> str:
        """What the ranks mean for the models that could tie, if there are any."""
        tied = list_some(self.could_tie)
        return (
            f"A test of the best, more sensitive than the pairs, leaves {tied} at most a tie for "
            "first. Models that tie exactly are ranked in the order given."
        ) * bool(tied)

    @property
    def _uses(self) -> list[str]:
        uses = [counted(len(self._claims), "pair")] + ["the models' own bounds"] * bool(self._own)
        return uses + ["a test of the best"] * bool(self.certificate.provenance.get(FOR_THE_BEST))

    def __str__(self) -> str:
        certificate, (leader, runner_up, *_) = self.certificate, self.means
        gap = describe_claim(self.claim_about(leader, runner_up), certificate.unit)
        lines = [*align(self.table, right={1}), gap[0].upper() + gap[1:].removesuffix(".") + "."]
        if len(certificate.claims) > 1:
            budget = format_chance(1 - certificate.confidence_level)
            *uses, last = self._uses
            lines.append(
                f"All of this holds together: the {budget} failure budget is shared by "
                f"{', '.join(uses)}{' and ' * bool(uses)}{last}."
            )
        if self.could_tie:
            lines.append(self.tie_note)
        if len(self.could_be_best) > 1:
            lines.append("Models that are not told apart may still differ.")
        return as_text(self.view, lines)

    def __repr__(self) -> str:
        return f"<Comparison: {self.headline}>"

    def _repr_html_(self) -> str:
        header, *rows = self.table
        return as_html(self.view, html_table(header, rows), notes=[*filter(None, [self.tie_note])])


def format_ranks(best: int, worst: int) -> str:
    """Give "2 to 5", or "2" where the rank is settled."""
    return str(best) if best == worst else f"{best} to {worst}"


def read_comparison(certificate: Certificate) -> Comparison | BaselineComparison:
    """Rebuild whichever kind of comparison a certificate holds."""
    kind = BaselineComparison if certificate.method == AGAINST_BASELINE else Comparison
    return kind.from_certificate(certificate)


def _ruled_out(
    running: list[str],
    order: list[str],
    claims: dict[tuple[str, str], Claim],
    certificate: Certificate,
) -> list[str]:
    """Return the models in the running that one measured above them beats, at a larger budget.

    Notes
    -----
    Let each side of a pair have ``a``, and let ``r`` be the budget that no claim spent. Call the
    truly best model ``b`` (the first given, if several tie). It is ruled out only if one of the
    ``k - 1`` bounds on another model's lead over ``b`` is wrong at ``a + r / (k - 1)``. A bound
    only tightens as its budget grows, so that event includes the same bound being wrong at ``a``.
    Those ``k - 1`` events and the other sides' events add up to the claims' budget plus ``r``.

    Only ``b`` is protected. A model returned here may equal it, and is not shown to be worse.
    """
    spent = math.fsum(claim.delta for claim in certificate.claims)
    rest = max(0.0, Budget.from_confidence(certificate.confidence_level).delta - spent)
    higher_is_better = certificate.claims[0].metric == DIFFERENCE.name

    def beats(winner: str, loser: str) -> bool:
        is_first = (winner, loser) in claims
        claim = claims[winner, loser] if is_first else claims[loser, winner]
        gap = abs(claim.estimate or 0)
        if gap < min(abs(claim.lower), abs(claim.upper)):
            return False  # its margin would have to halve, so save the time
        side = "lower" if is_first == higher_is_better else "upper"
        delta = claim.delta / 2 + rest / (len(order) - 1)
        _, lower, upper = replace(
            claim, delta=delta, inputs={**claim.inputs, "side": side}
        ).recompute()
        return lower > 0 or upper < 0

    return [name for name in running if any(beats(b, name) for b in order[: order.index(name)])]


def _read(
    certificate: Certificate,
) -> tuple[dict[str, float], dict[tuple[str, str], Claim], dict[str, Claim]]:
    """Return the models' means, each pair's claim and any own claims, if they all agree."""
    listed: Any = certificate.provenance.get("means")
    # A judge corrects each pair by itself, so their gaps need not add up.
    slack = 2 if certificate.assumes(FIXED_JUDGE) and len(certificate.claims) > 1 else 1e-6
    try:
        means = {str(name): float(mean) for name, mean in listed}
        pairs = list(combinations(means, 2))
        claims = dict(zip(pairs, certificate.claims[: len(pairs)], strict=True))
        rest = certificate.claims[len(pairs) :]
        own = dict(zip(means, rest, strict=True)) if rest else {}
        metrics = {claim.metric for claim in claims.values()}
        own_name = Own(SCORE if metrics == {DIFFERENCE.name} else LOSS).name
        is_sound = metrics in ({DIFFERENCE.name}, {LOSS_DIFFERENCE.name}) and all(
            claim.of == name_pair(a, b)
            and claim.estimate is not None
            and abs(means[a] - means[b] - claim.estimate) <= slack * claim.inputs["scale"][1]
            for (a, b), claim in claims.items()
        )
        is_sound &= all((claim.metric, claim.of) == (own_name, n) for n, claim in own.items())
    except (TypeError, ValueError, LookupError):
        is_sound = False
    if certificate.method != COMPARISON or not is_sound:
        raise Refusal(
            "This certificate is not a comparison, or its list of models does not match its "
            "claims. Give one that compare made, unchanged."
        )
    return means, claims, own
