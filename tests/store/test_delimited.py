import math

import pytest

from monitor.errors import MonitorError
from monitor.store.delimited import read_table
from tests.inputs.files.spreadsheets import RESAVED, save

RATINGS = "Trial,Felt Valence,note\n1,6.5,ok\n2,,\n3,-4,late\n"


def table_of(tmp_path, text, known=("trial",)):
    return read_table(save(tmp_path, {"a.csv": text}) / "a.csv", known)


@pytest.mark.parametrize("resave", [*RESAVED.values(), lambda text: text + "Total,2.5,\n"])
def test_a_spreadsheets_copy_reads_the_same(tmp_path, resave):
    table = table_of(tmp_path, resave(RATINGS))
    assert table.columns == ("trial", "felt_valence", "note")
    first, second, third = (table.number(row, "felt_valence") for row in table.rows)
    assert (first, math.isnan(second), third) == (6.5, True, -4)


def test_a_title_may_be_a_columns_name_and_a_cell_may_span_lines(tmp_path):
    table = table_of(tmp_path, "Trial\n" + RATINGS.replace("ok", '"two,\nlines"'))
    assert [(row.line, row.cells["note"]) for row in table.rows] == [
        (3, "two, lines"),
        (5, ""),
        (6, "late"),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header"),
        ("a,b\n1,2\n", "such as trial"),
        ("trial,Trial\n1,2\n", "two columns"),
        ("trial,valence\n1,6,5\n", "line 2, has more cells"),
        ("trial,valence\n1,high\n", 'line 2, valence: "high" is not a number'),
        (RATINGS.encode("utf-16-le").decode(), "UTF-8"),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, text, cause):
    with pytest.raises(MonitorError, match=cause):
        table = table_of(tmp_path, text)
        table.number(table.rows[0], "valence")
