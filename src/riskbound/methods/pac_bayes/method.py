"""The ``PACBayes`` method: what it covers, and how it fits and bounds one candidate."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskbound._base.refusal import Message, Refusal
from riskbound.bounds.budget import Budget
from riskbound.certificate.assumptions import KNOWN_CLASSES
from riskbound.methods.loop import Bounded, BoundingMethod, Sample
from riskbound.methods.method import describe_model
from riskbound.methods.pac_bayes.bagging import ENSEMBLES, check_ensemble, grow
from riskbound.methods.pac_bayes.theorems import (
    check_question,
    choose_theorem,
    is_boltzmann,
    is_vote,
    needs_common_rows,
    needs_pairs,
    state_claim,
)
from riskbound.methods.pac_bayes.voters import (
    VoterLosses,
    boltzmann_weights,
    divergence_from_uniform,
    optimise_weights,
    score_voters,
    vote_error,
)
from riskbound.models.finite_class import FiniteClass
from riskbound.models.gibbs_linear import GibbsLinearClassifier
from riskbound.models.majority_vote import MajorityVote
from riskbound.models.random_pick import RandomPick
from riskbound.selection.problem import Problem

_MOST_PAIRED_VOTERS = 5_000
_TWO_CLASSES = KNOWN_CLASSES.worded(
    "the population has no class beyond the two that these rows show"
)


@dataclass(eq=False, repr=False)
class PACBayes(BoundingMethod):
    """Certify a hard majority vote, or a Gibbs predictor, on the rows that it learned from.

    It covers three kinds of final estimator:

    - ``RandomForestClassifier``, ``ExtraTreesClassifier(bootstrap=True)`` and
      ``BaggingClassifier``: the members' hard vote, or a random pick among them, certified on
      their out-of-bag rows. The matching regressors get the random pick. For "bernstein",
      "boltzmann" and "lever" the members learn from the set-aside rows alone.
    - ``GibbsLinearClassifier``.
    - ``FiniteClass``: a posterior over your own rules or pretrained models.

    Parameters
    ----------
    bound : str, default "auto"
        For a vote: "cantelli" (the default), "first-order", "tandem", "split-kl", "c1", "c2" or
        "boltzmann". For a Gibbs predictor: "kl" (the default), "mcallester", "bernstein",
        "boltzmann" or "lever". ``GibbsLinearClassifier`` takes "kl", "mcallester" and
        "first-order". Choose before seeing any result.
    predictor : {"auto", "vote", "gibbs"}, default "auto"
        What to return and certify. A Gibbs predictor draws a fresh voter for every row. "auto"
        follows ``bound``, and otherwise gives a forest's vote, a finite class's Gibbs predictor,
        or what ``GibbsLinearClassifier`` was asked for.
    weights : {"auto", "uniform", "optimised"}, default "auto"
        The voters' weights. "optimised" minimises the bound, at no cost in confidence. "auto" is
        uniform for a vote, and optimised for a Gibbs predictor.
    gamma : float, optional
        For "boltzmann" and "lever", whose weights are proportional to ``exp(-gamma * mean
        loss)``. By default ``2 sqrt(n ln(number of voters))``.
    set_aside : float or int, default 0.3
        The share (or number) of rows that fit transformers, caps and priors, and then do not
        count in n. None are set aside unless something needs them.
    prior : sequence of float, optional
        A positive weight per candidate, fixed beforehand, by which they share the budget.

    Notes
    -----
    After scoring out of bag, the search has ``out_of_bag_``: for each member, a mask of the rows
    that it never saw, among those not set aside.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.ensemble import RandomForestClassifier
    >>> from riskbound import CertifiedSearch
    >>> search = CertifiedSearch(RandomForestClassifier(20), method=PACBayes())
    >>> search.fit(*load_breast_cancer(return_X_y=True)).certificate_["error"].upper < 0.4
    True
    """

    name = "pac-bayes"

    bound: str = "auto"
    _: KW_ONLY
    predictor: str = "auto"
    weights: str = "auto"
    gamma: float | None = None
    set_aside: float = 0.3
    prior: Sequence[float] | None = None

    def check(self, estimator: Any, problem: Problem) -> None:
        kind = type(estimator)
        if kind not in (*ENSEMBLES, FiniteClass, GibbsLinearClassifier):
            raise Refusal(
                f"PACBayes needs a distribution over predictors, and {kind.__name__} has none that "
                "it knows. It covers RandomForestClassifier, ExtraTreesClassifier, "
                "BaggingClassifier (around any classifier), GibbsLinearClassifier and FiniteClass, "
                "but not their subclasses. HoldOut certifies any estimator."
            )
        if kind is GibbsLinearClassifier:
            estimator.check_parameters()
            if (n_classes := len(np.unique(problem.data.y))) > 2:
                raise Refusal(
                    f"GibbsLinearClassifier separates two classes, but there are {n_classes}. "
                    "PACBayes certifies a RandomForestClassifier on any number."
                )
        theorem = self._theorem(estimator)
        self._check_weights(estimator, theorem)
        check_question(theorem, problem.loss(self.option), problem)
        if kind in ENSEMBLES:
            check_ensemble(estimator, problem.n_rows, out_of_bag=self._is_out_of_bag(estimator))
        if needs_pairs(theorem):
            n_voters = estimator.n_estimators if kind in ENSEMBLES else len(estimator.rules)
            if n_voters > _MOST_PAIRED_VOTERS:
                raise Refusal(
                    f"This bound compares every pair of voters, so it takes at most "
                    f"{_MOST_PAIRED_VOTERS:,}, not {n_voters:,}. Use bound='first-order'."
                )

    def needs_set_aside(self, estimator: Any) -> bool:
        if type(estimator) is GibbsLinearClassifier:
            return estimator.needs_set_aside
        return type(estimator) in ENSEMBLES and not self._is_out_of_bag(estimator)

    def fit_and_bound(self, estimator: Any, sample: Sample, budget: Budget) -> Bounded:
        if type(estimator) is GibbsLinearClassifier:
            return self._bound_linear(estimator, sample, budget)
        if self._is_out_of_bag(estimator):
            members, counted = grow(estimator, sample.X, sample.y)
            source = f"members of {describe_model(estimator)}, each fitted on its own bag of rows"
        else:
            if type(estimator) is FiniteClass:
                members, source = _each_rule(estimator, sample), "listed rules"
            else:
                members = grow(estimator, sample.X_aside, np.asarray(sample.y_aside))[0]
                source = f"members of {describe_model(estimator)}, fitted on the set-aside rows"
            counted = np.ones((len(members), len(sample.y)), dtype=bool)
        return self._bound_voters(estimator, members, counted, source, sample, budget)

    def _theorem(self, estimator: Any) -> str:
        return choose_theorem(estimator, self.bound, self.predictor)

    def _check_weights(self, estimator: Any, theorem: str) -> None:
        if self.weights not in ("auto", "uniform", "optimised"):
            raise Refusal(
                f"weights must be 'auto', 'uniform' or 'optimised', not {self.weights!r}."
            )
        if is_boltzmann(theorem) and self.weights != "auto":
            raise Refusal(
                f"bound={self.bound!r} holds only for the Boltzmann weights that gamma fixes. "
                "Leave weights='auto', or choose another bound."
            )
        if type(estimator) is GibbsLinearClassifier and self.weights == "uniform":
            raise Refusal("GibbsLinearClassifier always optimises. Leave weights='auto'.")
        if self.gamma is not None and not is_boltzmann(theorem):
            raise Refusal("gamma applies only to bound='boltzmann' or 'lever'. Leave it out.")
        if self.gamma is not None and not (
            isinstance(self.gamma, Real) and 0 <= self.gamma < 1e100
        ):
            raise Refusal(f"gamma must be a finite number, at least 0, not {self.gamma!r}.")

    def _is_out_of_bag(self, estimator: Any) -> bool:
        return type(estimator) in ENSEMBLES and not needs_common_rows(self._theorem(estimator))

    def _bound_linear(self, model: Any, sample: Sample, budget: Budget) -> Bounded:
        theorem = self._theorem(model)
        model.set_params(predictor="vote" if is_vote(theorem) else "gibbs")
        model.fit_posterior(
            sample.X, sample.y, sample.X_aside, sample.y_aside, loss=sample.loss, delta=budget
        )
        inputs = {"mean": model.gibbs_loss_, "divergence": model.divergence_}
        subject = (
            f"the Gibbs predictor of {describe_model(model)}, which draws weights for each row"
        )
        if is_vote(theorem):
            inputs["vote_error"] = float(sample.loss(sample.y, model.predict(sample.X)).mean())
            subject = f"the deterministic vote of {describe_model(model)}"
        # Unless the set-aside rows name both classes, the certifying rows did.
        named_aside = sample.y_aside is not None and len(np.unique(sample.y_aside)) == 2
        return Bounded(
            model=model,
            claim=state_claim(theorem, inputs, len(sample.y), sample, budget),
            train_error=inputs.get("vote_error", model.gibbs_loss_),
            complexity=model.divergence_,
            subject=subject,
            assumptions=() if named_aside else (_TWO_CLASSES,),
        )

    def _bound_voters(
        self,
        estimator: Any,
        members: list[Any],
        counted: NDArray[np.bool_],
        source: str,
        sample: Sample,
        budget: Budget,
    ) -> Bounded:
        theorem, is_out_of_bag = self._theorem(estimator), self._is_out_of_bag(estimator)
        losses, ballots = score_voters(members, sample)
        usual_gamma = 2 * math.sqrt(len(sample.y) * math.log(len(members)))
        gamma = usual_gamma if self.gamma is None else float(self.gamma)
        evidence = VoterLosses.gather(theorem, losses, counted, gamma)

        weights = np.full(len(members), 1 / len(members))
        if is_boltzmann(theorem):
            weights = boltzmann_weights(evidence.means, gamma)
        elif self.weights == "optimised" or (self.weights == "auto" and not is_vote(theorem)):
            weights = optimise_weights(evidence, budget)

        inputs, model = evidence.inputs(weights), RandomPick(members, weights)
        subject, notes = f"a fresh random pick, for each row, among {len(members):,} {source}", []
        if is_vote(theorem):
            inputs["vote_error"] = vote_error(ballots, weights, counted, sample)
            model = MajorityVote(members, weights)
            subject = f"the hard majority vote of {len(members):,} {source}"
        if is_out_of_bag:
            scored = "member" if "mean" in inputs else "pair of members"
            notes.append(
                f"The error was measured out of bag, on {len(sample.y):,} rows; n is the fewest "
                f"that any {scored} left out."
            )
        return Bounded(
            model=model,
            claim=state_claim(theorem, inputs, evidence.n_samples, sample, budget),
            train_error=inputs.get("vote_error", float(weights @ evidence.means)),
            complexity=divergence_from_uniform(weights),
            subject=subject,
            notes=notes,
            attributes={"out_of_bag_": counted} if is_out_of_bag else {},
        )


def _each_rule(rules: FiniteClass, sample: Sample) -> list[FiniteClass]:
    """Return a predictor per rule. Any may get weight, so each passes the class's own checks."""
    members = []
    for index, rule in enumerate(rules.fit(sample.X, sample.y, sample.loss).rules):
        try:
            alone = FiniteClass([rule], regression=rules.regression)
            members.append(alone.fit(sample.X, sample.y, sample.loss))
        except ValueError as error:
            raise Refusal(Message.of(f"Rule {index}, taken alone, is refused. ", error)) from None
    return members
