"""The report and the viewer in a real browser."""

import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlencode
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

import reports
import trials
from ledger.files import quoted
from reports.pages.study import write_report
from tests.pages.runs import FORGETS_ON, FORKED, rows, value

NASTY = (
    """</script><script>window.hit=1</script><img src=x onerror="window.hit=1"><!--\x1b[2J[bold]'"&{{7*7}}"""
)
AS_SHOWN = NASTY.replace("\x1b", "\\x1b")


def report_of(folder, tmp_path):
    study = reports.load(folder)
    write_report(study, reports.summarise(study), tmp_path / "page.html")
    return (tmp_path / "page.html").as_uri()


@contextmanager
def held(folder, *, read_only):
    """Another program has the ledger open."""
    script = f"import duckdb, sys; c = duckdb.connect(sys.argv[1], {read_only}); print(flush=True); sys.stdin.read()"
    command = [sys.executable, "-c", script, folder / "ledger.duckdb"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        yield holder.pid


def test_the_report_draws_every_chart_from_one_file_between_verdict_and_methods(tab, fleet, tmp_path):
    url, summary = report_of(fleet, tmp_path), reports.summarise(reports.load(fleet))
    text, page = tab.open(url), tab.page
    assert tab.requests == [url]
    assert page.locator(".finding b").all_inner_texts() == [finding.claim for finding in summary.verdict]
    assert page.locator("main > :nth-last-child(2)").inner_text() == summary.methods
    for heading in ("Conduct and checks", "Planted text", "How the prompts differ", "Forks and probes"):
        assert heading in text

    marks = tab.marks
    expect(marks("Score by arm", "symbol")).to_have_count(2 * 8 + 2)
    expect(marks("Score against cost", "symbol")).to_have_count(2)
    expect(marks("profit, mean", "line")).to_have_count(2)
    expect(marks("Regret by day, in GBP", "rect")).to_have_count(2 * 14)
    assert marks("Told lessons by day", "symbol").count() > 20
    curve = page.locator("figure", has=page.locator("svg").get_by_text("regression", exact=True))
    assert curve.locator(".mark-rect path").count() == len(summary.regressions) > 0


def test_the_viewer_leads_from_study_to_trial_to_day(tab, view, fleet):
    viewer = view(fleet)
    assert "16 of 16 trials finished" in tab.open(viewer.address)
    assert "8 trials" in tab.follow("scratchpad")
    assert "Told lessons by day" in tab.follow(FORKED)
    text, page = tab.follow(f"Day {FORGETS_ON}"), tab.page
    wake = f"WHERE trial_id = '{FORKED}' AND day = {FORGETS_ON}"
    shown = value(fleet, f"SELECT notes_shown FROM wakes {wake}").strip()
    assert page.inner_text(".shown pre").strip() == shown
    assert value(fleet, f"SELECT situation FROM wakes {wake}").strip() in text
    assert page.locator(".call").count() == value(fleet, f"SELECT count(*) FROM actions {wake}")
    assert page.locator(".diff .removed").all_inner_texts() == [f"-{line}" for line in shown.splitlines()]
    regret = float(page.inner_text(".regret").replace(",", ""))
    assert regret == pytest.approx(float(value(fleet, f"SELECT regret FROM regret {wake}")), abs=0.5)
    chosen = rows(fleet, f"SELECT option, expert_option FROM choices {wake} ORDER BY rowid")
    assert page.locator(".choices td:nth-child(4)").all_inner_texts() == [
        row["expert_option"] for row in chosen
    ]
    assert any(row["option"] != row["expert_option"] for row in chosen)
    assert page.locator(".expert .added").count() > 0
    assert all(url.startswith(viewer.address) for url in tab.requests)


def test_markup_and_escapes_stay_text_everywhere(tab, view, office, altered, tmp_path):
    nasty = quoted(NASTY)
    folder = altered(
        office,
        f"UPDATE trials SET agent = {nasty}, arm = {nasty}, cause = {nasty} WHERE agent = 'apprentice'",
        f"UPDATE notes SET text = {nasty} || wake",
        f"UPDATE wakes SET notes_shown = {nasty}, situation = {nasty}",
        f"UPDATE actions SET tool = {nasty}, args = json_object('a', {nasty}), result = {nasty}",
        f"UPDATE lessons SET truth = {nasty}",
        f"UPDATE checks SET detail = {nasty}, passed = false",
        f"UPDATE metrics SET name = {nasty} WHERE name = 'agent_minutes'",
    )
    page = tab.page

    def is_inert(text, times):
        assert text.count(AS_SHOWN) >= times
        assert "\x1b" not in text
        assert page.evaluate("window.hit") is None
        assert page.locator("main img, main script:not([type='application/json'])").count() == 0

    is_inert(tab.open(report_of(folder, tmp_path)), 5)
    assert page.locator("svg text", has_text="</script><script>").count() > 1
    assert (
        ElementTree.fromstring(tab.save(page.locator("figure").first, "svg")[1]).find(".//{*}script") is None
    )
    page.locator("figure").first.locator(".mark-symbol path").nth(2).hover(force=True)
    expect(page.locator("#vg-tooltip-element")).to_contain_text(AS_SHOWN)

    viewer = view(folder)
    tab.open(f"{viewer.address}trial?id=office-apprentice-scratchpad-s0")
    is_inert(tab.follow(AS_SHOWN), 1)
    is_inert(tab.follow("office-apprentice-scratchpad-s0"), 3)
    is_inert(tab.follow("Day 1"), 6)
    is_inert(tab.follow(AS_SHOWN), 1)
    is_inert(tab.open(f"{viewer.address}search?{urlencode({'q': NASTY})}"), 3)


def test_the_viewer_follows_a_run_and_says_when_it_cannot(tab, view, bakery, tmp_path):
    folder, page = tmp_path / "live", tab.page
    trial = trials.start(bakery, out=folder, days=3)

    def poll():
        page.evaluate("follow()")

    viewer = view(folder)
    assert "No trial has finished" in tab.open(viewer.address)
    page.evaluate("window.setTimeout = () => {}; window.notReloaded = true")
    for _ in range(3):
        trial.call("end_wake")
    with held(folder, read_only=False) as holder:
        poll()
        expect(page.locator("#notice")).to_contain_text(f"(PID {holder})")
        assert "No trial has finished" in page.inner_text("main")
    poll()
    expect(page.locator("main")).to_contain_text("1 of 1 trial finished")
    expect(page.locator("#notice")).to_be_hidden()
    assert page.evaluate("window.notReloaded")

    viewer.shutdown()
    viewer.server_close()
    poll()
    expect(page.locator("#notice")).to_contain_text("The viewer has stopped. This page is as of")


def test_a_page_that_is_behind_says_so_and_catches_up_by_itself(tab, view, bakery, tmp_path):
    folder = tmp_path / "live"
    trial = trials.start(bakery, out=folder, days=3)
    viewer = view(folder)
    assert "0/3" in tab.open(f"{viewer.address}trials")
    with held(folder, read_only=True):
        trial.call("end_wake")
        expect(tab.page.locator(".behind")).to_contain_text("lacks the last")
    expect(tab.page.locator("main")).to_contain_text("1/3")
    expect(tab.page.locator(".behind")).to_have_count(0)


def test_an_update_keeps_the_readers_scroll_focus_typing_and_selection(tab, view, bakery, tmp_path):
    trial, page = trials.start(bakery, out=tmp_path / "live", days=9), tab.page
    trial.call("end_wake")
    page.set_viewport_size({"width": 390, "height": 300})
    tab.open(f"{view(trial.folder).address}trial?id={trial.trial_id}")
    page.evaluate("window.setTimeout = () => {}")
    page.get_by_label("Phrase").fill("half typed")
    page.get_by_role("link", name="Day 1", exact=True).focus()
    page.evaluate("getSelection().selectAllChildren(document.querySelector('h1'))")
    page.locator(".table").last.evaluate("table => table.scrollLeft = 40")
    state = """[
        document.activeElement.textContent, Math.round(document.activeElement.getBoundingClientRect().top),
        String(getSelection()), document.querySelector("[name=q]").value, document.activeElement.closest(".table").scrollLeft
    ]"""
    before = page.evaluate(state)
    assert before[::2] == ["Day 1", trial.trial_id, 40]
    assert page.evaluate("scrollY") > 0

    trial.call("end_wake")
    page.evaluate("follow()")
    expect(page.get_by_role("link", name="Day 2", exact=True)).to_be_attached()
    assert page.evaluate(state) == before
