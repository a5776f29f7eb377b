"""The process in which calamine opens a workbook: a script that imports nothing of ours.

Its argument is the folder that holds calamine. It writes a zero byte once it has started, reads a
workbook and a cap on its memory, then answers questions until its input ends. Each answer is
a pickled pair: None and the result, or the words of an error and None.
"""

import io
import pickle
import sys
from contextlib import suppress
from functools import lru_cache
from typing import Any


def _cap_memory(most: int) -> None:
    if sys.platform != "win32":
        import resource

        for kind, limit in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_AS, most)):
            with suppress(ValueError, OSError):  # a lower cap is in force, or the system has none
                resource.setrlimit(kind, (limit, limit))


def _serve() -> None:
    sys.path.append(sys.argv[1])  # last, so that no old backport there hides a standard module
    import python_calamine as calamine

    sys.stdout.buffer.write(b"\0")
    sys.stdout.buffer.flush()
    data, most_bytes, has_merges = pickle.load(sys.stdin.buffer)
    _cap_memory(most_bytes)

    @lru_cache(maxsize=1)
    def book() -> Any:
        return calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))

    @lru_cache(maxsize=1)
    def sheet(name: str) -> Any:
        return book().get_sheet_by_name(name, load_merged_cells=has_merges)

    shown = calamine.SheetVisibleEnum.Visible, calamine.SheetTypeEnum.WorkSheet
    questions: dict[str, Any] = {
        "sheets": lambda: [(s.name, (s.visible, s.typ) == shown) for s in book().sheets_metadata],
        "shape": lambda name: (sheet(name).height, sheet(name).width),
        "end": lambda name: sheet(name).end or (0, 0),
        "rows": lambda name: sheet(name).to_python(skip_empty_area=False),
        "merged": lambda name: sheet(name).merged_cell_ranges or [],
    }
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        question, *arguments = pickle.load(sys.stdin.buffer)
        try:
            answer = pickle.dumps((None, questions[question](*arguments)))
        except MemoryError:
            return
        except BaseException as error:  # a panic in Rust is no Exception
            answer = pickle.dumps((str(error), None))
        sys.stdout.buffer.write(answer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
