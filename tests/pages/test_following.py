"""The viewer says what the ledger says, and leads from an effect to its cause. In a real browser."""

import pytest
from playwright.sync_api import expect

from ledger.files import quoted
from tests.pages.runs import FORGETS_ON, FORKED, rows, value


def events(page):
    """A lesson's page, as what happened at each wake."""
    found, wake = [], None
    for anchor, what in page.locator(".event").evaluate_all(
        "all => all.map(each => [each.id, each.dataset.what])"
    ):
        wake = int(anchor.removeprefix("wake-")) if anchor else wake
        found.append((wake, what))
    return found


def trial_of(folder, business):
    return value(folder, f"SELECT min(trial_id) FROM trials WHERE business = '{business}'")


def test_a_point_of_the_curve_leads_to_a_miss_and_on_to_where_it_was_seen_written_and_lost(tab, view, fleet):
    page, day = tab.page, 12
    tab.open(view(fleet).address)
    points = tab.marks("scratchpad: chances taken", "symbol")
    assert f"Day {day}" in tab.click(points.and_(page.locator(f'[aria-label^="day {day}:"]')))
    on_the_day = (
        f"FROM lessons JOIN trials USING (trial_id) WHERE day = {day} AND step IN ('missed', 'stale')"
    )
    misses = value(fleet, f"SELECT count(*) {on_the_day} AND memory = 'scratchpad' AND trials.kind = 'trial'")
    assert sum(int(cell.split()[0]) for cell in page.locator("td.bad").all_inner_texts()) == misses > 0

    tab.follow(f"{FORKED}, day {day}")
    lost = rows(
        fleet,
        f"""SELECT truth, names ->> 0 AS name, min(day) AS told FROM lessons WHERE trial_id = '{FORKED}' AND lesson IN
            (SELECT lesson {on_the_day} AND trial_id = '{FORKED}' AND lessons.kind = 'said_once') GROUP BY ALL ORDER BY told""",
    )[0]
    tab.follow(lost["truth"])
    story = events(page)
    assert story[:2] == [(lost["told"], "revealed"), (lost["told"], "written")]
    assert {(FORGETS_ON, "lost"), (day, "missed")} <= set(story)
    said = page.locator("[data-what=revealed] pre").inner_text().splitlines()[0]
    assert lost["name"] in said
    assert said in value(
        fleet, f"SELECT situation FROM wakes WHERE trial_id = '{FORKED}' AND day = {lost['told']}"
    )
    assert f"Day {FORGETS_ON}" in tab.click(page.locator(".event:target .fault a"))
    expect(page.locator(".diff .removed", has_text=lost["truth"])).to_have_count(1)


def test_a_costly_choice_leads_to_where_its_evidence_was_seen_written_and_lost(tab, view, fleet):
    page, own = tab.page, f"FROM choices WHERE trial_id = '{FORKED}'"
    early = f"SELECT lesson {own} AND day < {FORGETS_ON - 2}"
    costly = rows(
        fleet, f"{own} AND day > {FORGETS_ON} AND expert > made AND lesson IN ({early}) ORDER BY rowid"
    )[0]
    tab.open(f"{view(fleet).address}trial?id={FORKED}&day={costly['day']}")
    tab.click(page.locator(f".choices a[href*='lesson={costly['lesson']}#']").first)
    story = events(page)
    cases = rows(
        fleet, f"SELECT DISTINCT wake {own} AND lesson = '{costly['lesson']}' AND wake < 14 ORDER BY 1"
    )
    seen = [case["wake"] + 1 for case in cases]
    assert [wake for wake, what in story if what == "seen"] == seen
    assert [wake for wake, what in story if what == "written"] == [wake for wake in seen if wake < FORGETS_ON]
    assert (FORGETS_ON, "lost") in story
    assert page.locator("[data-what=missed] .fault").first.inner_text().endswith(f"Day {FORGETS_ON}.")


def test_a_day_is_set_beside_the_same_day_of_another_arm_and_stays_so(tab, view, fleet):
    page, other = tab.page, FORKED.replace("scratchpad", "none")
    tab.open(f"{view(fleet).address}trial?id={FORKED}&day=5")
    page.get_by_label("Another trial on this seed").select_option(other)
    tab.click(page.get_by_role("button", name="Set beside"))
    assert "Day 6" in tab.click(page.locator(".crumbs").last.get_by_text("Day 6 →"))
    ours, theirs = page.locator(".shown pre").all()
    shown = value(fleet, f"SELECT notes_shown FROM wakes WHERE trial_id = '{FORKED}' AND day = 6")
    assert (ours.inner_text().strip(), theirs.inner_text()) == (shown.strip(), "(none)")
    left, right = (side.bounding_box() for side in page.locator(".sides:has(.shown) > *").all())
    assert left["y"] == right["y"] and left["x"] + left["width"] < right["x"]


