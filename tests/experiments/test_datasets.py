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
