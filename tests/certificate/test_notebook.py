from xml.etree import ElementTree

import riskbound as rb

MARKUP = "<b>&\x1b[31m"
SHOWN = "<b>&\\x1b[31m"


def rows(shown):
    tree = ElementTree.fromstring(shown._repr_html_())
    assert tree.find(".//b") is None
    return [[cell.text for cell in row] for row in tree.iterfind(".//tbody/tr")], tree


def test_a_certificate_is_a_table_of_its_claims():
    found, _ = rows(rb.certify([0] * 20, [0] * 20))
    assert found == [["error", "at most 14.0%", "0%", "20"]]


def test_many_subgroups_fold_away_and_stay_text():
    sites = [f"{MARKUP}{number}" for number in range(30)]
    found, tree = rows(rb.certify([0] * 30, [0] * 30, by={"site": sites}))
    assert (len(found), tree.find(".//summary").text) == (31, "11 more")
    assert found[1][0] == f"error where site={SHOWN}0"


def test_a_comparison_is_a_table_of_ranks():
    found, _ = rows(rb.compare({"old": [0] * 40, MARKUP: [1] * 40}))
    assert found == [[SHOWN, "1.000", "1", "best"], ["old", "0", "2", None]]
