"""The estimator that users call."""

import copy
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.exceptions import FitFailedWarning
from sklearn.utils import check_array, estimator_html_repr, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from riskbound._base.progress import showing_progress, working
from riskbound._base.refusal import Refusal
from riskbound.certificate.notebook import as_html
from riskbound.certificate.view import View
from riskbound.challenge import Review
from riskbound.challenge.own_folds import refuse_contradicted
from riskbound.decisions.goal import parse_all
from riskbound.evaluation.cut import Cut
from riskbound.fitting import ResponseScorer
from riskbound.fitting.data import is_pairwise
from riskbound.fitting.sklearn_private import is_routing
from riskbound.methods.aims.gates import enforce
from riskbound.methods.method import Method
from riskbound.methods.refit import Refit, certify_refit
from riskbound.methods.search_trail import search_trail
from riskbound.methods.searched import as_searched
from riskbound.methods.summary import summarise
from riskbound.models.columns import left_out_by
from riskbound.models.covering import intervals_of, sets_of
from riskbound.models.random_pick import RandomPick
from riskbound.models.thresholded import Abstaining
from riskbound.sampling import Grouped
from riskbound.sampling.pooled import GROUP_SIZE
from riskbound.search.arguments import method_of, pose, reseeded, review_of, selects_by_metric
from riskbound.selection.candidates import estimator_type, make_candidate
from riskbound.selection.cv_results import param_columns, selecting_name, summarise_failures
from riskbound.selection.routing import make_router, route
from riskbound.selection.scorers import named_scorers
from riskbound.selection.searchers import searcher_in, unfitted
from riskbound.selection.side_rows import refuse_side_rows
from riskbound.storage.run import Run, Trusted
from riskbound.tables import describe_rows
from riskbound.tables.datasets.shift import profile_of


def _model_has(name: str) -> Callable[[Any], bool]:
    return lambda search: hasattr(getattr(search, "best_estimator_", search.estimator), name)


