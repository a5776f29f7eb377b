"""CSV, TSV and their relatives: finding the separator, and splitting lines into cells."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any, Literal

from riskbound._base.refusal import Refusal
from riskbound._base.words import listing
from riskbound.models.identifiers import is_id_name, is_row_number_name
from riskbound.tables.cells.numbers import parse_number
from riskbound.tables.files.grid import Grid, grid_from_rows
from riskbound.tables.files.limits import check_size
from riskbound.tables.read_options import READING, ReadOptions

_SEPARATORS = "\t;|,"  # the earlier ones are less likely to occur inside a cell
_SAMPLE_CHARACTERS = 65_536
_LINES_JUDGED = 200


def read_delimited(lines: Iterator[str], name: str, options: ReadOptions, n_lines: int) -> Grid:
    """Split about ``n_lines`` lines of text into a grid of cells."""
    csv.field_size_limit(2**31 - 1)
    head: list[str] = []
    size = 0
    for line in lines:
        head.append(line)
        size += len(line)
        if size > _SAMPLE_CHARACTERS and len(head) >= 20:
            break
    separator = options.separator
    if head and (declared := re.fullmatch(r'"?sep=(.)"?[,;\s]*', head[0], re.IGNORECASE)):
        separator, head[0] = separator or declared[1], "\n"
    of_r = _separator_before_row_names(head, separator, options)
    separator = of_r or separator or _find_separator(head, options)
    notes = []
    if _escapes_quotes(head, separator, options):
        head, lines = _edited(head, lines, lambda line: line.replace('\\"', '""'))
    if of_r:
        head[0] = f'""{separator}{head[0]}' if options.quotes else separator + head[0]
        notes.append(f"Took the first cell of each row of {name} for its name, as R writes it.")
    elif options.edition > 1 and (strays := _stray_separators(head, separator, options)):
        head, lines = _edited(head, lines, lambda line: line.rstrip("\n").rstrip(strays) + "\n")
        notes.append(f"Dropped stray {listing(strays)} from the ends of the lines of {name}.")
    # Judged from the first lines, so that a refusal does not wait for the last.
    widths = sorted(map(len, _reader(head, separator, options, strict=False))) or [0]
    check_size(name, cells=widths[len(widths) // 2] * len(widths) * n_lines // max(len(head), 1))
    grid = grid_from_rows(
        _records(chain(head, lines), separator, name, options), name, options.trim
    )
    grid.separator, grid.notes = separator, notes
    return grid


def _edited(
    head: list[str], rest: Iterator[str], edit: Callable[[str], str]
) -> tuple[list[str], Iterator[str]]:
    return [*map(edit, head)], map(edit, rest)


def _separator_before_row_names(
    head: list[str], given: str | None, options: ReadOptions
) -> str | None:
    """Return the separator if each row starts with a name that has no heading, as R writes them.

    A header that merely lacks a name looks much the same, so the names must be quoted like the
    headings, or else count the rows under a first heading that is no id's.
    """
    if not options.header or len(head) < 2:
        return None
    is_quoted = head[0].startswith('"') and head[1].startswith('"')
    if not (is_quoted or head[1].startswith(("1 ", "1\t"))):
        return None
    sample = [line.replace('\\"', '""') for line in head[:_LINES_JUDGED] if line.strip()]
    for separator in given or (" " + _SEPARATORS if is_quoted else " \t"):
        names, *rows = _reader(sample, separator, options, strict=False)
        rows = rows[: -1 if len(head) > _LINES_JUDGED else None]  # the last may be cut short
        firsts = [row[0] for row in rows]
        if {*map(len, rows)} != {len(names) + 1} or not any(row[-1] for row in rows):
            continue
        is_counted = all(map(str.isdigit, firsts)) and not _names_ids(names[0])
        if is_quoted:  # an unquoted decimal comma also adds a cell
            is_named = sample[0].strip() == separator.join(f'"{each}"' for each in names)
            is_named &= separator != "," or is_counted
        else:
            is_named = is_counted and firsts == [str(n + 1) for n in range(max(len(rows), 2))]
        if is_named and len(set(firsts)) == len(rows):
            return separator
    return None


def _names_ids(name: str) -> bool:
    return is_id_name(name) or is_row_number_name(name)


def _escapes_quotes(head: list[str], separator: str, options: ReadOptions) -> bool:
    """Tell whether a quote inside quotes follows a backslash, and is not written twice."""
    if not options.quotes or not any('\\"' in line for line in head):
        return False

    def n_sound_rows(lines: Iterable[str]) -> int:
        n_rows = 0
        with suppress(csv.Error):
            for _ in _reader(lines, separator, options, strict=True):
                n_rows += 1
        return n_rows

    return n_sound_rows(line.replace('\\"', '""') for line in head) > n_sound_rows(head)


def _stray_separators(head: list[str], separator: str, options: ReadOptions) -> str:
    """Return the other separators that end lines, as when a spreadsheet has padded them."""
    lines = [line.rstrip("\n") for line in head if line.strip()]
    if not any(separator in line for line in lines):
        return ""
    first = next(line for line in lines if separator in line)
    return "".join(
        other
        for other in ",;".replace(separator, "")
        if (options.header and first.endswith(other))
        or 2 * sum(line.endswith(2 * other) for line in lines) > max(len(lines), 10)
    )


def _find_separator(head: list[str], options: ReadOptions) -> str:
    """Choose the separator that cuts most lines into the same number of cells."""
    sample = [line for line in head if line.strip() and not line.startswith("#")] or head
    if options.quotes and sample and re.fullmatch(r'"[^"]*"( "[^"]*")+\s*', sample[0]):
        return " "
    if (
        options.header
        and not _is_spaced_table(sample, options)
        and _is_one_column_of_numbers(sample)
    ):
        return ";"
    shares = {separator: _evenness(sample, separator, options) for separator in _SEPARATORS}
    inside = {each for each in shares if any(each in line.rstrip(",;\n") for line in sample)}
    if any(shares[each] > 0.5 for each in inside):  # then one that only ends lines is a stray
        shares = {each: share for each, share in shares.items() if each in inside}
    best = max(shares, key=shares.__getitem__)
    if shares[best] > 0.5:
        return best
    words = sample[-1].split() if sample else []
    if any(map(parse_number, words)) and _evenness(sample, " ", options) > 0.9:
        return " "
    return best if shares[best] else ","


def _is_spaced_table(sample: list[str], options: ReadOptions) -> bool:
    """Tell several numbers on each line, under as many names, from a lone column of "3 kg"."""
    last = "".join(sample[-1:])
    has_numbers = sum(map(bool, map(parse_number, last.split()))) > 1
    return has_numbers and not parse_number(last.strip()) and _evenness(sample, " ", options) == 1


def _is_one_column_of_numbers(sample: list[str]) -> bool:
    """Tell whether the commas are decimal marks, as under a lone heading they must be."""
    return (
        len(sample) > 1
        and not any(separator in sample[0] for separator in _SEPARATORS)
        and all("," not in line or parse_number(line.strip('"\n ')) for line in sample[1:])
        and not any(separator in "".join(sample) for separator in "\t;|")
    )


def _evenness(sample: list[str], separator: str, options: ReadOptions) -> float:
    rows = _reader(sample, separator, options, strict=False)
    widths = Counter(map(len, rows))
    split = [count for width, count in widths.items() if width > 1]
    return max(split) / widths.total() if split else 0.0


def _reader(lines: Iterable[str], separator: str, options: ReadOptions, *, strict: bool) -> Any:
    if separator == " ":
        lines = (line.strip() + "\n" for line in lines)
    elif options.quotes and options.trim:
        after_quote = re.compile(rf'" +(?={re.escape(separator)}|$)')
        lines = (after_quote.sub('"', line) if '" ' in line else line for line in lines)
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if options.quotes else csv.QUOTE_NONE
    skip = options.trim or separator == " "
    return csv.reader(
        lines, delimiter=separator, quoting=quoting, skipinitialspace=skip, strict=strict
    )


def _records(
    lines: Iterable[str], separator: str, name: str, options: ReadOptions
) -> Iterator[tuple[int, list[str]]]:
    """Yield each row with its first line. A stray quote must not swallow the rows after it."""
    reader = _reader(lines, separator, options, strict=True)
    line = 1
    try:
        for cells in reader:
            if reader.line_num > line and _holds_whole_rows(cells, separator):
                raise csv.Error
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise Refusal(
            f"{name}, line {line}: a cell opens with a double quote that does not close where the "
            "cell ends.",
            'Fix the line (a quote inside quotes is written ""), or pass {quotes} if quotes are '
            "ordinary characters in this file.",
            **READING,
        ) from None


def _holds_whole_rows(cells: list[str], separator: str) -> bool:
    """Tell whether a record of several lines would be as many full rows without its quotes."""
    lines = separator.join(cells).split("\n")
    return len(cells) > 2 and all(line.count(separator) == len(cells) - 1 for line in lines)