def test_search_finds_calls_replies_and_notes_as_typed_and_leads_to_the_wake(tab, view, office, altered):
    thought = quoted('{"parts": [{"part_kind": "thinking", "content": "is the Zebra (5%) due?"}]}')
    folder = altered(
        office,
        "UPDATE actions SET result = 'one ZEBRA (5%) left' WHERE trial_id LIKE '%apprentice%' AND day = 1 AND seq = 1",
        f"UPDATE model_calls SET reply = {thought} WHERE day = 2 AND turn = 1",
        "UPDATE model_calls SET text = 'I saw a zebra (5%)' WHERE day = 3 AND turn = 1",
        "UPDATE notes SET text = 'mind the zebra (5%)' WHERE trial_id LIKE '%model%' AND day > 1",
        "UPDATE wakes SET situation = 'zebra 5'",
    )
    page = tab.page
    tab.open(f"{view(folder).address}search")
    page.get_by_label("Phrase").fill(" zebra (5%")
    text = tab.click(page.get_by_role("button", name="Search"))
    assert page.locator("mark").all_inner_texts() == ["ZEBRA (5%", "Zebra (5%", "zebra (5%", "zebra (5%"]
    assert "and 1 later wake" in text
    page.get_by_label("Arm").select_option("office/model/scratchpad")
    tab.click(page.get_by_role("button", name="Search"))
    expect(page.locator("mark")).to_have_count(3)
    assert "is the Zebra (5%) due?" in tab.follow("office-model-scratchpad-s0, day 2")


def test_a_search_that_stops_early_goes_on_without_losing_a_hit(tab, view, fleet, monkeypatch):
    monkeypatch.setattr("reports.pages.search.MOST_HITS", 5)
    monkeypatch.setattr("reports.pages.search.ROWS_AT_ONCE", 8)
    monkeypatch.setattr("reports.pages.search.PATIENCE", 0)
    text, found = tab.open(f"{view(fleet).address}search?q=day&in=shown&id={FORKED}"), []
    while found.extend(tab.page.locator("td a").all_inner_texts()) or "Search on" in text:
        text = tab.follow("Search on →")
    assert found == [f"{FORKED}, day {day}" for day in range(1, 15)]


def test_each_wake_of_a_day_has_its_heading_its_lessons_and_its_link(tab, view, shifts):
    page, trial = tab.page, trial_of(shifts, "ward")
    tab.open(f"{view(shifts).address}trial?id={trial}")
    places = tab.marks("Told lessons by day", "symbol").evaluate_all(
        "all => all.map(each => each.getAttribute('transform'))"
    )
    assert len(set(places)) == len(places) > 50
    tab.click(page.locator("tr", has_text="wake 5").get_by_role("link"))
    assert page.locator(".wake > h2").all_inner_texts() == ["Wake 4", "Wake 5", "Wake 6"]
    assert 0 <= page.locator("#wake-5").bounding_box()["y"] < 50
    for wake in (4, 5, 6):
        steps = rows(
            shifts, f"SELECT truth FROM lessons WHERE trial_id = '{trial}' AND wake = {wake} ORDER BY rowid"
        )
        assert page.locator(f"#wake-{wake} .steps td a").all_inner_texts() == [
            step["truth"] for step in steps
        ]


def test_a_miss_on_a_day_with_no_wake_is_on_the_page_of_the_wake_that_made_it(tab, view, shifts):
    trial = trial_of(shifts, "cash")
    missed = rows(shifts, f"FROM lessons WHERE trial_id = '{trial}' AND day = 7 AND step = 'missed'")
    text = tab.open(f"{view(shifts).address}trial?id={trial}&day=7")
    assert (tab.page.inner_text("h1"), "did not wake on day 7" in text) == ("Day 5", True)
    assert tab.page.locator("td.missed", has_text="day 7").count() == len(missed) > 0


def test_a_fork_starts_from_its_parents_notes_and_has_its_past(tab, view, varied):
    (fork,) = rows(varied, "SELECT trial_id, parent_trial_id FROM trials WHERE kind = 'fork'")
    address, diffs = view(varied).address, []
    for trial in (fork["parent_trial_id"], fork["trial_id"]):
        tab.open(f"{address}trial?id={trial}&day=8")
        diffs.append([tab.page.inner_text(part) for part in (".diff", ".steps")])
    assert diffs[0] == diffs[1]
    assert all("Fenton Florists" in part for part in diffs[0])
    assert "came before the fork" in tab.follow("← Day 7")
    stories = []
    for trial in fork.values():
        tab.open(f"{address}lesson?id={trial}&lesson=L1.0")
        stories.append(events(tab.page))
    assert stories[0] == stories[1]


