import pytest

from manyarms.tables import opened


@pytest.mark.parametrize(
    ("separator", "typed", "meant"),
    [
        (",", ["0.25", "25%", "1e3", "True", "no"], [0.25, 0.25, 1000, 1, 0]),
        (",", ["1,204", "$1,204.50", "(3.50)", "\u22122"], [1204, 1204.5, -3.5, -2]),
        (",", ["1,20,400", "1'204.5", "1\u00a0204", "12 USD"], [120400, 1204.5, 1204, 12]),
        (",", ["1.204", "2.500", "0"], [1.204, 2.5, 0]),
        (",", ["1.265,73", "1.204", "1,204"], [1265.73, 1204, 1.204]),
        (";", ["1.265,73 €", "1.204", "1.000.000"], [1265.73, 1204, 1e6]),
        (";", ["1,204", "0"], [1.204, 0]),
        (";", ["1.204", "0.5"], [1.204, 0.5]),
        (";", ["1.204", "2.500"], [None, None]),  # either reading is likely
        ("\t", ["1.204", "980"], [None, 980]),
        (",", ["n/a", "1.2.3", "about 5", "5k", "1-2", "1 2", "5% 100", "5 (2)"], [None] * 8),
    ],
)
def test_numbers_as_people_write_them(tmp_path, separator, typed, meant):
    rows = "".join(f'1{separator}"{cell}"\n' for cell in typed)
    (tmp_path / "t.csv").write_text(f"a{separator}b\n{rows}", encoding="utf-8")
    with opened(tmp_path / "t.csv") as source:
        assert [x for (x,) in source.query(f"SELECT {source.number(1)} FROM cells")] == meant


def test_another_column_can_settle_the_decimal_mark(tmp_path):
    (tmp_path / "t.csv").write_text("a;b\n0,5;1.204\n")
    with opened(tmp_path / "t.csv") as source:
        assert source.query(f"SELECT {source.number(1)} FROM cells") == [(1204,)]
