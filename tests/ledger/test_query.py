# ruff: noqa: F401, F811
import csv
import io

import polars as pl
import pytest

from tests.pages.runs import altered, fleet, office, rows, strict_json, value

BOARD = "SELECT arm, finished, outcome FROM leaderboard"


def cells(text):
    return list(csv.reader(io.StringIO(text)))


def test_all_four_formats_give_the_same_answer(daybook, fleet, tmp_path):
    expected = [(row["arm"], row["finished"], row["outcome"]) for row in rows(fleet, BOARD)]
    as_text = [list(map(str, row)) for row in expected]
    assert [line.split() for line in daybook("sql", fleet, BOARD).out.splitlines()[2:]] == as_text
    assert cells(daybook("sql", fleet, BOARD, "--format", "csv").out) == [
        ["arm", "finished", "outcome"],
        *as_text,
    ]
    assert daybook("sql", fleet, BOARD, "--format", "json").json() == [
        {"arm": arm, "finished": finished, "outcome": float(outcome)} for arm, finished, outcome in expected
    ]
    daybook("sql", fleet, BOARD, "--out", "board.parquet")
    assert pl.read_parquet(tmp_path / "board.parquet").rows() == expected


def test_json_is_a_list_of_objects_that_any_parser_reads(daybook, fleet):
    query = """SELECT 1 AS a, 2 AS a, 'nan'::DOUBLE AS n, [-1 / 0] AS l, 'NaN "Infinity"\t\n\\ é' AS t, '{"k":1}'::JSON j"""
    assert strict_json(daybook("sql", fleet, query, "--format", "json").out) == [
        {"a": 1, "a_1": 2, "n": None, "l": [None], "t": 'NaN "Infinity"\t\n\\ é', "j": {"k": 1}}
    ]
    assert daybook("sql", fleet, "FROM trials WHERE false", "--format", "json").json() == []


def test_formulas_stay_text_in_csv_and_numbers_stay_numbers(daybook, fleet):
    query = """
        SELECT '=1+1' AS "=head", ' @a' AS "-x", '+b'::ENUM('+b') AS e, '=c'::BLOB AS b, '-2+3' AS t,
            -1.5 AS n, '-7' AS s, 'a=b' AS plain
    """
    assert cells(daybook("sql", fleet, query, "--format", "csv").out) == [
        ["'=head", "'-x", "e", "b", "t", "n", "s", "plain"],
        ["'=1+1", "' @a", "'+b", "'=c", "'-2+3", "-1.5", "-7", "a=b"],
    ]


def test_a_table_shows_escapes_and_markup_as_text_and_says_when_it_is_cut(daybook, fleet):
    done = daybook("sql", fleet, """SELECT '\x1b[2J[bold]x' AS "[red]" FROM range(1001)""")
    assert done.out.count("\\x1b[2J[bold]x") == 1000
    assert "[red]" in done.out
    assert "only the first 1,000" in done.err


def test_several_runs_are_queried_as_one(daybook, fleet, office, altered):
    query = "SELECT run, count(*) AS arms FROM leaderboard GROUP BY run ORDER BY run"
    assert daybook("sql", fleet, office, fleet, query, "--format", "json").json() == [
        {"run": str(fleet), "arms": 2},
        {"run": str(office), "arms": 2},
    ]
    older = altered(fleet, "DROP VIEW leaderboard")
    assert daybook("sql", older, office, query, "--format", "json").json() == [
        {"run": str(office), "arms": 2}
    ]


def test_pivot_and_describe_are_queries_too(daybook, fleet):
    pivot = "PIVOT seed_results ON memory USING count(*) GROUP BY business /* é; */; -- by strategy"
    assert daybook("sql", fleet, pivot, "--format", "json").json() == [
        {"business": "fleet", "none": 8, "scratchpad": 8}
    ]
    assert "score_se,DOUBLE" in daybook("sql", fleet, "DESCRIBE leaderboard", "--format", "csv").out


def test_nothing_given_to_sql_changes_the_ledger(daybook, office, altered, tmp_path):
    folder = altered(office)
    ledger = folder / "ledger.duckdb"
    before = ledger.read_bytes()
    (tmp_path / "link.csv").symlink_to(ledger)
    for given in (
        ["DELETE FROM trials"],
        ["SELECT 1; DROP TABLE trials"],
        [f"COPY trials TO '{ledger}'"],
        [f"COPY (PIVOT trials ON agent USING count(*)) TO '{ledger}'"],
        ["FROM trials", "--format", "csv", "--out", ledger],
        ["FROM trials", "--out", "link.csv"],
    ):
        assert daybook("sql", folder, *given, code=2).err.startswith("daybook: ")
    assert ledger.read_bytes() == before


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (["FROM trails"], "trails does not exist"),
        (["SELEC 1"], "syntax error"),
        ([""], "give one query"),
        (["SELECT 'x'::INT", "--format", "json"], "Could not convert"),
        (["FROM trials", "--out", "a.txt"], "--out needs --format"),
        (["FROM trials", "--out", "nowhere/a.csv"], "there is no folder nowhere"),
    ],
)
def test_bad_input_is_named(daybook, office, given, cause):
    assert cause in daybook("sql", office, *given, code=2).err


def test_export_writes_every_table_and_view_whole(daybook, office, altered, tmp_path):
    folder = altered(office, "UPDATE actions SET result = '=cmd()' WHERE seq = 1")
    names = [row["name"] for row in rows(folder, "SHOW TABLES")]
    assert f"Wrote {len(names)} parquet files" in daybook("export", folder).out
    daybook("export", folder, "--format", "csv", "--out", "sheets")
    for name in names:
        count = value(folder, f"SELECT count(*) FROM {name}")
        assert len(pl.read_parquet(folder / "export" / f"{name}.parquet")) == count
        assert len(pl.read_csv(tmp_path / "sheets" / f"{name}.csv", infer_schema=False)) == count
    assert pl.read_parquet(folder / "export" / "actions.parquet")["result"][0] == "=cmd()"
    assert pl.read_csv(tmp_path / "sheets" / "actions.csv", infer_schema=False)["result"][0] == "'=cmd()"
