"""Files and frames give their cells as they were typed, or a message that names the cause."""

import csv
import gzip
import io
import zipfile
from random import Random

import openpyxl
import pandas as pd
import pytest

from manyarms.tables import clock, delimited, opened

TEXT = "name,users,orders\r\nContrôle,4000,120\r\nVidéo — 20 €,4000,200\r\n"
ROWS = [["Contrôle", "4000", "120"], ["Vidéo — 20 €", "4000", "200"]]


def cells(table):
    with opened(table) as source:
        named = ", ".join(f"c{place}" for place, name in enumerate(source.header) if name)
        return [list(row) for row in source.query(f"SELECT {named} FROM cells ORDER BY place")]


@pytest.fixture
def read(tmp_path):
    def from_text(text, name="table.csv"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return cells(tmp_path / name)

    return from_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_every_encoding_of_excel(read, encoding):
    assert read(TEXT.encode(encoding)) == ROWS
    late = TEXT.replace("Contrôle", "plain,1,1\r\n" * 30_000 + "Contrôle")
    assert read(gzip.compress(late.encode(encoding)), "table.csv.gz")[-2:] == ROWS


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ('"Buy now" button', '"Buy now" button'),
        ('"ask Sam', '"ask Sam'),
        ('a 5" screen', 'a 5" screen'),
        (' "one, two" ', "one, two"),
        ('"say ""hi"""', 'say "hi"'),
        ('"two\nlines"', "two lines"),
    ],
)
def test_a_quote_encloses_a_cell_only_from_both_ends(read, typed, meant):
    assert read(f'a,b,c\n{typed},1,2\n"x, y",3,{typed}\nz,5,6\n') == [
        [meant, "1", "2"],
        ["x, y", "3", meant],
        ["z", "5", "6"],
    ]


def test_what_a_csv_writer_wrote_is_read_back_across_blocks(read, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK", 64)
    rng = Random(0)
    pieces = ["a", "é", ",", '"', "\n", ";", " b"]
    rows = [[str(i), f"x{''.join(rng.choices(pieces, k=9))}x", "0"] for i in range(300)]
    csv.writer(text := io.StringIO()).writerows([["id", "remark", "n"], *rows])
    assert read(text.getvalue()) == [[cell.replace("\n", " ") for cell in row] for row in rows]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", 'a,b,c\nA,1,"ask Sam\nB,9,a screen of 5"\n', "stray quote .*ask Sam"),
        ("t.csv", "a,b\n1," + "2" * 1_100_000, "limit of 1,000,000 characters"),
        ("t.csv", "a," * 2500 + "\n" + "1," * 2500, "the limit is 2,000"),
        ("t.csv", b"\x89PNG\r\n\x1a\n\0\0\0\x81\xff" * 9, "it is not text"),
        ("t.csv", ("a,b\né,1\n" + "x,1\n" * 99_999).encode() + b"\xe9,1\n", "it is not text"),
        ("t.csv.gz", gzip.compress(TEXT.encode())[:-9], "cannot be read as a table"),
        ("t.csv.gz", TEXT, "cannot be read as a table"),
        ("t.csv.gz", gzip.compress(b"1,0\n" * 2**18) * 110, "unpacks to over 100 MB"),
    ],
    ids=range(8),
)
def test_what_cannot_be_read_is_named(read, name, content, message):
    with pytest.raises(ValueError, match=message):
        read(content, name)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in [["name", "users"], *rows]:
            sheet.append(row)
    book.active = len(sheets) - 1
    book.save(path)
    return path


def test_the_visible_sheet_is_read_and_two_are_a_question(tmp_path):
    path = workbook(tmp_path / "t.xlsx", hidden=[["old", 1]], shown=[["new", 2]])
    assert cells(path) == [["new", "2"]]
    workbook(path, May=[["old", 1]], June=[["new", 2]])
    with pytest.raises(ValueError, match=r"which sheet is meant.*t\.xlsx#May"):
        cells(path)
    assert cells(f"{path}#June") == [["new", "2"]]


def test_a_formula_gives_its_saved_result_or_else_itself(tmp_path):
    unsaved = workbook(tmp_path / "t.xlsx", only=[["A", 1], ["B", "=1+1"], ['="C"', "=2+1"]])
    with zipfile.ZipFile(unsaved) as old, zipfile.ZipFile(tmp_path / "u.xlsx", "w") as new:
        for part in old.namelist():
            text = old.read(part).replace(b"<v></v>", b"<v />").replace(b"<v/>", b"<v />")
            new.writestr(part, text.replace(b"1+1</f><v />", b"1+1</f><v>2</v>"))
    assert cells(tmp_path / "u.xlsx") == [["A", "1"], ["B", "2"], ['="C"', "=2+1"]]


def test_a_frame_may_have_columns_of_any_kind():
    frame = pd.DataFrame({"band": pd.cut([1, 9], [0, 5, 10]), "list": [[1], None]})
    before = frame.copy()
    assert cells(frame) == [["(0, 5]", "[1]"], ["(5, 10]", None]]
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("zone", ["Australia/Sydney", "America/Los_Angeles", "+05:30"])
@pytest.mark.parametrize("form", ["frame", "csv", "parquet", "arrow"])
def test_days_are_those_of_the_datas_own_zone(tmp_path, zone, form):
    table = pd.DataFrame({"time": pd.to_datetime(["2026-05-04 00:10", "2026-05-04 23:50"])})
    table["time"] = table["time"].dt.tz_localize(zone)
    if form == "arrow":
        table = pytest.importorskip("pyarrow").table(table)
    elif form != "frame":
        if form == "parquet":
            pytest.importorskip("pyarrow")
        getattr(table, f"to_{form}")(table := tmp_path / f"t.{form}", index=False)
    with opened(table) as source:
        found = clock(source, 0, None)
        days = source.query(f"SELECT {found.day} FROM cells")
    assert [found.label(day) for (day,) in days] == ["2026-05-04"] * 2
