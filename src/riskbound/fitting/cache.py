"""Keep finished scores in a folder, so that a search can resume.

Each split has one file, named by a digest of the data, the rows, the scorer and the library
versions. It gains a line of JSON for each candidate scored. Lines carry a checksum and are only
ever appended, so a damaged or half-written one costs a refit and nothing else.
"""

import hashlib
import json
import platform
import warnings
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import scipy
import sklearn

from riskbound._base.refusal import Refusal
from riskbound.fitting.data import Data
from riskbound.fitting.fingerprint import lasting_fingerprint, own_source
from riskbound.fitting.rows import Rows
from riskbound.fitting.scoring import Outcome

FORMAT = 1


class ScoreCache:
    """The stored scores of these candidates, for this data and these scorers."""

    def __init__(
        self,
        folder: str | PathLike[str],
        candidates: Sequence[Any],
        data: Data,
        scorers: Sequence[Any],
    ) -> None:
        self.folder = Path(folder).expanduser()
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise Refusal(
                f"The cache {str(folder)!r} cannot be used as a folder ({error.strerror}). "
                "Name a folder that you can write to; it is created if it is missing."
            ) from error
        versions = platform.python_version(), np.__version__, scipy.__version__, sklearn.__version__
        settings = FORMAT, own_source(), versions, sklearn.get_config()
        self.context = lasting_fingerprint((settings, data, scorers))
        self.keys = [self.context and lasting_fingerprint(each) for each in candidates]
        if None in self.keys:
            culprit = "the data, the scorer or the method"
            if self.context:
                culprit = f"a {type(candidates[self.keys.index(None)]).__name__} candidate"
            warnings.warn(
                f"Some scores are not cached, because a change to {culprit} could go unnoticed. "
                "It holds something that cannot be pickled, or imports your own module inside a "
                "function.",
                stacklevel=2,
            )

    def file(self, train: Rows, test: Rows, scorer: int) -> Path:
        """Return the file that holds one scorer's results on one split."""
        rows = np.concatenate([train, test]).astype("<i8").tobytes()
        name = hashlib.sha256(f"{self.context} {scorer} {len(train)} ".encode() + rows)
        return self.folder / f"{name.hexdigest()[:40]}.jsonl"

    def load(self, file: Path) -> Iterator[tuple[int, Outcome]]:
        """Yield the position and outcome of each candidate that ``file`` holds intact."""
        stored = {}
        for line in file.read_bytes().splitlines() if file.exists() else ():
            try:
                entry = json.loads(line)
                if entry.pop("check") == _checksum(file, entry) and entry["format"] == FORMAT:
                    stored[entry["candidate"]] = Outcome(entry["score"], *entry["seconds"])
            except (ValueError, KeyError, TypeError, AttributeError):
                continue
        for position, key in enumerate(self.keys):
            if key in stored:
                yield position, stored[key]

    def store(self, file: Path, outcomes: dict[int, Outcome]) -> None:
        """Append outcomes. A failure is not kept: it may have been a lack of memory."""
        lines = []
        for position, outcome in outcomes.items():
            if self.keys[position] and outcome.error is None:
                entry = {
                    "format": FORMAT,
                    "candidate": self.keys[position],
                    "score": outcome.score,
                    "seconds": [outcome.fit_time, outcome.score_time],
                }
                # The line break comes first, to end any line that an earlier run left unfinished.
                lines.append("\n" + json.dumps({**entry, "check": _checksum(file, entry)}))
        if lines:
            with file.open("ab") as stream:
                stream.write("".join(lines).encode())


def _checksum(file: Path, entry: dict[str, Any]) -> str:
    return hashlib.sha256((file.name + json.dumps(entry)).encode()).hexdigest()[:16]
