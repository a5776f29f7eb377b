"""The short cut for large files gives what the general reader gives, or declines."""

import numpy as np
import pytest

from riskbound.tables import training_data
from riskbound.tables.files import tidy

HEADER = "id,x,z,code,city,y\n"
LINES = [
    f"{row:04},{x!r},{x * 1e-3:.17g},{1 + row % 3}.{row % 7}25,{city},{row % 2}\n"
    for row, (x, city) in enumerate(
        zip(
            np.random.default_rng(0).normal(size=300).tolist(), ["Zürich ", "NA"] * 150, strict=True
        )
    )
]
CLEAN = HEADER + "".join(LINES)


def late(*lines):
    """Put lines past those that the short cut samples."""
    return "".join([HEADER, *LINES[:250], *(f"{line}\n" for line in lines), *LINES[250:]])


TAKEN = {
    "clean": CLEAN,
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "marked": CLEAN.replace("id", '"id"').encode("utf-8-sig"),
    "tabs, no final newline": CLEAN.replace(",", "\t").rstrip(),
    "gaps": late("0900,,1.5,1.125,Bern,1", "0901,NA,2.5,1.125,,"),
    "spaces": late("0900, 1.5 ,1.5,1.125, Bern,1"),
}
DECLINED = {
    "title": "Export\n" + CLEAN,
    "blank line": late(""),
    "empty row": late(",,,,,"),
    "header again": late(HEADER.strip()),
    "short row": late("0900,1.5,1.5,1.125,1"),
    "long row": late("0900,1.5,1.5,1.125,Bern,1,1"),
    "short and long": late("0900,1.5,1.5,1.125,1", "0901,1.5,1.5,1.125,Bern,1,1"),
    "stray return": late("0900,1.5,1.5,1.125,Be\rrn,1"),
    "quotes": late('0900,1.5,1.5,1.125,"Bern",1'),
    "totals": CLEAN + "Total,1.5,1.5,1.125,,150\n",
    **{cell: late(f"0900,{cell},1.5,1.125,Bern,1") for cell in ("l.5", "1_0", "inf", "?", "5%")},
}


@pytest.mark.parametrize("kind", [*TAKEN, *DECLINED])
def test_both_readers_agree(read, monkeypatch, kind):
    content = (TAKEN | DECLINED)[kind]

    def outcome():
        try:
            table = read(content, ids=())
            data = training_data(table, target="y")
        except ValueError as error:
            return False, str(error)
        facts = data.sha256, data.schema, data.notes, table.lines.tolist(), table.ids("id").tolist()
        return table.cells["x"].dtype == float, facts

    _, general = outcome()
    monkeypatch.setattr(tidy, "LEAST_BYTES", 0)
    assert outcome() == (kind in TAKEN, general)


def test_ids_that_look_like_decimals_keep_their_spelling(read, monkeypatch):
    monkeypatch.setattr(tidy, "LEAST_BYTES", 0)
    content = "item_id,verse,x\n1.1,1.1,0.5\n1.10,1.10,0.25\n"
    for table in (read(content), read(content, ids=["Verse"])):
        assert table.ids("item_id").tolist() == table.ids("verse").tolist() == ["1.1", "1.10"]
    assert table.cells["x"].dtype == float