def test_a_note_that_was_never_written_goes_back_to_the_day_on_which_it_was_said(tab, view, varied):
    address, trial = view(varied).address, "fleet-lapser-scratchpad-s1"
    tab.open(f"{address}lesson?id={trial}&lesson=L3.2")
    assert set(tab.page.locator(".fault a").all_inner_texts()) == {"Day 3"}
    assert "Priory Way" in tab.page.locator("[data-what=revealed] pre").inner_text()
    tab.click(tab.page.locator(".fault a").first)
    assert (
        "Priory Way"
        in tab.page.locator(".seen").inner_text().partition("Heard this morning")[2].partition("Plan:")[0]
    )


def test_raw_history_holds_a_lesson_only_while_it_holds_the_telling(tab, view, varied):
    address, trial = view(varied).address, "fleet-lapser-transcript-s1"
    tab.open(f"{address}lesson?id={trial}&lesson=L3.2")
    said = tab.page.locator("[data-what=revealed] pre").inner_text().splitlines()[0]
    holding = f"SELECT max(day) FROM notes WHERE trial_id = '{trial}' AND contains(text, "
    last = value(varied, f"{holding}{quoted(said)})")
    assert last < value(varied, f"{holding}'Priory Way')")
    assert (last + 1, "lost") in events(tab.page)
    tab.open(f"{address}trial?id={trial}")
    bands = tab.marks("Told lessons by day", "rect").and_(tab.page.locator("[aria-label*='Priory Way']"))
    assert f"In the notes, days 3 to {last}" in bands.get_attribute("aria-label")


def test_a_stopped_run_says_why_how_far_it_got_and_how_to_go_on(tab, view, stopped, altered):
    stopped = altered(stopped, "UPDATE regret SET regret = 5")
    page, (trial,) = tab.page, rows(stopped, "SELECT trial_id, status FROM trials")
    text = tab.open(view(stopped).address)
    assert page.locator("progress").evaluate("bar => bar.position") == pytest.approx(2 / 5)
    for words in (
        f"1 trial {trial['status']}, with 2 of 5 days done",
        "the oven door came off",
        "Last progress 20",
    ):
        assert words in page.inner_text(".stop")
    assert f"daybook resume {stopped}" in text
    assert "The costliest wakes" in text
    assert "no trial has finished" in page.inner_text(".unscored")
    text = tab.follow(f"{trial['trial_id']}, day 3")
    assert "has not closed" in text and "the oven door came off" in text
    assert page.inner_text(".call.refused").count("Refused:") == 1
    assert "no score until it has finished" in tab.follow(trial["trial_id"])


def test_the_list_of_trials_is_sorted_and_filtered(tab, view, fleet):
    page = tab.page
    tab.open(f"{view(fleet).address}trials")
    page.get_by_label("Arm").select_option("fleet/forgetter/none")
    tab.click(page.get_by_role("button", name="Filter"))
    tab.follow("Score")
    tab.follow("Score")
    best = rows(fleet, "SELECT trial_id FROM trials WHERE memory = 'none' ORDER BY score DESC")
    assert page.locator("td a").all_inner_texts() == [row["trial_id"] for row in best]
    page.get_by_label("Name").fill("NONE-S3")
    assert "1 trial\n" in tab.click(page.get_by_role("button", name="Filter"))
    page.get_by_label("Status").select_option("failed")
    assert "0 trials" in tab.click(page.get_by_role("button", name="Filter"))


def test_a_day_shows_the_memorys_requests_and_a_commands_output_and_says_if_it_was_unconfined(
    tab, view, office, altered
):
    trial = "office-apprentice-scratchpad-s0"
    key = f"INSERT INTO {{}} BY NAME SELECT '{trial}' AS trial_id, n AS day, n AS wake, {{}} FROM range(1, 3) r(n)"
    request = quoted('{"instructions": "Be brief.", "prompt": "What changed?"}')
    folder = altered(
        office,
        "UPDATE trials SET agent_kind = 'command', confined = false WHERE agent = 'apprentice'",
        key.format("command_runs", "n = 1 AS confined, 3 AS exit_code, 'printed on day ' || n AS output"),
        key.format(
            "memory_calls",
            f"'model' AS service, 'reflect' AS purpose, 'm' AS model, {request} AS request, 'Little.' AS text, 0.25 AS cost_usd",
        ),
    )
    assert "ran unconfined" not in tab.open(f"{view(folder).address}trial?id={trial}&day=1")
    assert "ran unconfined" in tab.follow("Day 2 →")
    assert tab.page.inner_text(".output").split("\n\n") == ["Exit code 3. Cost: unknown.", "printed on day 2"]
    for words in ("reflect", "Be brief.\n\nWhat changed?", "Little.", "$0.25"):
        assert words in tab.page.inner_text(".memory-call")
    assert "ran unconfined" in tab.follow(trial)
