"""The ``PACBayes`` method: what it covers, and how it fits and bounds one candidate."""

import math
from collections.abc import Sequence
from copy import copy
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.neural_network import MLPRegressor

from riskbound._base.refusal import HOLD_OUT, Message, Refusal
from riskbound.bounds.budget import Budget
from riskbound.bounds.registry import find_theorem
from riskbound.certificate.assumptions import KNOWN_CLASSES
from riskbound.methods.loop import Bounded, BoundingMethod, Sample
from riskbound.methods.method import Outcome, describe_model
from riskbound.methods.pac_bayes.bagging import ENSEMBLES, check_ensemble, grow
from riskbound.methods.pac_bayes.theorems import (
    GAUSSIAN_BOUNDS,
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
from riskbound.methods.search_trail import settled
from riskbound.models.finite_class import FiniteClass
from riskbound.models.gibbs_linear import GibbsLinearClassifier
from riskbound.models.gibbs_network import NETWORKS, SHARE_FOR_PRIOR, GibbsNetworkClassifier
from riskbound.models.majority_vote import MajorityVote
from riskbound.models.random_pick import RandomPick
from riskbound.selection.candidates import split_pipeline
from riskbound.selection.problem import Problem

_MOST_PAIRED_VOTERS = 5_000
_USUAL_SHARE_ASIDE = 0.3
_TWO_CLASSES = KNOWN_CLASSES.worded(
    "the population has no class beyond the two that these rows show"
)


@dataclass(eq=False, repr=False)
class PACBayes(BoundingMethod):
    """Certify a hard majority vote, or a Gibbs predictor, on the rows that it learned from.

    It covers four kinds of final estimator:

    - ``RandomForestClassifier``, ``ExtraTreesClassifier(bootstrap=True)`` and
      ``BaggingClassifier``: the members' hard vote, or a random pick among them, certified on
      their out-of-bag rows. The matching regressors get the random pick. For "bernstein",
      "boltzmann" and "lever" the members learn from the set-aside rows alone.
    - ``MLPClassifier``: it learns from the set-aside rows, and the others train a Gaussian
      posterior on its last layer. The result is a ``GibbsNetworkClassifier``.
    - ``GibbsLinearClassifier``.
    - ``FiniteClass``: a posterior over your own rules or pretrained models.

    Parameters
    ----------
    bound : str, default "auto"
        For a vote: "cantelli" (the default), "first-order", "tandem", "split-kl", "c1", "c2" or
        "boltzmann". For a Gibbs predictor: "kl" (the default), "catoni", "mcallester",
        "bernstein", "boltzmann" or "lever". ``GibbsLinearClassifier`` and a network take "kl",
        "catoni" (a network's default), "mcallester" and "first-order". Choose before seeing any
        result.
    predictor : {"auto", "vote", "gibbs"}, default "auto"
        What to return and certify. A Gibbs predictor draws a fresh voter for every row. "auto"
        follows ``bound``, and otherwise gives a forest's vote, a network's or a finite class's
        Gibbs predictor, or what ``GibbsLinearClassifier`` was asked for.
    weights : {"auto", "uniform", "optimised"}, default "auto"
        The voters' weights. "optimised" minimises the bound, at no cost in confidence. "auto" is
        uniform for a vote, and optimised for a Gibbs predictor.
    gamma : float, optional
        For "boltzmann" and "lever", whose weights are proportional to ``exp(-gamma * mean
        loss)``. By default ``2 sqrt(n ln(number of voters))``.
    set_aside : "auto", float or int, default "auto"
        The share (or number) of rows that fit transformers, caps and priors, and then do not
        count in n. None are set aside unless something needs them. "auto" is 0.5 if a candidate
        is a network, and otherwise 0.3.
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
    set_aside: Any = "auto"
    prior: Sequence[float] | None = None

    def run(self, problem: Problem) -> Outcome:
        if self.set_aside != "auto":
            return super().run(problem)
        finals = (_with_posterior(split_pipeline(each)[1][1]) for each in problem.space.candidates)
        has_network = GibbsNetworkClassifier in map(type, finals)
        share = SHARE_FOR_PRIOR if has_network else _USUAL_SHARE_ASIDE
        outcome: Outcome = copy(self).set_params(set_aside=share).run(problem)
        return replace(outcome, trail={**outcome.trail, **settled(set_aside=share)})

    def check(self, estimator: Any, problem: Problem) -> None:
        estimator = _with_posterior(estimator)
        kind = type(estimator)
        if kind is MLPRegressor:
            raise Refusal(
                "PACBayes puts a Gaussian posterior on a classifier's last layer only. On an "
                "MLPRegressor's, the noise would be added to every prediction.",
                "Use {hold_out}, or put the network in a BaggingRegressor.",
                hold_out=HOLD_OUT,
            )
        if kind not in (*ENSEMBLES, *GAUSSIAN_BOUNDS, FiniteClass):
            raise Refusal(
                f"PACBayes needs a distribution over predictors, and {kind.__name__} has none that "
                "it knows. It covers RandomForestClassifier, ExtraTreesClassifier, "
                "BaggingClassifier (around any classifier), MLPClassifier, GibbsLinearClassifier "
                "and FiniteClass, but not their subclasses. HoldOut certifies any estimator."
            )
        if kind in GAUSSIAN_BOUNDS:
            estimator.check_parameters()
        if kind is GibbsLinearClassifier and (n_classes := len(np.unique(problem.data.y))) > 2:
            raise Refusal(
                f"GibbsLinearClassifier separates two classes, but there are {n_classes}. "
                "PACBayes certifies an MLPClassifier or a RandomForestClassifier on any number."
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
        if type(_with_posterior(estimator)) is GibbsNetworkClassifier:
            return True
        return type(estimator) in ENSEMBLES and not self._is_out_of_bag(estimator)

    def fit_and_bound(self, estimator: Any, sample: Sample, budget: Budget) -> Bounded:
        estimator = _with_posterior(estimator)
        if type(estimator) is GibbsNetworkClassifier:
            return self._bound_network(estimator, sample, budget)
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
        if type(estimator) in GAUSSIAN_BOUNDS and self.weights == "uniform":
            raise Refusal("A Gaussian posterior always optimises. Leave weights='auto'.")
        if self.gamma is not None and not is_boltzmann(theorem):
            raise Refusal("gamma applies only to bound='boltzmann' or 'lever'. Leave it out.")
        if self.gamma is not None and not (
            isinstance(self.gamma, Real) and 0 <= self.gamma < 1e100
        ):
            raise Refusal(f"gamma must be a finite number, at least 0, not {self.gamma!r}.")

    def _is_out_of_bag(self, estimator: Any) -> bool:
        return type(estimator) in ENSEMBLES and not needs_common_rows(self._theorem(estimator))

    def _bound_linear(self, model: Any, sample: Sample, budget: Budget) -> Bounded:
        bounded = self._bound_gaussian(model, "weights", sample, budget)
        # Unless the set-aside rows name both classes, the certifying rows did.
        named_aside = sample.y_aside is not None and len(np.unique(sample.y_aside)) == 2
        return bounded if named_aside else replace(bounded, assumptions=(_TWO_CLASSES,))

    def _bound_network(self, model: Any, sample: Sample, budget: Budget) -> Bounded:
        theorem = self._theorem(model)
        upper = find_theorem("pac-bayes-kl" if is_vote(theorem) else theorem).upper
        bounded = self._bound_gaussian(model, "its last layer", sample, budget, upper=upper)
        notes = ["The hidden layers and the prior were learned from the set-aside rows alone."]
        if len(model.classes_) < len(np.unique(np.concatenate([sample.y, model.classes_]))):
            notes.append("A class that those rows lack is never predicted. The bound counts that.")
        return replace(bounded, notes=notes)

    def _bound_gaussian(
        self, model: Any, drawn: str, sample: Sample, budget: Budget, **options: Any
    ) -> Bounded:
        theorem = self._theorem(model)
        model.set_params(predictor="vote" if is_vote(theorem) else "gibbs")
        rows = sample.X, sample.y, sample.X_aside, sample.y_aside
        model.fit_posterior(*rows, loss=sample.loss, delta=budget, **options)
        inputs = {"mean": model.gibbs_loss_, "divergence": model.divergence_}
        subject = (
            f"the Gibbs predictor of {describe_model(model)}, which draws {drawn} for each row"
        )
        if is_vote(theorem):
            inputs["vote_error"] = float(sample.loss(sample.y, model.predict(sample.X)).mean())
            subject = f"the deterministic vote of {describe_model(model)}"
        return Bounded(
            model=model,
            claim=state_claim(theorem, inputs, len(sample.y), sample, budget),
            train_error=inputs.get("vote_error", model.gibbs_loss_),
            complexity=model.divergence_,
            subject=subject,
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


def _with_posterior(estimator: Any) -> Any:
    """Wrap a plain network in the estimator that gives it a posterior."""
    return GibbsNetworkClassifier(estimator) if type(estimator) in NETWORKS else estimator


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
