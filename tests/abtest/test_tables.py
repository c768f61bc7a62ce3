"""Tables as people save and type them give the right counts, or a message that names the cause."""

import subprocess
import sys

import duckdb
import pandas as pd
import pytest

from manyarms.abtest.reading import read_counts

CLEAN = "variant,visitors,conversions\nA,1204,41\nB,1190,55\n"
TOTALS = {"A": (1204, 41), "B": (1190, 55)}
VISITS = "user_id,group,converted\n1,A,True\n2,B,False\n3,A,True\n4,B,True\n5,A,False\n"
WIDE = "A\tB\n1\t0\n1\t1\n0\t\n"


@pytest.fixture
def read(tmp_path):
    def from_text(text, name="table.csv", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_counts(tmp_path / name, **options)

    return from_text


def totals(counts):
    pairs = zip(counts.visitors.sum(axis=0), counts.reward.sums.sum(axis=0), strict=True)
    return dict(zip(counts.names, pairs, strict=True))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("1204", '"1,204"'),
        CLEAN.replace("1204", "1204.0").replace("1190", "1.19e3"),
        CLEAN.replace(",", ";").replace("1204", "1.204").replace("1190", "1\u00a0190"),
        CLEAN.replace("\nB", "\n\n,,\n   \nB"),
        "Sign-up test, March\n\n" + CLEAN,
        CLEAN + "\nSource: analytics export\n",
        "Sign-up test,,\nDate:,2026-03-01,\n,,\n" + CLEAN,
        "Clicks,Headline,CTR,IMPRESSIONS\n55,B,4.6%,1190\n41,A,3.4%,1204\n",
        "variant,converted,count\nA,True,41\nA,False,1163\nB,True,55\nB,False,1135\n",
        "variant,converted,users\nA,1,41\nA,0,1163\nB,0,1135\nB,1,55\nGrand Total,,2394\n",
        "Landing page,Unique Visitors,Sign-ups\nA,1204,41\nB,1190,55\n",
        "variant,device,visitors,conversions\nA,phone,1000,1\nA,desk,204,40\nB,phone,1190,55\n",
    ],
)
def test_a_summary_reads_the_same_however_it_is_written(read, text):
    assert totals(read(text)) == TOTALS


@pytest.mark.parametrize("label", ["Total", "GRAND TOTAL", "All variants", "Sum", "", "Yhteensä"])
def test_a_totals_row_is_set_aside_and_said_to_be(read, label):
    for text in CLEAN + f"{label},2394,96\n", CLEAN.replace("\nA", f"\n{label},2394,96\nA"):
        counts = read(text)
        assert totals(counts) == TOTALS
        assert any(note.startswith("Set aside") for note in counts.notes)


def test_a_variant_that_happens_to_equal_the_others_is_kept(read):
    counts = read("variant,visitors,conversions\ncontrol,2000,100\nB,1000,50\nAll caps,1000,50\n")
    assert counts.names == ["All caps", "B", "control"]


def test_subtotals_are_not_counted_twice(read):
    text = "date,variant,visitors,conversions\n"
    text += "2026-03-01,A,1000,40\n2026-03-01,B,1000,50\n2026-03-01,Total,2000,90\n"
    text += "2026-03-02,A,204,1\n2026-03-02,B,190,5\n2026-03-02,Total,394,6\nTotal,A,1204,41\n"
    assert totals(read(text)) == TOTALS


@pytest.mark.parametrize(
    "text",
    [
        VISITS,
        VISITS.replace("True", "YES").replace("False", "no"),
        VISITS + "Total,,3\n",
        VISITS + ",Total,3\n",
        VISITS + ",,3\n",
        VISITS.replace("3,A", "user_id,group,converted\n3,A"),
        "user_id,group,sessions,converted\n1,A,4,1\n2,B,2,0\n3,A,9,1\n4,B,1,1\n5,A,3,0\n",
        WIDE,
        WIDE + "2\t1\n",
        "visitor,A,B\n1,1,0\n2,1,1\n3,0,\nTotal,2,1\n",
    ],
)
def test_rows_of_visitors(read, text):
    assert totals(read(text)) == {"A": (3, 2), "B": (2, 1)}


