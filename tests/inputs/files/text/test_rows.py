import gzip
import io
import random

import numpy as np
import pytest

from monitor.errors import MonitorError
from monitor.inputs.files.text import table
from monitor.inputs.files.text.rows import read_rows
from monitor.store import delimited


def rows_in(text, separator=","):
    return list(read_rows(io.BytesIO(text.encode()), "a.csv", separator))


@pytest.mark.parametrize("digits", [1, 2, 3, 5, 8, 9, 15, 19, 30])
def test_numbers_are_those_that_python_reads(digits):
    rng, cells = random.Random(digits), ["", "1e-3", "+2", " 4.5 ", "n/a", "."]
    for _ in range(500):
        text = "".join(rng.choices("0123456789", k=rng.randint(1, digits)))
        at = rng.randrange(len(text) + 1)
        cells.append(rng.choice(("", "-", "  ")) + text[:at] + rng.choice(("", ".")) + text[at:])
    (rows,) = rows_in("".join(f"x,{cell}\n" for cell in cells))
    right = [np.nan if cell in ("", "n/a", ".") else float(cell) for cell in cells]
    np.testing.assert_allclose(rows.numbers(1), right, rtol=0 if digits <= 15 else 3e-16)


@pytest.mark.parametrize("cell", ["1-2", "--1", "1.2.3", "1 2", "1_0", "0x1", "- 1"])
def test_what_only_looks_like_a_number_is_refused(cell):
    with pytest.raises(MonitorError, match="line 2"):
        rows_in(f"1\n{cell}\n")[0].numbers(0)


def test_quotes_hide_separators_and_line_breaks_but_not_lines():
    (rows,) = rows_in('"a,""b""\nc",1\n\n \n,,\n# remark\n{"k":2},"2,5"\n')
    assert rows.texts(0) == ['a,"b" c', '{"k":2}'] and rows.lines.tolist() == [1, 7]
    assert rows.numbers(1).tolist() == [1, 2.5] and np.isnan(rows.numbers(2)).all()


def test_the_size_of_a_piece_makes_no_difference(monkeypatch):
    monkeypatch.setattr(delimited, "PIECE_CHARS", 50)
    pieces = rows_in("".join(f"{n},{n}\r\n" for n in range(1, 200)))
    assert len(pieces) > 10
    for found in ([rows.numbers(1) for rows in pieces], [rows.lines for rows in pieces]):
        assert np.concatenate(found).tolist() == list(range(1, 200))


def test_a_gzip_bomb_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(table, "FREELY_PACKED_BYTES", 100_000)
    for filling in (b"0\n", b"#\n"):
        (tmp_path / "a.gz").write_bytes(gzip.compress(filling * 1_000_000))
        with pytest.raises(MonitorError, match="unpacks to over 100 times"):
            list(table.rows_of(tmp_path / "a.gz", "\t"))
