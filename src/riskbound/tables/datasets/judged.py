"""A pool of rows that a judge has scored, and true labels for some: in it, or in other files."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from riskbound._base.inputs import Floats, Rows, Vector
from riskbound._base.labels import category_key, fold
from riskbound._base.refusal import Message, Refusal
from riskbound._base.words import counted, listing, quoted
from riskbound.evaluation.judging import disagreement
from riskbound.sampling.draw import Draw, as_scores, fingerprint, sample
from riskbound.sampling.judged import DRAW_THEM, FILL_IN_DRAWN, NO_LABEL
from riskbound.sampling.unevenness import FALSE_ALARM_RATE, MOST_LEVELS, is_uneven
from riskbound.tables.cells import dates
from riskbound.tables.datasets import complete
from riskbound.tables.datasets.joined import JoinedTables
from riskbound.tables.datasets.result_files import ResultFile
from riskbound.tables.datasets.sheet import DRAW, read_sheets, with_usual_name
from riskbound.tables.table import Table

_ROW = "riskbound pool row"  # follows each row through a join and a filter
_JUDGE_NAME = re.compile(r"judge|grader|llm|gpt|claude|gemini|llama|pseudo|silver|proxy|auto[\W_]")
_GOOD_VERDICTS = ("pass", "passed", "correct", "right", "good")
_SCORE_ALL = "The judge must score every row. Where it failed, put one fixed value."


class _Part(NamedTuple):
    """A table's labelled rows, and which row of the pool each of them is."""

    table: Table
    in_pool: Rows


def name_scorer(tables: Sequence[Table], columns: Sequence[str], *, is_truth: bool) -> str:
    """Return a headline's words for whose scores these are, since they may be only a judge's."""
    found = (next(filter(None, (t.find(name) for t in tables)), None) for name in columns)
    names = [name for name in found if name and fold(name) not in ("score", "loss")]
    if is_truth:
        names = [name for name in names if _JUDGE_NAME.search(fold(name))]
    return f"{'taking as true' if is_truth else 'scored by'} {listing(names)}" if names else ""


def read_proxy(table: Table, columns: Sequence[str], prediction: str | None = None) -> Floats:
    """Return the judge's scores; or, with a prediction, whether its label differs from that."""
    for name in columns:
        complete.refuse_cells(table, name, pd.isna(table.labels(name)), "is missing", _SCORE_ALL)
    if prediction is not None:
        judged, said = (complete.labels(table, n, as_written=True) for n in (*columns, prediction))
        return as_scores(disagreement(judged, said))
    labels = np.column_stack([table.labels(name) for name in columns])
    if labels.dtype == object and len(set(labels.flat)) <= 2:
        return as_scores(np.array([[*map(fold, map(str, row))] for row in labels], object))
    if not all(table.column(name).is_numeric() for name in columns) and labels.dtype == object:
        raise Refusal(
            f"In {table.name}, the judge gives more than two verdicts in words: "
            f"{listing(dict.fromkeys(labels.flat), 6)}.",
            "Merge them into two, or write them as grades. If they are classes, give {prediction}.",
        )
    return as_scores(np.column_stack([complete.numbers(table, name) for name in columns]))


