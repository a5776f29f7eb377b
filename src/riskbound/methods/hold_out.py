"""Select and fit on some rows, and certify on the others."""

from dataclasses import replace
from functools import partial
from typing import Any

from riskbound._base.inputs import Rows, Split, factorise
from riskbound._base.labels import find_label
from riskbound._base.refusal import Either, Refusal
from riskbound._base.words import list_some
from riskbound.certificate.assumptions import FIXED_SAMPLE
from riskbound.evaluation.joint import check_design, claim_all
from riskbound.evaluation.question import Question
from riskbound.evaluation.subgroups import check_comparable, subgroup_columns
from riskbound.methods.aims.gates import advising, refuse_hopeless
from riskbound.methods.measuring import MeasuredOutcome, MeasuringMethod
from riskbound.methods.method import Outcome, describe_model
from riskbound.methods.search_trail import settled
from riskbound.metrics.capped import cap_at, middle_span
from riskbound.models.decider import Decider
from riskbound.sampling import Design, Independent
from riskbound.sampling.design import draw_units
from riskbound.selection.aim import HeldOut
from riskbound.selection.positive_class import describe_guess, positive_class, refuse_stray_targets
from riskbound.selection.problem import Problem
from riskbound.selection.residual_cap import residual_cap
from riskbound.selection.searchers import searched_model
from riskbound.selection.trials import Trials


class HoldOut(MeasuringMethod):
    """Certify the winner on rows that played no part in choosing or fitting it.

    The default method, usually the tightest, and the only one that takes every metric and ``by``.
    The certifying rows (or groups) are a uniformly random subset. They are not stratified, for
    which there is no such proof. With ``time`` they are the latest rows.

    Parameters
    ----------
    test_size : float or int, default 0.3
        The share, or the number, of rows (or groups) that certify.
    bound : {"gaffke", "kl"}
        The bound on a real-valued mean. ``"kl"`` is looser, and has a textbook proof.
    """

    name = "hold-out"
    designs = (Design,)
    takes_by = takes_fit_params = takes_aim = True

    def __init__(self, test_size: float = 0.3, *, bound: Any = "gaffke") -> None:
        self.test_size = test_size
        self.bound = bound

    def draw(self, n_units: int, seed: int) -> list[Split]:
        """Return one split into training and test units, so that this can serve as ``cv``."""
        test, train = draw_units(n_units, self.test_size, seed, "test_size")
        return [(train, test)]

    def models_tested(self, model: Any) -> list[Any]:
        return [model]

    def run(self, problem: Problem) -> Outcome:
        design = replace(problem.design, bound=self.bound)
        test, learn = design.hold_out(self.test_size, "test_size")
        refuse_stray_targets(problem)
        question = _settled(problem, learn, test)
        check_design(question.metrics, design)
        _check_outputs(problem)
        tested, aim = design.take(test), problem.aim
        inputs = partial(problem.data.inputs, problem.space.candidates[0], test, learn)
        held_out = HeldOut(inputs, problem.data.y[test], tested, question)
        with advising(design, tested):
            if aim:
                aim.check(problem, held_out)
            refuse_hopeless(problem, held_out)

        trials = Trials(problem, learn, question.cap)
        choice = trials.choose()
        if problem.question.needs_cap:
            cap = residual_cap(problem, learn, choice, trials.unfitted_winner(choice))
            question = replace(question, cap=cap)

        model = choice.model
        inputs = partial(problem.data.inputs, model, test, learn)
        held_out = replace(held_out, inputs=inputs, question=question)
        if aim:
            is_recount = isinstance(model, Decider)
            decider = model if is_recount else aim.learn(choice, trials)
            with advising(design, tested):
                model, found = aim.certify(decider, held_out)
        else:
            found = claim_all(question, held_out.outputs(model), tested)
        others = f"{'other' if design.is_independent else 'earlier'} {len(learn):,} rows"
        return MeasuredOutcome(
            model=model,
            claims=found.claims,
            subject=f"{describe_model(model)}, chosen and fitted on the {others}",
            results=choice.results,
            best_index=choice.index,
            assumptions=[FIXED_SAMPLE, *found.assumptions],
            notes=[*describe_guess(problem, learn, question.pos_label), *found.notes],
            cautions=found.cautions,
            measured=found.measured,
            scope=found.scope(tested),
            attributes={"test_indices_": test, "train_indices_": learn, **choice.attributes},
            trail=found.trail | settled(cap=question.cap, test_size=tested.count(slice(None))),
        )


def _settled(problem: Problem, learn: Rows, test: Rows) -> Question:
    """Return the question about the ``test`` rows, with what it left open taken from the others."""
    question, labels = problem.question, problem.labels_from(learn)
    by = subgroup_columns(question.by, problem.n_rows)
    levels = {name: list(dict.fromkeys(column[learn].tolist())) for name, column in by.items()}
    is_plain = isinstance(problem.design, Independent)
    has_gap = any(metric.compares_levels for metric in question.metrics)
    if is_plain and has_gap:  # a level that the test rows lack must not drop out of a gap
        levels = {name: factorise(column)[0] for name, column in by.items()}
    check_comparable(question.metrics, levels)
    wanted = question.pos_label
    is_lost = labels and wanted is not None and find_label(wanted, labels) is None
    if is_lost and labels and find_label(wanted, problem.labels_from() or ()) is not None:
        raise Refusal(
            f"The positive class {wanted!r} is too rare: the rows left to learn from hold only "
            f"{list_some(labels, 10)}. Bring more rows of it."
        )
    return replace(
        question,
        labels=labels,
        pos_label=positive_class(problem, learn),
        # Selection scores under a cap that a few outliers cannot move.
        cap=cap_at(middle_span(problem.data.y[learn])) if question.needs_cap else question.cap,
        by={name: column[test] for name, column in by.items()},
        levels=None if is_plain and not has_gap else levels,
    )


def _check_outputs(problem: Problem) -> None:
    """Refuse, before any fitting, a candidate that could win and then not be certified."""
    for metric in problem.question.metrics:
        outputs = ["predict_proba"] + ["decision_function"] * (metric.needs == "scores")
        for candidate in problem.space.candidates if metric.needs != "predictions" else ():
            if not any(hasattr(searched_model(candidate), output) for output in outputs):
                raise Refusal(
                    f"{metric} needs {' or '.join(outputs)}, which {describe_model(candidate)} "
                    "lacks.",
                    "{fix}.",
                    fix=Either(
                        "Leave that candidate out, or wrap it in CalibratedClassifierCV",
                        "Choose other --models",
                    ),
                )
