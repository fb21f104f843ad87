"""The report and the viewer, without a browser."""

import json
import re
import signal
import socket
import subprocess
from http.client import HTTPConnection
from urllib.request import urlopen

import altair as alt
import duckdb
import pytest

from reports.pages.figures import MOST_SEEDS
from tests.pages.runs import FORKED, rows


def get(viewer, path, method="GET", key=None, **headers):
    connection = HTTPConnection(*viewer.server_address)
    connection.request(method, f"/{viewer.key if key is None else key}{path}", headers=headers)
    with connection.getresponse() as reply:
        return reply.status, reply.read().decode()


def figures(html):
    return [json.loads(text) for text in re.findall(r'<script type="application/json">(.*?)</script>', html)]


def test_report_writes_the_page_and_says_where_without_spoiling_its_json(daybook, office, fleet, altered):
    folder = altered(office)
    done = daybook("report", folder, "--json")
    assert done.json()["finished"] == 2
    assert str(folder / "report.html") in done.err
    alone = (folder / "report.html").read_text()
    for part in ("US dollars a trial", "Equivalent human time", "Model use", "Uncontrolled"):
        assert part in alone
    assert str(folder / "report-pooled.html") in daybook("report", folder, fleet).err
    assert "18 of 18 trials" in (folder / "report-pooled.html").read_text()
    assert (folder / "report.html").read_text() == alone


def test_a_page_that_cannot_be_written_does_not_lose_the_summary(daybook, office, altered):
    folder = altered(office)
    (folder / "report.html").mkdir()
    done = daybook("report", folder)
    assert "Verdict" in done.out
    assert "report.html could not be written" in done.err


def test_every_kind_of_chart_is_valid_vega_lite(view, fleet):
    viewer = view(fleet)
    specs = [figure for path in ("/", f"/trial?id={FORKED}") for figure in figures(get(viewer, path)[1])]
    distinct = {str([layer["mark"]["type"] for layer in spec["layer"]]): spec for spec in specs}
    assert len(distinct) == 7
    for spec in distinct.values():
        alt.LayerChart.validate(spec)


def test_a_study_of_thousands_of_trials_makes_a_page_no_larger_and_a_list_in_pages(view, fleet, altered):
    copies = "* REPLACE (trial_id || '+' || n AS trial_id, seed + 8 * n AS seed)"
    many = altered(
        fleet,
        f"INSERT INTO trials SELECT * EXCLUDE n FROM (SELECT {copies} FROM trials, range(1, 200) r(n))",
        "DELETE FROM specs",
    )
    viewer = view(many)
    html = get(viewer, "/")[1]
    assert "3,200 of 3,200 trials finished" in html
    assert len(figures(html)[0]["data"]["values"]) == 2 * MOST_SEEDS + 2
    assert len(html) < 1.2 * len(get(view(fleet), "/")[1])
    assert get(viewer, "/trials?page=2")[1].count("trial?id=") == 200


@pytest.mark.parametrize(
    ("changes", "words", "charted"),
    [
        (["DELETE FROM trials"], "0 of 0 trials", False),
        (["UPDATE trials SET status = 'running', score = NULL, outcome = NULL"], "8 paused", False),
        (
            ["UPDATE trials SET status = 'running' WHERE seed = 0"],
            "The runner ended without warning.</pre>",
            True,
        ),
        (["DELETE FROM trials WHERE seed > 0"], "1 seed", True),
        (["UPDATE trials SET status = 'failed', score = NULL WHERE memory = 'none'"], "8 failed", True),
        (
            ["UPDATE trials SET score = NULL", "DELETE FROM regret", "DELETE FROM lessons"],
            "Outcome by arm",
            True,
        ),
    ],
)
def test_thin_and_unfinished_studies_have_honest_pages(view, fleet, altered, changes, words, charted):
    folder = altered(fleet, *changes)
    viewer = view(folder)
    status, html = get(viewer, "/")
    assert (status, words in html, bool(figures(html))) == (200, True, charted)
    assert not re.search(
        r"\b(None|nan)\b", re.sub(r"<script.*?</script>|<[^>]*>", " ", html).replace("None was", "")
    )
    for trial in rows(folder, "SELECT DISTINCT ON (kind) trial_id, days_done FROM trials"):
        for path in (
            f"/trial?id={trial['trial_id']}",
            f"/trial?id={trial['trial_id']}&day={trial['days_done']}",
        ):
            assert get(viewer, path)[0] == 200


