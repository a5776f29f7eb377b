"""The method that users pass to the search."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

from sklearn.base import clone

from riskbound._base.refusal import HOLD_OUT, Either, Message, Refusal
from riskbound.bounds.budget import Budget
from riskbound.bounds.checks import check_whole
from riskbound.bounds.union import INEQUALITIES
from riskbound.certificate import Claim
from riskbound.certificate.assumptions import KNOWN_CLASSES
from riskbound.certificate.trail import WINNERS_METHOD, as_plain
from riskbound.methods.complexity.classes import Ball, find_class
from riskbound.methods.complexity.measures import BOUNDS, RuleClass, count_classes
from riskbound.methods.complexity.own_class import OwnClass, Vouched, own_class_obstacle
from riskbound.methods.complexity.theorem_inputs import gather
from riskbound.methods.loop import Bounded, BoundingMethod, Sample
from riskbound.methods.method import NO_LOWER_SIDE, Outcome, describe_model
from riskbound.selection.problem import Problem

_TOO_RICH = "The class is too rich for so few rows. Try a smaller one, more rows, or hold-out."


@dataclass(eq=False, repr=False)
class Complexity(BoundingMethod):
    """Certify a model on its own training rows, by a bound that holds for its whole class.

    The candidate with the least bound wins (structural risk minimisation). Candidates may be
    ``Stump``, ``Intervals``, ``Histogram``, ``FiniteClass``, ``RampClassifier`` and
    ``StagewiseRegressor`` from ``riskbound.models``; linear classifiers of two classes;
    ``DecisionTreeClassifier`` with ``max_leaf_nodes`` or ``max_depth``; and, with ``vc_dimension``
    or ``log_growth``, any classifier of two classes. Any of them may end a pipeline.

    Parameters
    ----------
    bound : str or list of str, default "auto"
        "union", "shell", "vc-hypergeometric", "vc", "vc-relative", "vc-entropy",
        "vc-entropy-relative", "local-vc", "rademacher", "rademacher-self-bounding",
        "rademacher-bousquet", "discrepancy", "local-rademacher" or "local-rademacher-bousquet".
        "auto" picks from the class and the number of rows alone, which costs nothing. The bounds
        of a list share the budget, and the least is kept.
    vc_dimension : int or callable, optional
        A limit, which you have proved, on the VC dimension of all the rules that the final
        estimator could return from any rows; or a function ``vc_dimension(estimator)`` of each
        unfitted final estimator. The certificate states it as an assumption. It is refused if the
        estimator fits coin flips too well for it, but passing that check proves nothing.
    log_growth : float or callable, optional
        In its place: ``log_growth(estimator, n_points)``, the natural logarithm of the most ways
        in which those rules label any ``n_points`` points; or one number for all sizes.
    inequality : str, optional
        For "union" and "shell": "binomial", "gaffke", "kl", "variance-kl", "bernstein", "chernoff"
        or "hoeffding". By default "binomial" for the error rate, and otherwise "gaffke".
    n_draws : int, default 200
        Draws of random signs or halvings, where a complexity is sampled. The bound pays for it.
    prior : sequence of float, optional
        A weight for each candidate's share of the budget, fixed before the data.
    set_aside : float or int, default 0.2
        The share or number of rows that fit transformers, caps, a ``Histogram``'s grid and a
        ``StagewiseRegressor``'s centre and spread, if there are any. They do not count in n.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from riskbound import CertifiedSearch
    >>> from riskbound.models import Stump
    >>> search = CertifiedSearch(Stump(), method=Complexity())
    >>> print(search.fit(*load_breast_cancer(return_X_y=True)).certificate_["error"])
    error: at most 15.6% (7.7% on its own training rows, n = 569)
    """

    name = "complexity"
    repeats_from_model = True

    bound: str | Sequence[str] = "auto"
    _: KW_ONLY
    vc_dimension: int | Callable[[Any], int] | None = None
    log_growth: float | Callable[[Any, int], float] | None = None
    inequality: str | None = None
    n_draws: int = 200
    prior: Sequence[float] | None = None
    set_aside: float = 0.2

    def run(self, problem: Problem) -> Outcome:
        outcome = super().run(problem)
        attributes = dict(outcome.attributes)
        if not (settled := attributes.pop(WINNERS_METHOD, None)):
            return outcome
        alone = clone(self).set_params(prior=None, **settled)
        trail = {**outcome.trail, WINNERS_METHOD: as_plain(alone)}
        return replace(outcome, attributes=attributes, trail=trail)

    def check(self, estimator: Any, problem: Problem) -> None:
        bounds, kind, name = self._bounds(), self._class_of(estimator), type(estimator).__name__
        loss = problem.loss(self.option)
        n_classes = count_classes(problem.labels_from(), problem.data.y)
        self._check_settings(bounds, kind, loss.is_zero_one)
        if kind is OwnClass:
            if obstacle := own_class_obstacle(estimator, n_classes, loss.is_zero_one):
                raise Refusal(
                    Message.of(
                        self.option, f" takes no VC dimension or growth function for {name}:"
                    ),
                    "{obstacle}. {hold_out} takes any estimator.",
                    obstacle=obstacle,
                    hold_out=HOLD_OUT,
                )
            Vouched.of(estimator, self.vc_dimension, self.log_growth).log_growth(problem.n_rows)
        if loss.needs_score or not (loss.is_zero_one or kind.takes_any_loss):
            raise Refusal(
                Message.of(self.option, f" cannot certify the {loss.metric} of {name}."),
                "It takes error and accuracy{rules}. Use {hold_out}.",
                rules=Either(
                    ", and for FiniteClass and StagewiseRegressor any bounded loss of predictions"
                ),
                hold_out=HOLD_OUT,
            )
        if kind.two_classes_only and n_classes > 2:
            raise Refusal(
                f"Complexity bounds {name} for two classes, but there are {n_classes}. Use "
                "DecisionTreeClassifier with max_leaf_nodes, Histogram, or HoldOut."
            )
        offered = ("auto", *kind.bounds(estimator, n_classes, loss.is_zero_one))
        for bound in bounds:
            if bound not in offered:
                raise Refusal(
                    f"The {bound} bound needs a measure that cannot be computed for {name} with "
                    f"this target and metric. Choose from: {', '.join(offered)}."
                )
            if problem.question.two_sided and (kind is Ball or bound.startswith("local")):
                raise Refusal(
                    f"The {'margin' if kind is Ball else bound} bound has no lower side.",
                    NO_LOWER_SIDE,
                )

    def needs_set_aside(self, estimator: Any) -> bool:
        return self._class_of(estimator).needs_set_aside(estimator)

    def fit_and_bound(self, estimator: Any, sample: Sample, budget: Budget) -> Bounded:
        described = describe_model(estimator)
        rules: RuleClass
        if (kind := self._class_of(estimator)) is OwnClass:
            vouched = Vouched.of(estimator, self.vc_dimension, self.log_growth)
            rules = OwnClass(estimator, sample, vouched)
        else:
            rules = kind(estimator, sample)
        bounds = [rules.usual_bound() if each == "auto" else each for each in self._bounds()]
        bounds = list(dict.fromkeys(bounds))
        share = budget.share(rules.weight).split(len(bounds))
        tried: list[tuple[Claim, str, float]] = []
        for bound in bounds:
            found = gather(bound, rules, inequality=self.inequality, n_draws=int(self.n_draws))
            claim = sample.loss.claim(
                found.theorem, found.inputs, n=found.n, budget=share, two_sided=sample.two_sided
            )
            tried.append((claim, bound, found.complexity))
        is_loss = sample.loss.scale[0] < sample.loss.scale[1]
        claim, bound, complexity = min(tried, key=lambda t: t[0].upper if is_loss else -t[0].lower)
        notes = [f"The {bound} bound holds at once for {rules.describe()}."]
        if len(bounds) > 1:
            notes.append(f"It is the least of {len(bounds)} bounds, which shared the budget.")
        low, high = sorted(sample.loss.scale)
        # The labels are part of the class, which must not depend on the rows. Once they are named
        # beforehand, the theorem covers a population with others: every rule errs on those.
        is_fixed = rules.takes_any_loss or sample.named_classes >= set(sample.y.tolist())
        known = f"the target has no classes beyond the {rules.n_classes} that were seen or declared"
        bounded = Bounded(
            model=rules.model,
            claim=replace(claim, note=_TOO_RICH) if claim.is_vacuous else claim,
            train_error=low + (high - low) * float(rules.losses.mean()),
            complexity=complexity,
            subject=f"{described}, fitted on the {rules.n:,} certifying rows",
            assumptions=() if is_fixed else (KNOWN_CLASSES.worded(known),),
            notes=notes,
        )
        if not isinstance(rules, OwnClass):
            return bounded
        return replace(
            bounded,
            assumptions=(*bounded.assumptions, rules.assumption),
            cautions=[rules.caution],
            attributes={WINNERS_METHOD: settled} if (settled := rules.as_numbers()) else {},
        )

    def _class_of(self, estimator: Any) -> type[RuleClass]:
        if self.vc_dimension is None and self.log_growth is None:
            return find_class(estimator)
        if self.vc_dimension is not None and self.log_growth is not None:
            raise Refusal("Give either vc_dimension or log_growth, not both.")
        return OwnClass

    def _bounds(self) -> list[str]:
        names = list(self.bound) if isinstance(self.bound, list | tuple) else [self.bound]
        if not names or not all(name in ("auto", *BOUNDS) for name in names):
            raise Refusal(
                f"bound must be 'auto', one of {', '.join(BOUNDS)}, or a list of them, not "
                f"{self.bound!r}."
            )
        return [str(name) for name in names]

    def _check_settings(self, bounds: list[str], kind: type[RuleClass], is_zero_one: bool) -> None:
        check_whole("n_draws", self.n_draws)
        if self.inequality is None:
            return
        if self.inequality not in INEQUALITIES:
            raise Refusal(
                f"inequality must be one of {', '.join(INEQUALITIES)}, not {self.inequality!r}."
            )
        if kind is OwnClass or not {"auto", "union", "shell"} & set(bounds):
            raise Refusal("Only the union and shell bounds take an inequality. Leave it None.")
        if self.inequality == "binomial" and not is_zero_one:
            raise Refusal("The binomial inequality is for error and accuracy. Use 'gaffke'.")