class CertifiedSearch(MetaEstimatorMixin, BaseEstimator):
    """Choose the best candidate, and certify the very model that is returned.

    Parameters
    ----------
    estimator : estimator
        An unfitted scikit-learn classifier or regressor. Put all preprocessing in its pipeline.
        It may be a searcher, such as ``OptunaSearchCV``, whose winner is then certified.
    param_grid : dict or list of dict, optional
        As in ``GridSearchCV``; a grid may swap whole steps. With None, nothing is selected.
    n_iter : int, optional
        Try this many random points of the grid, which may hold SciPy distributions, as
        ``RandomizedSearchCV`` does. The default is the whole grid, or 10 with a distribution.
    param_distributions : dict or list of dict, optional
        ``RandomizedSearchCV``'s name for the grid. ``n_iter`` is then 10 by default.
    cv, scoring : optional
        As in ``GridSearchCV``. They steer selection, and cannot make the guarantee false.
    method : Method, default ``HoldOut()``
    metrics : str, Loss, ErrorQuantile or a list of them, optional
        What to certify: by default ``"error"`` or ``"capped_mae"``. Selection is by
        ``scoring``, else by the first of ``metrics`` that is no selection rate, gap or calibration
        error, else by the estimator's own ``score``.
    pos_label, labels : optional
        The positive class, and all classes; by default from the learning rows.
    cap : float or dict of metric to float, optional
        The cap on a regression loss; by default from rows that do not certify.
    require : str or list of str, optional
        What must be certified, such as ``"recall>=90%"``; otherwise ``fit`` raises
        :class:`NotCertified`. A target for recall, specificity, precision or npv sets the threshold
        with which the model predicts, and selects. Any other requirement is only judged.
    abstain : bool, default False
        Decline the least certain rows, so as to meet a requirement such as ``"error<=2%"`` on the
        rest. ``predict`` then gives None for them.
    cost : dict, str or matrix, optional
        What each mistake costs: ``{"fn": 10, "fp": 1}``, a dict by true class or by pair of true
        and predicted class, or a matrix with a row for each true class. The model makes the
        cheapest decisions, and their mean cost is certified.
    coverage : float, optional
        Give each row an interval, or a set of labels, that holds the truth for at least this
        share of new rows: see :meth:`predict_interval` and :meth:`predict_set`.
    per : {"group", "row"}, optional
        With ``groups``, what counts once in a claim: each patient (the default), or each lesion.
    max_group_size : int, optional
        Needed for ``per="row"``: the most rows that any possible group has, which is assumed.
    confidence_level : float, default 0.95
        The probability that all claims hold together.
    two_sided : bool, default False
        Bound both sides, not only the one that hurts.
    independent : bool, default False
        Your word that the rows (or groups) are independent and that no column gives the target
        away. It skips the checks for both, and the certificate says so.
    random_state : int, default 0
        Seeds the splits, and every candidate whose own ``random_state`` is None.
    n_jobs : int, optional
        Parallel workers, as in joblib. Results do not depend on it.
    cache : path, optional
        A folder that keeps finished fits, so that a search can resume.
    progress : bool or "auto"
        Show progress on standard error; "auto" does so on a terminal.
    refit, verbose, error_score, return_train_score : optional
        As in ``GridSearchCV``, except that the winner is always fitted, and a failed candidate is
        never chosen.

    Attributes
    ----------
    best_estimator_ : estimator
        The certified predictor. It is not refitted on all rows: see :meth:`certify_refit`.
    certificate_ : Certificate
    threshold_ : float
        Where the model has one: the least score that it flags or, with ``abstain``, answers.
    cv_results_ : dict
        A column per key. ``failure`` holds each candidate's error message, or None.
    best_params_, best_index_, best_score_
        The winner and its selection score, which is no guarantee. Absent when the method
        returns a random pick among several winners.
    test_indices_, train_indices_ : array
        With ``HoldOut``, the positions of the certifying rows, and of those learned from.
    scorer_, refit_time_
        With ``HoldOut``, as in ``GridSearchCV``.
    searcher_ : estimator
        With ``HoldOut``, the fitted searcher, if the winner came from one. Without a grid,
        ``cv_results_`` and the ``best_`` attributes are that searcher's.
    summary_, schema_ : dict
        The leaderboard and the columns of ``X``, as a saved run holds them.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> search = CertifiedSearch(DecisionTreeClassifier(), {"max_depth": [1, 3]}).fit(X, y)
    >>> search.certificate_["error"].upper < 0.15
    True
    """

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True, "by": True, "time": True}

    def __init__(
        self,
        estimator: Any,
        param_grid: Any = None,
        *,
        n_iter: int | None = None,
        param_distributions: Any = None,
        cv: Any = 5,
        scoring: Any = None,
        method: Method | None = None,
        metrics: Any = None,
        pos_label: Any = None,
        labels: Any = None,
        cap: Any = None,
        require: str | Sequence[str] | None = None,
        abstain: bool = False,
        cost: Any = None,
        coverage: float | None = None,
        per: str | None = None,
        max_group_size: int | None = None,
        confidence_level: float = 0.95,
        two_sided: bool = False,
        independent: bool = False,
        random_state: int = 0,
        n_jobs: int | None = None,
        cache: Any = None,
        progress: Any = "auto",
        refit: bool | str | Callable[[dict[str, Any]], int] = True,
        verbose: int = 0,
        error_score: Any = np.nan,
        return_train_score: bool = False,
    ) -> None:
        self.estimator = estimator
        self.param_grid = param_grid
        self.n_iter = n_iter
        self.param_distributions = param_distributions
        self.cv = cv
        self.scoring = scoring
        self.method = method
        self.metrics = metrics
        self.pos_label = pos_label
        self.labels = labels
        self.cap = cap
        self.require = require
        self.abstain = abstain
        self.cost = cost
        self.coverage = coverage
        self.per = per
        self.max_group_size = max_group_size
        self.confidence_level = confidence_level
        self.two_sided = two_sided
        self.independent = independent
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.cache = cache
        self.progress = progress
        self.refit = refit
        self.verbose = verbose
        self.error_score = error_score
        self.return_train_score = return_train_score

    def fit(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        by: Any = None,
        time: Any = None,
        **fit_params: Any,
    ) -> Self:
        """Select, fit and certify.

        Parameters
        ----------
        X : array, sparse matrix, pandas or Polars frame, or list
        y : array of shape (n_samples,)
        groups : array of shape (n_samples,), optional
            The independent unit of each row, such as a patient. No unit crosses any split.
        by : array, frame or dict of arrays, optional
            Subgroups to report on, such as sex or site.
        time : array of shape (n_samples,), optional
            When each row came, as dates or numbers. Selection then uses forward folds, and the
            latest rows certify their own period. ``cv=TimeSeriesSplit()`` means the rows' order.
        **fit_params
            Passed to the candidates' ``fit``, or routed if scikit-learn's metadata routing is on.
            Claims are never weighted.
        """
        with showing_progress(bool(self.verbose or self.progress)), working("Selecting a model"):
            self._fit(X, y, fit_params, groups=groups, by=by, time=time)
        try:
            enforce(self.certificate_, parse_all(self.require))
        except Refusal:
            self._forget()
            raise
        return self

    def _forget(self) -> None:
        """Leave no model or certificate behind a fit that failed."""
        for learned in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, learned)

    def _fit(
        self,
        X: Any,
        y: Any,
        fit_params: dict[str, Any],
        *,
        dropped: Any = None,
        review: Review | None = None,
        **columns: Any,
    ) -> Self:
        """Fit. ``select`` also has ``dropped`` columns to check, and ``survey`` one ``review``."""
        self._forget()
        method = method_of(self)
        routed = route(self, "fit", fit_params, **columns)
        if columns.get("groups") is None and routed.groups is not None:
            columns["groups"] = routed.groups
        problem = pose(self, X, y, routed, **columns)
        method.check_scope(problem)
        review = review or review_of(self, method, problem, dropped)
        passed_on = replace(problem.data, fit_params={**routed.for_selection, **routed.fit})
        stated = refuse_side_rows(passed_on, problem.space.candidates, is_vouched=self.independent)
        problem, reseeding = reseeded(problem) if method.may_reseed else (problem, {})
        outcome = method.run(problem)
        if not self.independent and method.hashes_data:
            refuse_contradicted(problem, outcome)
        trail = search_trail(self.get_params(deep=False), method, problem, X=X, y=y, **columns)
        certificate = method.certificate(problem, outcome).amended(trail=trail)
        self.certificate_ = review.add_to(certificate.amended(assumptions=stated, **reseeding))
        problem, outcome = as_searched(problem, outcome)
        self.summary_ = summarise(method, problem, outcome)
        self.schema_ = describe_rows(X)
        if self.schema_ and method.hashes_data and not is_pairwise(outcome.model):
            self.schema_["profile"] = profile_of(X, skip=left_out_by(outcome.model))
        self.best_estimator_ = outcome.model
        if (cut := Cut.stored(self.certificate_)) is not None:
            self.threshold_ = cut.value
        self.cv_results_ = param_columns(problem.space.params) | outcome.results
        self._score_name = selecting_name(outcome.results, problem.scoring.refit)
        if outcome.best_index is not None:
            self.best_index_ = outcome.best_index
            self.best_params_ = problem.space.params[outcome.best_index]
            means = outcome.results[f"mean_test_{self._score_name}"]
            self.best_score_ = float(means[outcome.best_index])
        for name, value in outcome.attributes.items():
            setattr(self, name, value)
        if failures := summarise_failures(outcome.results["failure"]):
            message = f"Candidates failed and were not chosen: {failures}"
            warnings.warn(message, FitFailedWarning, stacklevel=2)
        if self.n_splits_ and np.isnan(getattr(self, "best_score_", 0)):
            message = "The winner's score is NaN on some split, so the choice was arbitrary."
            warnings.warn(f"{message} Use larger folds, or another scoring.", stacklevel=2)
        return self

    def certify_refit(
        self,
        X: Any,
        y: Any,
        X_unlabelled: Any,
        *,
        groups_unlabelled: Any = None,
        **fit_params: Any,
    ) -> Refit:
        """Fit a new model on all rows, and certify it too. The search itself is unchanged.

        The bound is the certified model's, plus a bound on how far the two models' predictions
        are apart on ``X_unlabelled``, under one budget. It covers the first of ``error``,
        ``accuracy``, ``capped_mae`` and ``capped_mse`` that the search certified.

        Parameters
        ----------
        X, y
            All the labelled rows.
        X_unlabelled
            Fresh rows from the same population, which need no labels.
        groups_unlabelled : array, optional
            Their groups, if the search had groups.

        Returns
        -------
        Refit
            A named tuple of ``model`` and ``certificate``.
        """
        model = self._model()
        if self.certificate_.assumes(Grouped.assumption) == (groups_unlabelled is None):
            raise Refusal("Give groups_unlabelled if, and only if, the search was given groups.")
        if self.certificate_.assumes(GROUP_SIZE):
            raise Refusal("A refit's bound counts each group once.", "Leave out {per}.")
        ungrouped = copy.copy(self).set_params(per=None)
        problem = pose(ungrouped, X, y, route(self, "fit", fit_params))
        winners = getattr(self, "split_params_", None) or [self.best_params_]
        wins = [[repr(winner) for winner in winners].count(repr(each)) for each in winners]
        best = int(np.argmax(wins))
        if problem.space.is_fixed and searcher_in(self.estimator) is not None:
            winner = unfitted(model.members[best] if isinstance(model, RandomPick) else model)
        else:
            winner = make_candidate(self.estimator, winners[best], problem.design.seed)
        problem = replace(problem, space=replace(problem.space, candidates=[winner]))
        return certify_refit(problem, model, self.certificate_, X_unlabelled, groups_unlabelled)

    def save(
        self,
        folder: str | PathLike[str],
        *,
        overwrite: bool = False,
        trusted: Trusted = (),
        name: str | None = None,
        require: str | Sequence[str] = (),
    ) -> Run:
        """Write a run folder, as ``riskbound select --out`` does, and return the run.

        See :meth:`Run.save`, which explains the arguments.
        """
        model = self._model()
        if self.schema_ is None or is_pairwise(model):
            raise Refusal(
                "A saved run must be able to read new rows, so X must have been a frame, a matrix "
                "of features or a list of texts. Save certificate_.to_json() and the model apart."
            )
        run = Run(model, self.certificate_, self.schema_, self.summary_)
        return run.save(folder, overwrite=overwrite, trusted=trusted, name=name, require=require)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        """Show the guarantee in a notebook, above scikit-learn's diagram."""
        bundle: dict[str, str] = super()._repr_mimebundle_(**options)
        if hasattr(self, "certificate_"):
            bundle["text/html"] = self._repr_html_()
        return bundle

    def _repr_html_(self) -> str:
        diagram: str = estimator_html_repr(self)
        if not hasattr(self, "certificate_"):
            return diagram
        return as_html(View.of(self.certificate_, self.summary_.get("constant"))) + diagram

    def _model(self) -> Any:
        check_is_fitted(self, "best_estimator_")
        return self.best_estimator_

    def _inputs(self, X: Any) -> Any:
        """Cut a precomputed kernel against all rows down to the rows that the model learned."""
        if not is_pairwise(self._model()) or not hasattr(self, "test_indices_"):
            return X
        X, n_rows = check_array(X, accept_sparse="csr"), self.certificate_.provenance["n_rows"]
        if X.shape[1] != n_rows:
            raise Refusal(f"X has {X.shape[1]} columns; give one per row of fit, {n_rows}.")
        return X[
            :, getattr(self, "train_indices_", np.delete(np.arange(n_rows), self.test_indices_))
        ]

    def predict(self, X: Any) -> Any:
        """Predict with the certified model."""
        return self._model().predict(self._inputs(X))

    def predict_interval(self, X: Any) -> Any:
        """Return each row's lower and upper end, in an array of shape (n_rows, 2)."""
        return intervals_of(self._model(), self._inputs(X))

    def predict_set(self, X: Any) -> Any:
        """Return whether each of ``classes_`` is in each row's set of labels."""
        return sets_of(self._model(), self._inputs(X))

    @available_if(_model_has("predict_proba"))
    def predict_proba(self, X: Any) -> Any:
        """Return the certified model's class probabilities."""
        return self._model().predict_proba(self._inputs(X))

    @available_if(_model_has("predict_log_proba"))
    def predict_log_proba(self, X: Any) -> Any:
        """Return the logarithms of the certified model's class probabilities."""
        return self._model().predict_log_proba(self._inputs(X))

    @available_if(_model_has("decision_function"))
    def decision_function(self, X: Any) -> Any:
        """Return the certified model's decision values."""
        return self._model().decision_function(self._inputs(X))

    def score(self, X: Any, y: Any, **params: Any) -> float:
        """Score the certified model by the score of ``best_score_``, or else by its own."""
        model, name = self._model(), self._score_name
        if isinstance(model, Abstaining) and not isinstance(self.scorer_, ResponseScorer):
            return model.score(X, y)  # which says why there is none
        scorer = getattr(self, "scorer_", None) or named_scorers(model, self.scoring)
        scorers = scorer if isinstance(scorer, dict) else {"score": scorer}
        key = next(each for each in (name, str(self.refit), *scorers) if each in scorers)
        if is_routing():
            params = dict(route(self, "score", params).score.get(key, {}))
        value = scorers[key](model, self._inputs(X), y, **params)
        return float(value[name] if isinstance(value, dict) else value)

    def get_metadata_routing(self) -> Any:
        """Route metadata as ``GridSearchCV`` does."""
        by_metric = selects_by_metric(self, [self.estimator])
        return make_router(self, {} if by_metric else named_scorers(self.estimator, self.scoring))

    @property
    def n_splits_(self) -> int:
        """The number of splits that have a column in ``cv_results_``."""
        return len({key.partition("_")[0] for key in self.cv_results_ if key.startswith("split")})

    @property
    def classes_(self) -> Any:
        return self._model().classes_

    @property
    def n_features_in_(self) -> Any:
        return self._model().n_features_in_

    @property
    def feature_names_in_(self) -> Any:
        return self._model().feature_names_in_

    def __getattr__(self, name: str) -> Any:
        if name in ("best_params_", "best_index_", "best_score_") and "cv_results_" in vars(self):
            raise AttributeError(
                f"There is no {name}: this method returns a random pick among its splits' winners, "
                "which are in split_params_. HoldOut has a single winner."
            )
        return object.__getattribute__(self, name)

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), copy.deepcopy(get_tags(self.estimator))
        tags.estimator_type = estimator_type(self.estimator)
        tags.classifier_tags, tags.regressor_tags = inner.classifier_tags, inner.regressor_tags
        if tags.classifier_tags is not None:
            tags.classifier_tags.multi_label = False
        tags.input_tags = inner.input_tags
        tags.target_tags.required = True
        return tags