def test_columns_of_zeros_and_ones_are_variants_unless_one_flags_the_treated(read):
    assert read("control,treatment\n1,0\n1,1\n").names == ["control", "treatment"]
    assert totals(read("treatment,y\n1,0\n0,1\n")) == {"0": (1, 1), "1": (1, 0)}
    with pytest.raises(ValueError, match="could be 'paid': name it with --reward"):
        read("treatment,paid\n1,0\n0,1\n")


def test_every_format_and_frame_reads_alike(tmp_path):
    frame = pd.DataFrame({"Arm": ["B", "A"], "Users": [1190, 1204], "Orders": [55.0, 41.0]})
    with pd.ExcelWriter(tmp_path / "t.XLSX", engine="openpyxl") as book:
        pd.DataFrame({"Read me": ["See the next tab"]}).to_excel(book, sheet_name="About")
        frame.to_excel(book, index=False, startrow=2, startcol=1)
        book.sheets["Sheet1"]["A1"] = "Sign-up test"
    duckdb.from_df(frame).write_parquet(str(tmp_path / "t.parquet"))
    tables = [
        tmp_path / "t.XLSX",
        str(tmp_path / "t.parquet"),
        frame,
        frame.set_index("Arm"),
        TOTALS,
    ]
    assert [totals(read_counts(table)) for table in tables] == [TOTALS] * 5


@pytest.mark.parametrize(
    "days",
    [
        ("2026-03-09", "2026-03-13"),
        ("2026-03-09T23:59:00-08:00", "2026-03-10T00:01:00-08:00"),
        ("09/03/2026", "13/03/2026"),
        ("3/9/26 1:05 PM", "3/13/26 9:00 AM"),
        ("28.02.2026", "01.03.2026"),
        ("9 Mar 2026", "13 Mar 2026"),
        ('"Mon, Mar 9, 2026"', '"Fri, Mar 13, 2026"'),
        ("29-Feb", "1-Mar"),
        ("46090.5", "46091.25"),
        ("1773050000", "1773400000"),
        ("Day 9", "Day 10"),
        ("9", "10"),
    ],
)
def test_days_are_told_apart_and_put_in_order(read, days):
    rows = f"{days[1]},A,30,3\n{days[0]},A,10,1\n{days[0]},B,20,2\n{days[1]},B,15,1\n"
    assert read("date,variant,visitors,conversions\n" + rows).visitors.tolist() == [
        [10, 20],
        [30, 15],
    ]