def test_the_first_curve_is_the_ledgers_value_share_beside_the_experts_and_the_controls(view, fleet):
    charts = (each["data"]["values"] for each in figures(get(view(fleet), "/")[1]))
    drawn = next(marks for marks in charts if "share" in marks[0])
    for line, column, memory in (
        ("this arm", "value_share", "scratchpad"),
        ("expert", "expert_value_share", "scratchpad"),
        ("no notes", "value_share", "none"),
    ):
        expected = rows(fleet, f"FROM learning_curve WHERE ends_with(arm, '/{memory}') ORDER BY day")
        points = [point["share"] for point in drawn if point["line"] == line]
        assert points == pytest.approx([row[column] for row in expected], abs=1e-5)


def test_a_models_day_shows_what_was_said_between_its_calls(view, office, altered):
    folder = altered(office, "UPDATE model_calls SET text = 'remark ' || turn")
    html = get(view(folder), "/trial?id=office-model-scratchpad-s0&day=1")[1]
    assert html.index("remark 1") < html.index('class="call') < html.index("remark 2")


def test_the_viewer_answers_only_local_names_with_its_key_and_only_reads(view, office):
    viewer = view(office)
    assert viewer.server_address[0] == "127.0.0.1"
    assert get(viewer, "/trials", Host="localhost:9000")[0] == 200
    for host in ("example.test", "localhost.example.test", ""):
        status, text = get(viewer, "/trials", Host=host)
        assert (status, "office" in text, viewer.key in text) == (403, False, False)
    for key in ("", "trials", viewer.key[:-1], view(office).key):
        status, text = get(viewer, "/", key=key)
        assert (status, "office" in text, viewer.key in text) == (403, False, False)
    assert get(viewer, "/", "POST")[0] == 501
    day = "/trial?id=office-model-scratchpad-s0&day="
    for path in ("/ledger.duckdb", "/../study.toml", "/trial?id=no", f"{day}99", f"{day}x", "/trials?page=0"):
        assert get(viewer, path)[0] == 404


def test_view_prints_its_address_lets_go_of_the_ledger_and_stops_cleanly(program, office, altered):
    folder = altered(office)
    with subprocess.Popen([program, "view", folder], stdout=subprocess.PIPE, text=True) as viewer:
        try:
            address = re.search(r"http://\S+", viewer.stdout.readline())[0]
            with urlopen(f"{address}trials") as reply:
                assert b"office-model-scratchpad-s0" in reply.read()
            duckdb.connect(folder / "ledger.duckdb").close()
        finally:
            viewer.send_signal(signal.SIGINT)
    assert viewer.returncode == 0


def test_a_taken_port_and_a_wrong_folder_are_named(daybook, office):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"cannot listen on port {port}" in daybook("view", office, "--port", port, code=2).err
    assert "is not a run folder" in daybook("view", "nowhere", code=2).err


def test_a_day_is_read_rightly_after_its_ledger_grows_or_is_replaced(view, office, altered):
    day, own = "/trial?id=office-model-scratchpad-s0&day=3", "trial_id LIKE '%model%' AND day = 3"
    folder = altered(office)
    viewer = view(folder)
    calls = get(viewer, day)[1].count('class="call')
    with duckdb.connect(folder / "ledger.duckdb") as ledger:
        ledger.execute(f"INSERT INTO actions FROM actions WHERE {own}")
    assert get(viewer, day)[1].count('class="call') == 2 * calls > 0
    other = altered(
        office,
        f"CREATE OR REPLACE TABLE actions AS FROM actions WHERE {own}",
        "UPDATE wakes SET closed_at = now()",
        name="other",
    )
    (other / "ledger.duckdb").replace(folder / "ledger.duckdb")
    assert get(viewer, day)[1].count('class="call') == calls