@dataclass(frozen=True)
class JudgedPool:
    """A pool with its labels. ``kept`` are its rows that are certified, in their order."""

    pool: Table
    proxy: Sequence[str]
    labelled: Sequence[str]
    prediction: str | None
    parts: Sequence[_Part]
    draw: Draw | None
    kept: Rows

    @classmethod
    def of(
        cls,
        files: Sequence[ResultFile],
        proxy: Sequence[str],
        labelled: Sequence[str],
        prediction: str | None,
        item: str | None,
        checked: Sequence[str] = (),
    ) -> tuple[Self, list[ResultFile]]:
        """Find each label's row. Also return the files that have every row, to be joined.

        ``checked`` are columns that must be the same in a sheet as in the pool.
        """
        if files[0].is_log:
            raise Refusal("A log has one score.", "For {proxy}, give a table with both columns.")
        if same := set(map(fold, proxy)) & set(map(fold, [*labelled, prediction or ""])):
            raise Refusal(
                "", "{proxy} must name a column of its own, not {name}.", name=listing(same)
            )
        files = with_usual_name(files)
        tables = [file.table for file in files]
        holding = [table for table in tables if table.find(proxy[0])]
        if not holding and all(table.find(DRAW) for table in tables):
            raise Refusal(
                f"{tables[0].name} holds only the drawn rows. Give the file that they were drawn "
                "from as well."
            )
        pool = max(holding or [JoinedTables(tables).holding(proxy[0])], key=lambda t: t.n_rows)
        short = [t for t in tables if t is not pool and t.n_rows < pool.n_rows]
        short, draw = [table for table in short if table.find(labelled[0])], None
        if drawn := [t for t in tables if t.find(DRAW) and (t is not pool or not short)]:
            scores = read_proxy(pool, proxy, prediction)
            draw, parts = _drawn_parts(drawn, pool, scores, labelled[0], [item, *checked])
        elif short:
            parts = _parts_by_id(short, pool, item)
        else:
            parts = [own_part(JoinedTables(tables).holding(labelled[0]), pool, labelled, item)]
        for part in parts:
            for name in labelled:
                is_blank = pd.isna(part.table.labels(name))
                complete.refuse_cells(part.table, name, is_blank, "is missing", FILL_IN_DRAWN)
                if prediction is None:
                    _refuse_words(part.table, name)
        rows = np.arange(pool.n_rows)
        apart = [table for table in (*drawn, *short) if table is not pool]
        marked = replace(pool, cells={**pool.cells, _ROW: rows})
        whole = [
            replace(file, table=marked) if file.table is pool else file
            for file in files
            if file.table not in apart
        ]
        return cls(pool, proxy, labelled, prediction, parts, draw, rows), whole

    def follow(self, joined: JoinedTables) -> tuple[Self, JoinedTables]:
        """Keep the rows that are left after a join and a filter."""
        kept = next(np.asarray(t.cells[_ROW], np.intp) for t in joined.tables if _ROW in t.cells)
        hidden = {_ROW, *filter(None, map(self.pool.find, [DRAW, *self.labelled]))}
        tables = [
            replace(table, cells={n: c for n, c in table.cells.items() if n not in hidden})
            for table in joined.tables
        ]
        return replace(self, kept=kept), JoinedTables([table for table in tables if table.cells])

    def read(self, parse: Callable[[Table], Vector]) -> Vector:
        """Return each kept row's label, or None."""
        values = np.full(self.pool.n_rows, None, object)
        for part in self.parts:
            values[part.in_pool] = parse(part.table).tolist()
        return values[self.kept]

    def refuse_backwards(self, values: Vector, *, is_score: bool) -> None:
        """Refuse labels that are plainly worse where the judge gives a word of approval."""
        is_known = ~pd.isna(values)
        verdicts = self.pool.labels(self.proxy[0])[self.kept][is_known]
        is_passed = np.array([fold(str(each)) in _GOOD_VERDICTS for each in verdicts], bool)
        if is_passed.all() or not is_passed.any():
            return
        merits = values[is_known].astype(float) * (1 if is_score else -1)
        is_worse = merits[is_passed].mean() < merits[~is_passed].mean()
        if is_worse and is_uneven(merits, is_passed, np.zeros(len(merits), np.intp)):
            way, kind = ("lower", "score") if is_score else ("higher", "loss")
            raise Refusal(
                f"{quoted(self.labelled[0])} is {way} where the judge says "
                f"{quoted(verdicts[is_passed][0])}, so it does not look like a {kind}.",
                "Higher is better for a {score}, and worse for a {loss}. If it is the judge that "
                "is backwards, write its verdicts as 0 and 1, in their alphabetical order.",
            )

    @property
    def notes(self) -> list[str]:
        """Where the labels are from, and what was skipped or assumed in reading them."""
        notes = [note for part in self.parts for note in part.table.notes]
        return [*notes, f"The judge is {listing(map(self.pool.resolve, self.proxy))}."]

    def settings(self) -> dict[str, Any]:
        """Return ``proxy`` and ``draw`` for the kept rows. With no draw, check that they can be."""
        table = self.pool.take(self.kept)
        scores = read_proxy(table, self.proxy, self.prediction)
        proxy = table.labels(self.proxy[0], as_written=True) if self.prediction else scores
        if self.draw is None:
            is_labelled = np.isin(self.kept, np.concatenate([p.in_pool for p in self.parts]))
            if is_labelled.all() and sum(len(p.in_pool) for p in self.parts) < self.pool.n_rows:
                raise Refusal("", "{where} keeps only labelled rows. The judge needs the others.")
            _refuse_uneven(table, is_labelled, scores, [*self.proxy, *self.labelled])
            return {"proxy": proxy}
        places = np.full(self.pool.n_rows, -1)
        places[self.kept] = np.arange(len(self.kept))
        rows = places[self.draw.rows]
        n_uniform = int(np.count_nonzero(rows[: self.draw.n_uniform] >= 0))
        draw = Draw(rows=rows[rows >= 0].tolist(), n_uniform=n_uniform, pool=fingerprint(scores))
        return {"proxy": proxy, "draw": draw}


