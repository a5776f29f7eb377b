"""The words of a text, in any script."""

import re

SPACED_WORD = re.compile(r"\w\w+")
# Thai and Lao, Burmese, Khmer, kana and Chinese characters, which no spaces part; and emoji.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_SIGNS = f"{_UNSPACED}\u2600-\u27bf\U0001f300-\U0001faff"
# Accents, and the vowel signs of Hebrew, Arabic and India's scripts, which \w does not match.
_MARKS = "\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_ANY_WORD = re.compile(rf"[{_SIGNS}]|(?:[^\W{_SIGNS}]|[{_MARKS}]){{2,}}")
_UNSPACED_LETTER = re.compile(f"[{_UNSPACED}]")


def words_in(text: str) -> list[str]:
    """Return words of two letters or more. Without spaces each character is one, as is an emoji.

    >>> words_in("a 5g phone, 很好 👍 भला")
    ['5g', 'phone', '很', '好', '👍', 'भला']
    """
    return (SPACED_WORD if text.isascii() else _ANY_WORD).findall(text)


def count_gaps(text: str) -> int:
    """Count the gaps between words, with one for every two characters of a script that has none."""
    return text.count(" ") + (0 if text.isascii() else len(_UNSPACED_LETTER.findall(text)) // 2)
