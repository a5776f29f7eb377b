"""A file's bytes as text: its encoding, and its lines."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from typing import IO

import chardet

from riskbound._base.refusal import Refusal
from riskbound.tables.files.limits import check_length
from riskbound.tables.files.source import opening_bytes
from riskbound.tables.read_options import READING, ReadOptions

_BLOCK, _TELLING_BYTES = 1 << 20, 1 << 16
_MAY_BE_JSON = re.compile(r'[\s\ufeff]*([\[{"]|$)')


def find_encoding(data: bytes | IO[bytes], name: str, options: ReadOptions) -> str:
    """Return the encoding that the user gave, and otherwise the one that the bytes are in."""
    if options.encoding:
        return options.encoding
    stream = io.BytesIO(data) if isinstance(data, bytes) else data
    telling = opening_bytes(stream, _TELLING_BYTES)
    if is_utf8 := len(telling) == _TELLING_BYTES and _is_utf8(stream):
        telling = telling.decode(errors="ignore").encode()  # without half a letter at its end
    else:
        telling = opening_bytes(stream, -1)
    usual = ["ascii", "utf-8", "utf-8-sig", "utf-16", options.legacy_encoding]
    encoding = chardet.detect(
        telling, max_bytes=len(telling) + 1, include_encodings=usual, no_match_encoding=None
    )["encoding"]
    if encoding is None:
        raise Refusal(
            f"{name} is not an Excel, Parquet or Stata file, nor text in UTF-8, UTF-16 or "
            f"{options.legacy_encoding}.",
            "Save it as CSV, or name its encoding with {encoding}.",
            **READING,
        )
    return "utf-8" if is_utf8 and encoding == "ascii" else encoding


def _is_utf8(stream: IO[bytes]) -> bool:
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        while block := stream.read(_BLOCK):
            decoder.decode(block[:1] if block.isascii() else block)  # that ends any open letter
        decoder.decode(b"", final=True)
    except UnicodeError:
        return False
    finally:
        stream.seek(0)
    return True


def is_ascii(stream: IO[bytes]) -> bool:
    """Tell whether every byte is, so that any usual encoding reads it alike."""
    verdict = all(map(bytes.isascii, iter(lambda: stream.read(_BLOCK), b"")))
    stream.seek(0)
    return verdict


def text_blocks(data: bytes | IO[bytes], name: str, encoding: str) -> Iterator[str]:
    """Yield text in blocks of whole lines, which end in plain newlines. A stream gets closed."""
    stream = io.BytesIO(data) if isinstance(data, bytes) else data
    try:
        with io.TextIOWrapper(stream, encoding=encoding) as text:
            while block := text.read(_BLOCK):
                parts, length = [block], len(block) - (start := block.rfind("\n") + 1)
                part = "document" if _MAY_BE_JSON.match(block, start) else "line"
                while length and parts[-1][-1] != "\n" and (more := text.readline(_BLOCK)):
                    parts.append(more)
                    check_length(name, **{part: (length := length + len(more))})
                block = "".join(parts)
                del parts
                # Files joined end to end keep their marks.
                yield re.sub("(?m)^\ufeff+", "", block) if "\ufeff" in block else block
    except UnicodeError as error:
        raise Refusal(
            f"{name} is not {encoding} text throughout.",
            "Name its encoding with {encoding}, or save it as UTF-8.",
            **READING,
        ) from error


def lines_of(blocks: Iterable[str]) -> Iterator[str]:
    """Yield each line with its newline."""
    for block in blocks:
        start = 0
        while start < len(block):
            stop = block.find("\n", start) + 1 or len(block)
            yield block[start:stop]
            start = stop


def text_lines(data: bytes | IO[bytes], name: str, encoding: str) -> Iterator[str]:
    """Yield the lines of :func:`text_blocks`."""
    return lines_of(text_blocks(data, name, encoding))
