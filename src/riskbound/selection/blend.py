"""A strategy that averages a few candidates, weighted on rows that they did not fit."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from riskbound._base.inputs import Floats, Rows, Split
from riskbound.fitting import Scores
from riskbound.fitting.scoring import SplitScore
from riskbound.models.blend import PLAIN_STEPS, Blend
from riskbound.selection.candidates import Space
from riskbound.selection.cv_results import describe_failure, tabulate
from riskbound.selection.mixing import Mix, Mixer
from riskbound.selection.race import Race
from riskbound.selection.trials import Choice, OutOfFold, Trials

_FEWEST_ROWS_TO_DROP, _ROWS_COMPARED = 100, 500


@dataclass(frozen=True)
class Blending(Race):
    """Race the candidates, mix at most ``most_members`` of them, and fit those on all the rows.

    A candidate leaves the race only if it would also be of no use in a blend. Selection is by the
    first metric to be certified, or by an aim's merit.
    """

    most_members: int = 4

    def choose(self, space: Space, trials: Trials) -> Choice:
        field = _Field(len(space.candidates), trials)
        for split in self._splits(space, trials):
            field.run(split)
            if not field.running or (n_scored := sum(map(len, field.tested))) >= self.enough_rows:
                break
            if n_scored >= _FEWEST_ROWS_TO_DROP:
                is_hopeless = field.mixer().is_hopeless(self.margin)
                field.running = np.array(field.running)[~is_hopeless].tolist()
        while field.running:
            mixer = field.mixer()
            mix = mixer.mix(self.most_members)
            places = np.argsort(-mix.weights, kind="stable")[: np.count_nonzero(mix.weights)]
            positions = [field.running[place] for place in places]
            members = trials.fit_each(positions)
            for position, member in zip(positions, members, strict=True):
                if isinstance(member, Exception):
                    field.fail(position, describe_failure(member))
            if set(positions) <= set(field.running):
                model = _model(members, mix, mixer, places, trials)
                weights = np.zeros(len(space.candidates))
                weights[field.running] = mix.weights
                found = {"blend_score_": mixer.score(mix)} if isinstance(model, Blend) else {}
                scores, pooled = field.scores()
                results = tabulate(scores, pooled=pooled) | {"weight": weights}
                unseen = field.out_of_fold(mixer, mix) if trials.aim else None
                return Choice(model, positions[0], results, found, unseen)
        return trials.fit_best(field.scores()[0])  # which says why all failed


class _Field:
    """The candidates that are still running, and every candidate's outputs so far."""

    def __init__(self, n_candidates: int, trials: Trials) -> None:
        self.trials, self.running = trials, list(range(n_candidates))
        self.results: list[list[SplitScore]] = [[] for _ in self.running]
        self.errors: list[str | None] = [None] * n_candidates
        self.tested: list[Any] = []
        self.rows: list[Rows] = []

    def run(self, split: Split) -> None:
        truth, results = self.trials.outputs(self.running, split)
        self.tested.append(truth)
        self.rows.append(split[1])
        for position, result in zip(list(self.running), results, strict=True):
            if result.error or not np.isfinite(np.asarray(result.score)).all():
                self.fail(position, result.error or "its outputs are not all finite")
            else:
                self.results[position].append(result)

    def fail(self, position: int, error: str) -> None:
        self.errors[position], self.results[position] = error, []
        self.running.remove(position)

    def mixer(self) -> Mixer:
        return self._mixer(self.running, len(self.tested))

    def out_of_fold(self, mixer: Mixer, mix: Mix) -> OutOfFold:
        return OutOfFold(np.concatenate(self.rows), mixer.truth, mixer.mixed(mix))

    def scores(self) -> tuple[Scores, Floats]:
        """Score each candidate alone on each fold that it ran, with NaN for the others.

        Also score it on all those folds' rows at once, as the blend is scored and chosen.
        """
        test, fit_time, score_time = np.full((3, len(self.results), len(self.tested)), np.nan)
        ends, pooled = np.cumsum([0, *map(len, self.tested)]), np.full(len(test), np.nan)
        for position, results in enumerate(self.results):
            if not results:
                continue
            mixer = self._mixer([position], len(results))
            pooled[position] = mixer.score(Mix(np.ones(1)))
            for fold, result in enumerate(results):
                rows = slice(ends[fold], ends[fold + 1])
                test[position, fold] = mixer.score(Mix(np.ones(1)), rows)
                fit_time[position, fold], score_time[position, fold] = result[1:3]
        return Scores(test, fit_time, score_time, self.errors), pooled

    def _mixer(self, positions: list[int], n_folds: int) -> Mixer:
        outputs = [np.concatenate([each.score for each in self.results[at]]) for at in positions]
        return Mixer(outputs, np.concatenate(self.tested[:n_folds]), self.trials.metric_scorer)


def _model(members: list[Any], mix: Mix, mixer: Mixer, places: Any, trials: Trials) -> Any:
    """Return the blend, or a lone member where that would do the same."""
    weights, labels = mix.weights[places].tolist(), mixer.scorer.labels
    is_plain = mix.class_weights is None and mixer.scorer.metric.needs != "probabilities"
    is_plain &= trials.aim is None  # which works from the calibrated out-of-fold outputs
    is_alone = len(members) == 1 and mix.bend is None
    if is_alone and (not labels or (is_plain and _gives_likeliest(members[0], trials))):
        return members[0]
    _share_first_steps(members)
    if not labels:
        return Blend(members, weights, bend=mix.bend)
    class_weights = None if mix.class_weights is None else mix.class_weights.tolist()
    return Blend(members, weights, mixer.temperatures[places].tolist(), class_weights)


def _gives_likeliest(model: Any, trials: Trials) -> bool:
    """Say whether it predicts as it was scored here. One with a threshold of its own does not."""
    if not hasattr(model, "predict_proba"):
        return False
    X = trials.some_inputs(model, _ROWS_COMPARED)
    likeliest = np.asarray(model.classes_)[np.argmax(model.predict_proba(deepcopy(X)), axis=1)]
    return np.array_equal(likeliest, np.ravel(model.predict(X)))


def _share_first_steps(members: list[Any]) -> None:
    """Keep one of any encoders and scalers that are alike, since they learned the same rows."""
    kept: dict[tuple[str, ...], Any] = {}
    for member in members:
        chain: tuple[str, ...] = ()
        for at, (name, step) in enumerate(member.steps if type(member) is Pipeline else ()):
            if type(step) not in PLAIN_STEPS:
                break
            chain += (f"{type(step).__name__}{step.get_params()}",)
            member.steps[at] = name, kept.setdefault(chain, step)