def test_running_totals_are_never_added_up_unasked(read):
    rows = [f"{day},{arm},{100 * day},{5 * day}\n" for day in range(1, 5) for arm in "AB"]
    text = "day,variant,visitors,conversions\n" + "".join(rows)
    with pytest.raises(ValueError, match="running totals"):
        read(text)
    assert totals(read(text, cumulative=True))["A"] == (400, 20)
    assert totals(read(text, cumulative=False))["A"] == (1000, 50)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("1190", "54"), r"data row 2 \(B, 54, 55\) has more conversions than visit"),
        (CLEAN.replace("1190", "n/a"), "data row 2 .* has 'n/a' visitors"),
        (CLEAN.replace("1190", "119.000"), "data row 2 .* '119.000' visitors"),
        (CLEAN + "short form\n", "data row 3 .* nothing under 'visitors'"),
        ("arm,users,Conversion rate\nA,900,3%\nB,900,4%\n", "the number of conversions"),
        (CLEAN.replace("1190", "NaN"), "'NaN' visitors, which is not a whole number"),
        (CLEAN.replace("55", "-1"), "data row 2 .* has '-1' conversions"),
        (CLEAN.replace("55", "4.6%"), "data row 2 .* not a whole number"),
        (CLEAN.replace("55", ""), "data row 2 .* nothing under 'conversions'"),
        (CLEAN.replace("B,", ","), "data row 2 .* nothing under 'variant'"),
        (CLEAN.replace("1204,41", "12,004,1"), "data row 1 .* more cells than the header"),
        (CLEAN.replace("B,", "Total,").replace("1190", "600"), "not the total of the others"),
        (VISITS.replace("4,B,True", "4,B,"), "data row 4 .* nothing under 'converted'"),
        (VISITS.replace("4,B,True", "4,B,2"), "data row 4 .* '2' under 'converted'"),
        (VISITS.replace("4,B", "4,b"), "'B' and 'b' differ only in letter case"),
        (WIDE + "7\t1\n", "data row 4 .* '7' under 'A'"),
        ("id,version,day_1,day_7\n1,A,0,1\n2,B,1,1\n", "'day_1' or 'day_7': name it with --reward"),
        ("arm,sessions,reward\nA,3,1\nA,2,1\nB,1,0\n", "is each row one visitor"),
        ("arm,clicks,orders\nA,1,0\nB,0,0\n", "'clicks' or 'orders'"),
        (
            "colour,size,paid,kept\nred,S,0,1\nblue,L,1,1\n",
            "'colour' or 'size': name it with --arm",
        ),
        ("variant,visitors,conversions\nA,10,1\n", "only 'A'"),
        ("variant,visitors,conversions\n", "no rows"),
        ("", "no rows"),
        ("1,0\n0,1\n1,1\n", "no header"),
        ("experiment,arm,users,orders\nx,A,9,1\nx,B,9,1\ny,A,9,1\n", "both 'x' and 'y'"),
        ("arm,device,users,orders\nA,All,9,3\nA,phone,5,1\nB,All,9,1\n", "may repeat the other"),
        ("arm,reward,propensity\nA,1,0.5\nB,0,0\n", "data row 2 .* the probability '0'"),
        ("arm,reward\n" + "".join(f"v{i},0\n" for i in range(501)), "over 500 variants"),
    ],
    ids=lambda value: ascii(value)[-30:],
)
def test_what_cannot_be_read_is_named(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_columns_can_be_named_in_any_case(read):
    text = "Seite,Besucher,Käufe\nA,1204,41\nB,1190,55\n"
    assert totals(read(text, arm="seite", visitors="BESUCHER", reward="Käufe")) == TOTALS
    with pytest.raises(ValueError, match="the columns are 'Seite', 'Besucher' and 'Käufe'"):
        read(text, arm="page")
    with pytest.raises(TypeError, match="'rewards' is no option"):
        read(text, rewards="Käufe")


def test_paths_and_names_stay_text(read):
    read(CLEAN.replace("41", "1"), name="it's 1.csv")
    name = "x\"'); DROP TABLE raw; --"
    text = CLEAN.replace("variant", '"' + name.replace('"', '""') + '"')
    for path in "it's [1].csv", "it's ?.csv", "*.csv":
        assert totals(read(text, name=path, arm=name)) == TOTALS


def test_what_is_no_table_is_refused(read, tmp_path):
    for name in "t.xlsx", "t.parquet":
        with pytest.raises(ValueError, match="cannot be read as a table"):
            read(CLEAN, name=name)
    with pytest.raises(FileNotFoundError):
        read_counts(tmp_path / "missing.csv")
    with pytest.raises(ValueError, match="is not a file"):
        read_counts(tmp_path)
    with pytest.raises(TypeError, match="a path or a data frame"):
        read_counts([1, 2])
    with pytest.raises(ValueError, match="'B' has more conversions than visitors"):
        read_counts({"A": (10, 1), "B": (1, 10)})


def test_a_server_that_imports_learner_loads_no_table_reader():
    code = "import sys; from manyarms import Learner; print('duckdb' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
