"""The study's charts are true, can be saved, and fit a phone, a dark screen and paper. In a real browser."""

import colorsys
import csv
import io
import re
from xml.etree import ElementTree

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

import reports
from reports.pages.figures import study_figures
from reports.pages.study import write_report
from tests.pages.runs import FORKED, LONG_NAME, rows

FORMULA = '=HYPERLINK("x"),é'


def report_of(folder, tmp_path, change=lambda summary: summary):
    study = reports.load(folder)
    summary = change(reports.summarise(study))
    write_report(study, summary, tmp_path / "page.html")
    return (tmp_path / "page.html").as_uri(), study, summary


def each(locator, what):
    return locator.evaluate_all(f"all => all.map(each => {what})")


def is_red(colour):
    hue, saturation, _ = colorsys.rgb_to_hsv(*bytes.fromhex(colour[1:]))
    return saturation > 0.2 and not 30 < 360 * hue < 320


def test_a_chart_saves_with_its_title_and_legend_and_gives_data_that_a_spreadsheet_will_not_run(
    tab, varied, altered, tmp_path
):
    folder = altered(varied, f"UPDATE trials SET memory = '{FORMULA}' WHERE memory = 'journal'")
    url, study, summary = report_of(folder, tmp_path)
    tab.page.emulate_media(color_scheme="dark")
    tab.open(url)
    profit = tab.figure("profit, mean")
    name, svg = tab.save(profit, "svg")
    drawing = ElementTree.fromstring(svg)
    assert name == "fleet-profit-mean.svg"
    assert {"profit, mean", FORMULA, "scratchpad", "none"} <= set(drawing.itertext())
    assert drawing.find("{*}rect").get("fill") == "white"
    png = tab.save(profit, "png")[1]
    assert png[1:4] == b"PNG" and int.from_bytes(png[16:20]) == pytest.approx(
        3 * int(drawing.get("width")), abs=3
    )

    saved = list(csv.DictReader(io.StringIO(tab.save(profit, "csv")[1].decode("utf-8-sig"))))
    (paper,) = (figure for figure in study_figures(study, summary) if figure.name == "fleet-profit-mean")
    assert [(row["arm"].removeprefix("'"), float(row["value"])) for row in saved] == [
        (row["arm"], row["value"]) for row in paper.data
    ]
    assert list(saved[0]) == list(paper.data[0]) == ["arm", "week", "days", "value"]
    assert f"'{FORMULA}" in {row["arm"] for row in saved}
    table = list(
        csv.reader(
            io.StringIO(tab.save(tab.page.locator("[data-name=arm]").first, "csv")[1].decode("utf-8-sig"))
        )
    )
    assert table[0][:2] == ["Arm", "Score, 95% interval"]
    assert [f"'{FORMULA}", "0.51"] in [row[:2] for row in table]
    assert tab.requests == [url]

    # It is dark, though what it saved was not.
    shades = tab.page.evaluate(
        "(style => [style.backgroundColor, style.color])(getComputedStyle(document.body))"
    )
    paper_shade, ink_shade = (int(re.search(r"\d+", shade)[0]) for shade in shades)
    assert paper_shade < 40 < 200 < ink_shade
    assert "invert" in profit.locator("svg").evaluate("svg => getComputedStyle(svg).filter")


def test_no_arm_is_red_or_hidden_a_short_week_is_marked_and_words_are_explained(tab, varied, tmp_path):
    def many(summary):
        return replace(summary, comparisons=summary.comparisons * 3)

    url, _, summary = report_of(varied, tmp_path, many)
    text, page = tab.open(url), tab.page
    colours = set(each(tab.marks("Score by arm", "symbol"), "each.getAttribute('fill')"))
    assert len(colours) == 6 and not any(map(is_red, colours))

    assert len({arm.score.mean for arm in summary.arms}) < 6
    for title, count in (("Score against cost", 6), ("profit, mean", 12)):
        assert len(set(each(tab.marks(title, "symbol"), "each.getAttribute('transform')"))) == count

    minutes = tab.figure("helper minutes a day")
    assert each(minutes.locator(".role-axis-label").first.locator("text"), "each.textContent") == [
        "1",
        "23 of 7 days",
    ]
    (spent,) = rows(
        varied,
        "SELECT sum(value) FROM metrics WHERE name = 'helper_minutes' AND day > 7 AND trial_id LIKE '%none%'",
    )
    saved = csv.DictReader(io.StringIO(tab.save(minutes, "csv")[1].decode("utf-8-sig")))
    (short,) = (row for row in saved if (row["arm"], row["week"]) == ("none", "2"))
    assert [3 * float(short["value"])] == pytest.approx([*spent.values()])

    gaps = page.locator("[data-name^=comparisons] td:nth-child(2)").all_inner_texts()
    assert len(gaps) == 45
    assert gaps == [f"{row.difference.mean:+z.2f}" for row in summary.comparisons]
    for word in ("Regret", "Chance", "Perfect", "Churn", "Holm p", "Lesson: said once", "Lesson: rate"):
        assert f"{word}." in page.locator(".terms dt").all_inner_texts()
    assert "on 1 seed" in text
    assert re.search(r"\+[\d,]+ GBP", page.locator("table", has_text="Regret saved").inner_text())


