"""Environments read their tables as `analyze` does."""

import duckdb
import pandas as pd
import pytest

from manyarms.experiments import parse_environment

REWARDS = [[1, 0.5], [0, 1.204]]


@pytest.mark.parametrize(
    "text",
    [
        "Clicks, May\nExported, with care\na;b\n1;0,5\n0;1,204\n",
        "1,0;0,5\n0,0;1,204\n",
        "a\tb\n1\t0,5\n0\t1,204\n",
        "Clicks; May\na,b\nTrue,50%\nFalse,1.204\n",
    ],
)
def test_a_title_or_a_decimal_comma_does_not_pass_for_the_separator(tmp_path, text):
    (tmp_path / "ads.csv").write_text(text)
    assert parse_environment("reward-table:ads.csv", tmp_path).rewards.tolist() == REWARDS


@pytest.mark.parametrize("name", ["ads.xlsx", "ads.parquet"])
def test_workbooks_and_parquet(tmp_path, name):
    frame = pd.DataFrame(REWARDS, columns=["a", "b"])
    frame.to_excel(tmp_path / "ads.xlsx", index=False, startrow=2, startcol=1)
    duckdb.from_df(frame).write_parquet(str(tmp_path / "ads.parquet"))
    assert parse_environment(f"reward-table:{name}", tmp_path).rewards.tolist() == REWARDS


def test_a_missing_label_is_named(tmp_path):
    (tmp_path / "pets.csv").write_text("kind,weight\ncat,4.5\n,0.1\nbird,3\n")
    with pytest.raises(ValueError, match=r"data row 2 .* has nothing under 'kind'"):
        parse_environment("classification:pets.csv,labels=kind", tmp_path)


def rewards(folder, text):
    (folder / "ads.csv").write_text(text)
    return parse_environment("reward-table:ads.csv", folder).rewards.tolist()


@pytest.mark.parametrize(
    "text",
    [
        "time,a,b\n15,1,0.5\n30,0,1.204\n",
        "a,When,b\n1,2026-03-01,0.5\n0,2026-03-02,1.204\n",
        ",0,1\n0,1,0.5\n1,0,1.204\n",
    ],
)
def test_times_and_row_numbers_are_no_arms(tmp_path, text):
    assert rewards(tmp_path, text) == REWARDS


@pytest.mark.parametrize(
    "text",
    [
        "a,b\n1,0\n1,1\n0,1\n1,1\n3,3\n",
        "round,a,b\n1,1,0\n2,1,1\n3,0,1\n4,1,1\nTotal,3,3\n",
        "a,b\n1,0\n1,1\n0,1\n1,1\nSource: the shop\n",
        "a,b,remark\n1,0,\n1,1,checked\n0,1,\n1,1,\n",
    ],
)
def test_totals_and_remarks_are_set_aside_with_a_warning(tmp_path, text):
    with pytest.warns(UserWarning, match="Set aside"):
        assert rewards(tmp_path, text) == [[1, 0], [1, 1], [0, 1], [1, 1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a;b\n1.204;900\n2.500;800\n", "'1.204' under 'a'.*between thousands"),
        ("a,b,c\n1,,0\n0,,1\n", "nothing under 'b'"),
        ("Zeit,a\n" + "".join(f"{15 * t},1\n" for t in range(30)), "'Zeit' rises with every row"),
    ],
)
def test_a_doubtful_arm_is_a_question(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        rewards(tmp_path, text)


def test_features_may_be_words_or_missing(tmp_path):
    text = "id,kind,island,mass\n7,cat,North,3\n9,bird,south,NA\n4,cat,,5\n2,bird,north,\n"
    (tmp_path / "pets.csv").write_text(text + "Total,Total,,8\n")
    with pytest.warns(UserWarning, match=r"Filled missing numbers|Set aside data row 5"):
        world = parse_environment("classification:pets.csv,labels=kind", tmp_path)
    assert world.features.tolist() == [[1, 0, 3], [0, 1, 4], [0, 0, 5], [1, 0, 4]]
    assert world.labels.tolist() == [1, 0, 1, 0]
