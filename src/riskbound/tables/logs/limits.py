"""How much JSON a packed log may hold. A value costs far more to parse than to unpack."""

from pathlib import Path

from riskbound._base.refusal import Refusal

LEAST_VALUES, VALUES_PER_BYTE = 5_000_000, 10


class ValueCount:
    """Counts the JSON values that come out of one file, before they are parsed."""

    def __init__(self, file: Path, name: str) -> None:
        self.name, self.count = name, 0
        self.most = max(LEAST_VALUES, VALUES_PER_BYTE * file.stat().st_size)

    def add(self, content: bytes) -> bytes:
        """Return ``content``, unless it takes the count past the limit."""
        self.count += sum(map(content.count, b",[{"))
        if self.count > self.most:
            raise Refusal(
                f"{self.name} is past the limit of {self.most:,} JSON values for a packed file of "
                "its size. Save the items' scores as a table."
            )
        return content


def check_values(content: bytes, file: Path, name: str) -> bytes:
    """Return a file's unpacked content, if it is within the limit. A plain file always is."""
    if file.is_file() and len(content) > (values := ValueCount(file, name)).most:
        values.add(content)
    return content