def _drawn_parts(
    tables: Sequence[Table], pool: Table, scores: Floats, column: str, checked: Sequence[str | None]
) -> tuple[Draw, list[_Part]]:
    """Make the recorded draw again, and match the sheets' rows to it."""
    record, sheets = read_sheets(tables)
    Draw(rows=[], n_uniform=0, pool=record.pool).check(scores)
    draw, parts = sample(scores, record.n_labels, random_state=record.seed), []
    for sheet in sheets:
        table, rows = sheet.table.take(sheet.rows), np.array(draw.rows)[sheet.places]
        fix = "Give the pool as it was, and keep each row of the sheet together."
        if sheet.table is pool:
            complete.refuse_cells(table, DRAW, rows != sheet.rows, "is on another row", fix)
        named, drawn_rows = {table.find(name) for name in checked if name}, pool.take(rows)
        for name in filter(pool.find, table.columns):
            ours, theirs = (_keys(replace(each, notes=[]), name) for each in (table, drawn_rows))
            # Saving may respell any column. The same cells in another order were sorted apart.
            if name in named or Counter(ours) == Counter(theirs):
                complete.refuse_cells(table, name, ours != theirs, f"is not as in {pool.name}", fix)
        parts.append(_Part(table, rows))
    n_undrawn = sum(
        int(np.count_nonzero(~pd.isna(np.delete(each.ids(column), drawn))))
        for each, drawn in {pool: draw.rows, **{s.table: s.rows.tolist() for s in sheets}}.items()
        if each.find(column)
    )
    if n_undrawn:
        pool.note(f"Ignored the labels of {counted(n_undrawn, 'row')} outside the draw.")
    return draw, parts


def _refuse_words(table: Table, name: str) -> None:
    """Refuse labels such as pass and fail, and say how to write them."""
    labels = table.labels(name)
    words = {fold(each) for each in labels.tolist() if isinstance(each, str) and each.isalpha()}
    if words - {"true", "false"}:
        raise Refusal(
            f"In {table.name}, {quoted(name)} has labels in words: {listing(sorted(words), 6)}.",
            "Write 1 or 0 in their place: 1 is good for a {score}, and bad for a {loss}. Give a "
            "row that cannot be decided the worst value.",
        )


