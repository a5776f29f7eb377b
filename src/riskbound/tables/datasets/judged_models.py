"""Several models' scores from a judge on every item, and their true scores on a few."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from riskbound._base.refusal import Message, Refusal
from riskbound._base.words import quoted
from riskbound.evaluation.pairing import match_items
from riskbound.tables.datasets import complete
from riskbound.tables.datasets.joined import JoinedTables
from riskbound.tables.datasets.judged import JudgedPool, own_part, read_proxy
from riskbound.tables.datasets.paired_outputs import check_same
from riskbound.tables.datasets.paired_scores import (
    ITEM_NAMES,
    ScoreColumns,
    split_models,
    usual_column,
)
from riskbound.tables.datasets.result_files import ResultFile


def judged_models(
    files: Sequence[ResultFile],
    columns: ScoreColumns,
    proxy: Sequence[str],
    limits: tuple[float, float] | None,
) -> tuple[dict[str, Any], JudgedPool, JoinedTables]:
    """Return the ``scores``, ``proxy`` and ``draw`` of :func:`compare`, and what they are from."""
    scores = columns.scores
    if files[0].is_log or len(scores) != len(proxy):
        raise Refusal(
            "",
            "Give each {proxy} a {score}, the column of a table that has the true scores. In a "
            "wide table, list both for each model, in one order.",
        )
    _refuse_crossed(scores, proxy)
    models = [*map(_model_name, scores, proxy)]
    if len(proxy) == 1:
        files, models, scores, proxy = _widened(files, columns, proxy[0], limits)
    elif len(set(models)) < len(models):
        models = list(scores)
    judged, files = JudgedPool.of(files, proxy, scores, None, columns.item, columns.by)
    judged, tables = judged.follow(JoinedTables.join(files, columns.item, {}, None))
    settings = judged.settings()
    true = [judged.read(partial(complete.bounded, name=name, limits=limits)) for name in scores]
    arguments = {
        "scores": dict(zip(models, true, strict=True)),
        "proxy": dict(zip(models, settings["proxy"].T, strict=True)),
    }
    return settings | arguments, judged, tables


def _words(name: str) -> list[str]:
    return re.split(r"[\s_]+", name)


def _shared(score: str, proxy: str) -> list[str]:
    return [word for word in _words(proxy) if word.casefold() in _words(score.casefold())]


def _model_name(score: str, proxy: str) -> str:
    """Return what two columns' names share, as "new" of human_new and judge_new.

    The claims are about the true scores, so a name never comes from the judge's column alone.
    """
    shared = _shared(score, proxy)
    return proxy if shared == _words(proxy) else "_".join(shared) or score


def _refuse_crossed(scores: Sequence[str], proxy: Sequence[str]) -> None:
    """Refuse two pairs of columns whose names match better the other way round."""
    fits = [[len(_shared(score, judge)) for judge in proxy] for score in scores]
    for a, b in combinations(range(len(proxy)), 2):
        if fits[a][b] + fits[b][a] > fits[a][a] + fits[b][b]:
            raise Refusal(
                f"By their order, {quoted(proxy[a])} is the judge of {quoted(scores[a])}, and "
                f"{quoted(proxy[b])} of {quoted(scores[b])}. Their names say otherwise.",
                "List {proxy} and {score} in one order.",
            )


def _widened(
    files: Sequence[ResultFile], columns: ScoreColumns, proxy: str, limits: Any
) -> tuple[list[ResultFile], list[str], list[str], list[str]]:
    """Turn a long table, or a file for each model, into one with a row for each item."""
    first, (score,) = files[0].table, columns.scores
    model = columns.model or usual_column(first, ["model"], "model")
    tables = {f.name: f.table for f in files} if model is None else split_models(files, model)
    if len(tables) < 2 or not (item := columns.item or usual_column(first, ITEM_NAMES, "item")):
        raise Refusal(
            "A comparison pairs two or more models by item.",
            "Name the columns {model} and {item}; or, in a wide table, repeat {score} and {proxy}.",
        )
    ids = {f"model {name!r}": complete.item_ids(table, item) for name, table in tables.items()}
    orders = match_items(ids, if_repeated=Message("Keep one row for each model and item."))
    paired = [t.take(order) for t, order in zip(tables.values(), orders.values(), strict=True)]
    for name in columns.by:
        check_same(JoinedTables(paired), name)
    own = {paired[0].find(name) for name in (model, score, proxy) if name}
    cells = {name: each for name, each in paired[0].cells.items() if name not in own}
    scores, proxies = ([f"{column} of {name}" for name in tables] for column in (score, proxy))
    for table, true, judged in zip(paired, scores, proxies, strict=True):
        read_proxy(table, [proxy])  # here, a refusal names the right lines
        part, values = own_part(table, table, [score], item), np.full(table.n_rows, np.nan)
        values[part.in_pool] = complete.bounded(part.table, score, limits)
        cells |= {true: values, judged: table.cells[table.resolve(proxy)]}
    wide = replace(files[0], table=replace(paired[0], cells=cells))
    return [wide], [*tables], scores, proxies
