"""CSV, TSV and their relatives: finding the separator, and splitting lines into cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, Literal

from riskbound._base.refusal import Refusal
from riskbound.tables.cells.numbers import parse_number
from riskbound.tables.files.grid import Grid, grid_from_rows
from riskbound.tables.files.limits import check_size
from riskbound.tables.read_options import READING, ReadOptions

_SEPARATORS = "\t;|,"  # the earlier ones are less likely to occur inside a cell
_SAMPLE_CHARACTERS = 65_536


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
    separator = separator or _find_separator(head, options)
    # Judged from the first lines, so that a refusal does not wait for the last.
    widths = sorted(map(len, _reader(head, separator, options, strict=False))) or [0]
    check_size(name, cells=widths[len(widths) // 2] * len(widths) * n_lines // max(len(head), 1))
    grid = grid_from_rows(
        _records(chain(head, lines), separator, name, options), name, options.trim
    )
    grid.separator = separator
    return grid


def _find_separator(head: list[str], options: ReadOptions) -> str:
    """Choose the separator that cuts most lines into the same number of cells."""
    sample = [line for line in head if line.strip() and not line.startswith("#")] or head
    if (
        options.header
        and not _is_spaced_table(sample, options)
        and _is_one_column_of_numbers(sample)
    ):
        return ";"
    shares = {separator: _evenness(sample, separator, options) for separator in _SEPARATORS}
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