def test_a_regression_is_one_band_over_the_line_that_fell(tab, fleet, tmp_path):
    def stubborn(summary):
        fall = replace(summary.regressions[0], among="reversed", last_day=14)
        return replace(
            summary, regressions=[replace(fall, first_day=10), replace(fall, first_day=11, against="control")]
        )

    url, _, summary = report_of(fleet, tmp_path, stubborn)
    tab.open(url)
    title = "scratchpad: chances taken on reversed lessons"
    assert "Regression on days 10 to 14" in tab.marks(title, "rect").get_attribute("aria-label")
    points = [
        at for at in summary.learning_by_day if at.arm.endswith("scratchpad") and at.reversed_share.seeds
    ]
    assert tab.marks(title, "symbol").count() == len(points) > 0
    expect(tab.marks("scratchpad: chances taken", "rect")).to_have_count(0)


def test_names_are_whole_and_the_page_gives_the_memorys_cost_and_why_a_score_is_missing(
    tab, shifts, altered, tmp_path
):
    folder = altered(
        shifts,
        "UPDATE trials SET cost_usd = 3, memory_cost_usd = 0.75",
        "UPDATE trials SET score = NULL WHERE business = 'cash'",
    )
    tab.open(report_of(folder, tmp_path)[0])
    page = tab.page
    labels = each(tab.figure("Score by arm").locator(".role-axis-label text"), "each.textContent")
    assert {f"ward/{LONG_NAME}{size}" for size in ("small", "large")} <= set(labels)
    assert page.locator("[data-name=arm] tbody tr").first.locator("td").all_inner_texts()[-3:] == [
        "$3.00",
        "$2.25",
        "$0.75",
    ]
    assert "lead over doing nothing is too small" in page.inner_text(".unscored")


def test_each_factors_effect_is_drawn_and_tabled_before_the_pairs(tab, varied, altered, tmp_path):
    folder = altered(
        varied,
        "DELETE FROM trials WHERE memory IN ('journal', 'playbook')",
        "UPDATE trials SET agent = 'other', memory = if(memory = 'skills', 'scratchpad', 'none') WHERE memory IN ('skills', 'transcript')",
        "UPDATE trials SET arm = concat_ws('/', business, agent, memory), strategy = memory, factors = NULL",
    )
    url, _, summary = report_of(folder, tmp_path)
    tab.page.goto(url)
    score = {arm.label: arm.score.mean for arm in summary.arms}
    gain = sum(score[f"{agent}/scratchpad"] - score[f"{agent}/none"] for agent in ("lapser", "other")) / 2
    memory = tab.page.locator(".effect", has_text="The effect of memory")
    assert memory.locator("tbody tr").first.locator("td").all_inner_texts()[:3] == [
        "scratchpad",
        f"{gain:+.2f}",
        "none",
    ]
    expect(memory.locator(".role-mark.mark-symbol path")).to_have_attribute("aria-label", f"{gain:+.2f}")
    expect(tab.page.locator("#pairs table")).to_be_hidden()


def test_every_page_fits_a_phone(tab, view, fleet):
    page, address = tab.page, view(fleet).address
    page.set_viewport_size({"width": 390, "height": 800})
    trial = f"trial?id={FORKED}"
    for path in (
        f"{trial}&day=9&beside={FORKED}",
        f"lesson?id={FORKED}&lesson=L2.1",
        "search?q=lane",
        "",
        trial,
        "trials",
    ):
        tab.open(address + path)
        assert page.evaluate("document.documentElement.scrollWidth") == 390, path
        if path == trial:
            across = each(tab.marks("Told lessons by day", "symbol"), "each.getBoundingClientRect().x")
            assert max(across) - min(across) > 280
    assert max(each(page.locator("td:nth-child(2)"), "each.getBoundingClientRect().right")) < 390
    assert page.inner_text("th:nth-child(2)") == "Score"


def test_on_paper_every_section_is_open_and_every_chart_is_whole_and_in_colour(tab, shifts, tmp_path):
    page = tab.page
    page.goto(report_of(shifts, tmp_path)[0])
    expect(page.locator("details[open] .chart:not([data-state=drawn])")).to_have_count(0)
    closed = page.locator("details:not([open])").count()
    # Heard before the page's own listener, so this is how the page was when it was printed.
    page.evaluate("""addEventListener("afterprint", () => window.printed = {
        closed: document.querySelectorAll("details:not([open])").length,
        widths: [...document.querySelectorAll(".chart")].map(chart => Number(chart.querySelector("svg")?.getAttribute("width") ?? 0)),
        colour: getComputedStyle(document.querySelector(".dot")).printColorAdjust,
    })""")
    assert page.pdf(format="A4").startswith(b"%PDF")
    printed = page.evaluate("printed")
    assert (printed["closed"], printed["colour"]) == (0, "exact")
    assert 150 < min(printed["widths"]) <= max(printed["widths"]) <= 700
    assert page.locator("details:not([open])").count() == closed > 0