def _keys(table: Table, name: str) -> Vector:
    """Return cells as they compare after a spreadsheet has saved them."""
    keys = (text and category_key(text.replace("'", "")) for text in table.ids(name).tolist())
    return np.array([key and re.sub(r"^0+(?=\d+$)", "", key) for key in keys], object)


def _parts_by_id(tables: Sequence[Table], pool: Table, item: str | None) -> list[_Part]:
    if item is None:
        raise Refusal("Several files are joined by id.", "Name its column with {item}.")
    ids, taken, parts = pd.Index(complete.item_ids(pool, item)), set[int](), []
    complete.refuse_cells(pool, item, ids.duplicated(), "comes again", "Give each row its own id.")
    for table in tables:
        rows = ids.get_indexer(complete.item_ids(table, item))
        complete.refuse_cells(table, item, rows < 0, f"is not in {pool.name}", "Fix those ids.")
        is_repeat = pd.Index(rows).duplicated() | np.isin(rows, [*taken])
        complete.refuse_cells(table, item, is_repeat, "comes again", "Keep one label for each.")
        taken.update(rows.tolist())
        parts.append(_Part(table, rows))
    return parts


def own_part(table: Table, pool: Table, columns: Sequence[str], item: str | None) -> _Part:
    """Find the labelled rows of a table that has every row."""
    is_blank = np.all([pd.isna(table.labels(name)) for name in columns], axis=0)
    if is_blank.all():
        raise Refusal(NO_LABEL)
    for name in columns:
        marks = pd.Series([str(cell).strip() for cell in table.cells[table.resolve(name)].tolist()])
        usual = marks[is_blank].mode().tolist()[:1]
        fix = "That looks like a row that was tried and skipped. " + FILL_IN_DRAWN
        is_skipped = is_blank & ~marks.isin([*usual, ""]).to_numpy()
        complete.refuse_cells(table, name, is_skipped, "is no label", fix)
    rows = np.flatnonzero(~is_blank)
    if table is pool:
        return _Part(table.take(rows), rows)
    return _parts_by_id([table.take(rows)], pool, item)[0]


def _refuse_uneven(table: Table, is_labelled: Vector, scores: Floats, own: Sequence[str]) -> None:
    """Refuse labelled rows that some other column shows to be no random sample."""
    verdicts, codes = np.unique(scores, return_inverse=True)
    has_verdicts = scores.ndim == 1 and len(verdicts) == 2
    strata = codes if has_verdicts else np.zeros(table.n_rows, np.intp)
    skipped = {table.find(name) for name in own}
    for name in (name for name in table.columns if name not in skipped):
        values = _comparable(replace(table, notes=[]), name, is_labelled)
        rate = FALSE_ALARM_RATE / len(table.columns)
        if values is not None and is_uneven(values, is_labelled, strata, rate):
            raise Refusal(
                f"In {table.name}, the labelled rows differ from the others in {quoted(name)} by "
                "more than chance, so they are no random sample.",
                Message.of(DRAW_THEM, " If labelling itself changed that column, delete it."),
            )


def _comparable(table: Table, name: str, is_labelled: Vector) -> Vector | None:
    """Return a column's numbers or levels; or None for ids, free text and the labellers' notes."""
    column = table.column(name)
    codes = column.spellings.codes
    others = np.unique(codes[~is_labelled])
    if len(others) <= 1 and np.isin(codes[is_labelled], others).mean() < 1:
        return None
    if len(column.spellings.texts) <= MOST_LEVELS:
        return codes
    try:
        if not column.is_numeric():
            if not dates.holds_dates(column):
                return codes if len(column.spellings.texts) <= table.n_rows / 20 else None
            times = dates.read_dates(column)[0]
            return np.unique(times, return_inverse=True)[1].astype(float)
        numbers = column.numbers()
    except Refusal:  # a fault in a column that is not used stops nobody
        return None
    is_id = len(column.spellings.texts) == table.n_rows and not np.any(numbers % 1)
    return None if is_id else np.unique(numbers, return_inverse=True)[1].astype(float)
