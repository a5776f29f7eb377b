"""CSV, TSV and their relatives: telling from the first lines how a file is written."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain

from riskbound._base.words import listing
from riskbound.models.identifiers import is_id_name, is_row_number_name
from riskbound.tables.cells.numbers import parse_number
from riskbound.tables.files.decoding import lines_of
from riskbound.tables.files.dialect import Dialect
from riskbound.tables.files.grid import Grid, Sparing
from riskbound.tables.files.limits import check_size
from riskbound.tables.read_options import ReadOptions

_SEPARATORS = "\t;|,"  # the earlier ones are less likely to occur inside a cell
_SAMPLE_CHARACTERS, _MOST_SAMPLED = 65_536, 10_000_000
_LINES_JUDGED = 200


def read_delimited(
    blocks: Iterator[str], name: str, options: ReadOptions, n_lines: int, sparing: Sparing | None
) -> Grid:
    """Split blocks of text, with about ``n_lines`` lines in all, into a grid of cells."""
    head, blocks = _first_lines(blocks)
    separator = options.separator
    if head and (declared := re.fullmatch(r'"?sep=(.)"?[,;\s]*', head[0], re.IGNORECASE)):
        separator, head[0] = separator or declared[1], "\n"
    of_r = _separator_before_row_names(head, separator, options)
    separator = of_r or separator or _find_separator(head, options)
    dialect, notes = Dialect(separator, options), []
    if _escapes_quotes(head, dialect):
        head, blocks = _edited(head, blocks, lambda text: text.replace('\\"', '""'))
    if of_r:
        head[0] = f'""{separator}{head[0]}' if options.quotes else separator + head[0]
        notes.append(f"Took the first cell of each row of {name} for its name, as R writes it.")
    elif options.edition > 1 and (strays := _stray_separators(head, separator, options)):
        head, blocks = _edited(head, blocks, partial(_without_strays, strays))
        notes.append(f"Dropped stray {listing(strays)} from the ends of the lines of {name}.")
    # Judged from the first lines, so that a refusal does not wait for the last.
    widths = sorted(dialect.widths("".join(head))) or [1]
    width = widths[len(widths) // 2]
    check_size(name, columns=widths[-1], cells=width * len(widths) * n_lines // max(len(head), 1))
    grid = dialect.read(chain(["".join(head)], blocks), name, width, sparing)
    grid.notes = notes
    return grid


def _first_lines(blocks: Iterator[str]) -> tuple[list[str], Iterator[str]]:
    """Return enough lines to judge a file by, and the rest of its text."""
    head, size = [], 0
    for block in blocks:
        start = size
        for line in lines_of([block]):
            head.append(line)
            size += len(line)
            if size > _SAMPLE_CHARACTERS and (len(head) >= 20 or size > _MOST_SAMPLED):
                return head, chain([block[size - start :]], blocks)
    return head, blocks


def _edited(
    head: list[str], rest: Iterator[str], edit: Callable[[str], str]
) -> tuple[list[str], Iterator[str]]:
    return [*map(edit, head)], map(edit, rest)


def _without_strays(strays: str, text: str) -> str:
    return "".join(line.rstrip("\n").rstrip(strays) + "\n" for line in lines_of([text]))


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
        dialect = Dialect(separator, options)
        n_names, *widths = dialect.widths("".join(sample))
        widths = widths[: -1 if len(head) > _LINES_JUDGED else None]  # the last may be cut short
        if {*widths} != {n_names + 1}:
            continue
        names, *rows = dialect.rows("".join(sample), n_names + 1)[: len(widths) + 1]
        firsts = [row[0] for row in rows]
        if not any(row[-1] for row in rows):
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


def _escapes_quotes(head: list[str], dialect: Dialect) -> bool:
    """Tell whether a quote inside quotes follows a backslash, and is not written twice."""
    text = "".join(head)
    if not dialect.quotes or '\\"' not in text:
        return False
    return dialect.n_sound_rows(text.replace('\\"', '""')) > dialect.n_sound_rows(text)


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
        and _is_one_column_of_numbers(sample)
        and not _is_spaced_table(sample, options)
    ):
        return ";"
    shares = {separator: _evenness(sample, separator, options) for separator in _SEPARATORS}
    unpadded = "".join([line.rstrip(",;\n") for line in sample])
    inside = {each for each in shares if each in unpadded}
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
    if separator not in (text := "".join(sample)):
        return 0.0
    widths = Counter(Dialect(separator, options).widths(text))
    split = [count for width, count in widths.items() if width > 1]
    return max(split) / widths.total() if split else 0.0
