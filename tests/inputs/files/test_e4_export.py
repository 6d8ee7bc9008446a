import re
import shutil
import zipfile

import pytest

from monitor.errors import MonitorError
from monitor.inputs.files.e4_export import e4_recording
from monitor.store import delimited
from tests.inputs.files.spreadsheets import RESAVED, START_S, contents, e4_files, save


@pytest.fixture
def clean(tmp_path):
    return contents(save(tmp_path / "clean", e4_files()))


def test_each_file_has_its_own_start_rate_and_unit(clean):
    assert (clean["EDA"][0][:2], clean["EDA"][1][:2]) == ([0, 0.25], [[0.9], [0.91]])
    assert (len(clean["BVP"][0]), clean["HR"][0][0]) == (640, 10)
    assert clean["ACC"][1][0] == [-0.5, 0, 1]
    assert clean["IBI"] == ([2.5, 3.3125], [[0.75], [0.8125]])
    assert clean["tags"] == ([4.25], [["tag"]])


@pytest.mark.parametrize("resave", RESAVED.values(), ids=RESAVED)
def test_a_spreadsheets_copy_reads_the_same(tmp_path, clean, resave, monkeypatch):
    monkeypatch.setattr(delimited, "PIECE_CHARS", 1000)
    files = {name.swapcase(): resave(text) for name, text in e4_files().items()}
    assert contents(save(tmp_path / "copy", files)) == clean


def test_decimals_that_were_taken_for_thousands_are_restored(tmp_path, clean):
    def regroup(number):
        return f"{int(number[0].replace('.', '')):,}".replace(",", ".")

    eda = re.sub(r"\b[1-9]\d*\.\d{6}", regroup, e4_files()["EDA.csv"])
    assert "1.010.000" in eda
    assert contents(save(tmp_path / "copy", {"EDA.csv": eda}))["EDA"] == clean["EDA"]


@pytest.mark.parametrize(
    "date", ["2023-11-14 22:13:20", "14.11.2023 22:13:20", "11/14/2023 10:13:20 PM"]
)
def test_the_start_may_be_a_date_in_utc(tmp_path, clean, date):
    files = {name: re.sub(rf"{START_S}\.0+", date, text) for name, text in e4_files().items()}
    assert contents(save(tmp_path / "copy", files)) == clean


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ("", "lost its start time"),
        ("1.70E+09\n4\n", "rounded the start time"),
        ("11/14/2023 22:13\n4\n", "lost its seconds"),
        ("01/02/2023 22:13:20\n4\n", "day or the month"),
        (f"{START_S}\n", "sample rate"),
        (f"{START_S}\n4\nlow\n", 'line 3: "low" is not a number'),
    ],
)
def test_what_cannot_be_known_is_named(tmp_path, header, cause):
    folder = save(tmp_path, e4_files() | {"EDA.csv": header + "0.0\n0.47\n"})
    with pytest.raises(MonitorError, match=rf"EDA\.csv.*{cause}"):
        e4_recording(folder)


def test_a_zip_may_hold_the_folder_with_a_code_in_its_names(tmp_path, clean):
    files = {f"S02_{name}": text for name, text in e4_files().items()}
    save(tmp_path / "top" / "S02", files | {"._S02_EDA.csv": "\0", "info.txt": "about"})
    shutil.make_archive(tmp_path / "export", "zip", tmp_path / "top")
    assert contents(tmp_path / "export.zip") == clean


def test_empty_event_files_and_misdated_tags_do_no_harm(tmp_path):
    files = e4_files() | {"IBI.csv": "", "tags.csv": f"{START_S - 43_200}\n{START_S + 3}\n"}
    assert contents(save(tmp_path, files))["tags"][0] == [3]
    assert "left out" in e4_recording(tmp_path).notes[0]


def test_files_joined_end_to_end_keep_their_own_starts(tmp_path):
    eda = e4_files()["EDA.csv"] + e4_files(START_S + 100)["EDA.csv"]
    assert contents(save(tmp_path, {"EDA.csv": eda}))["EDA"][0][39:41] == [9.75, 100]


@pytest.mark.parametrize(
    ("filling", "megabytes", "cause"),
    [
        (b"0\n", 11, "would unpack"),
        (b"0", 9, "line over the limit"),
        (b"0\n", 9, "7 days"),
        (b" \n", 9, "no samples"),
    ],
)
def test_a_zip_bomb_is_refused(tmp_path, filling, megabytes, cause):
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "HR.csv", b"1700000000\n1\n" + filling * (megabytes * 10**6 // len(filling))
        )
    with pytest.raises(MonitorError, match=cause):
        e4_recording(tmp_path / "bomb.zip")


def test_real_exports_load_or_say_why_not(data):
    short = contents(data / "devices/e4_csv_30s")
    assert [len(short[name][0]) for name in ("EDA", "BVP", "IBI", "tags")] == [133, 2054, 49, 4]
    assert contents(data / "devices/e4_csv_150s")["EDA"][1][1] == [0.020499]
    dated = e4_recording(data / "wrist/one-person/physionet-S05.zip")
    assert (dated.unix_offset_s, dated.tracks[-1].start_s) == (1361619986, 196)
    with pytest.raises(MonitorError, match="lost its start time"):
        e4_recording(data / "devices/e4_csv_spreadsheet_damaged/export.zip")
