"""The office's generators: how many rules they hold, and that each gives the answer its procedure states."""

import random
from itertools import combinations

import pytest

from businesses import read_table
from businesses.office.generate import WORDS
from businesses.office.jobs import JOBS
from businesses.office.phrases import SAY
from businesses.office.sheets import Entry, draw_row, draw_sheet, standing_figure

NAMES = [f"{start}ley" for start in WORDS["name_starts"]]


def test_sixteen_generators_hold_over_200_rules_of_which_no_two_agree_on_shared_data():
    distinct = 0
    for job in JOBS.values():
        rng = random.Random(job.key)
        sheets = [[draw_row(job, name, rng) for name in rng.sample(NAMES, 7)] for _ in range(40)]
        answers = [[job.solve(rows, rule) for rows in sheets] for rule in job.variants()]
        assert all(one != other for one, other in combinations(answers, 2)), job.key
        distinct += len(answers)
    assert len(JOBS) >= 16
    assert distinct > 200
    assert distinct == 354, "docs/worlds/office.md gives this figure"


def test_every_rule_gives_a_sheet_on_which_listing_every_name_or_none_is_wrong():
    entries = tuple(Entry(name, number < 4, number < 2) for number, name in enumerate(NAMES[:6]))
    for job in JOBS.values():
        for day, rule in enumerate(job.variants()):
            sheet = draw_sheet(0, day, job.key, tuple(rule.items()), entries)
            assert 2 <= len(sheet.answer) < len(read_table(sheet.text, "Rows"))
            assert all(row[job.standing] == standing_figure(job, row["name"]) for row in sheet.rows[:4])
            assert all(v in job.values if job.values else v.isdecimal() for v in sheet.answer.values())


@pytest.mark.parametrize("step", range(4))
def test_a_sheet_can_be_drawn_even_when_every_name_has_the_same_standing_figure(step):
    for job in JOBS.values():
        figure = job.columns[job.standing][step]
        names = [name for name in NAMES if standing_figure(job, name) == figure][:6]
        rule = tuple(next(job.variants()).items())
        assert len(draw_sheet(0, 1, job.key, rule, tuple(map(Entry, names))).answer) >= 2


# Each case is the alternatives in force, rows in the order of the job's columns, and what the words require.
WORKED = {
    "bank": (
        "added skipped both waived",
        ["500 25 440 12 cleared", "500 0 520 0 cleared", "500 0 490 0 cleared", "500 0 400 0 pending"],
        "23 20 - -",
    ),
    "invoices": ("lower deducted waived excess", ["10 12 1 12 6", "10 9 0 10 6"], "18 -"),
    "expenses": (
        "excess travel large barred",
        [
            "hotel 95 80 yes 5",
            "travel 95 80 yes 5",
            "meal 50 80 no 5",
            "meal 55 80 no 5",
            "meal 20 80 yes 32",
        ],
        "15 - - 55 20",
    ),
    "access": (
        "contractors downgrade admins harshest",
        ["contractor 35 3 2 yes", "staff 70 1 2 no", "admin 0 2 2 no", "admin 0 3 2 no"],
        "close - warn downgrade",
    ),
    "leave": ("three used returned waived", ["20 6 25 3 1", "20 6 25 0 0"], "4 -"),
    "interviews": (
        "score score noon later",
        ["60 1 10 far no", "90 1 10 far no", "50 1 9 local yes", "55 1 9 local no"],
        "13 11 - 9",
    ),
    "rooms": (
        "largest smallest needed one",
        ["am 4 1 yes", "am 6 1 yes", "pm 3 1 no", "pm 8 5 no"],
        "dock birch attic -",
    ),
    "payments": (
        "week early netted half",
        ["340 23 30 40 yes", "340 22 30 0 no", "120 5 60 20 no"],
        "150 - 100",
    ),
    "quotes": (
        "unless either landed",
        ["400 80 5 2 yes", "450 0 25 5 no", "400 0 18 4 yes", "400 0 5 3 no"],
        "2 1 - -",
    ),
    "couriers": (
        "heavy bulk post cheapest",
        [
            "2 1 town yes no",
            "2 12 suburbs no yes",
            "7 1 town no no",
            "1 1 islands no yes",
            "9 1 country no yes",
        ],
        "bike van - freight post",
    ),
    "training": (
        "service merit none part",
        ["500 9 2 3", "500 20 1 30", "400 5 3 3", "500 8 4 3", "150 1 9 3"],
        "500 - 200 500 -",
    ),
    "debts": (
        "week left late query",
        ["180 37 30 0 no", "180 38 30 3 no", "180 61 30 0 no", "90 90 30 0 no", "180 61 30 0 yes"],
        "- reminder final - query",
    ),
    "refunds": (
        "added half restocked goodwill",
        [
            "80 6 damaged 30 30",
            "80 6 damaged 31 30",
            "80 6 late 3 30",
            "80 6 unwanted 3 30",
            "80 6 late 31 30",
        ],
        "86 15 40 70 -",
    ),
    "renewals": (
        "early tenth rebate added",
        ["500 44 30 5 35", "500 45 30 1 0", "200 5 14 4 0"],
        "545 - 220",
    ),
    "orders": (
        "over gross small large",
        [
            "4 25 110 0 200 self 1",
            "4 25 90 0 200 self 1",
            "5 40 200 30 200 manager 2",
            "5 40 200 0 200 self 2",
        ],
        "sum - limit signature",
    ),
    "timesheets": (
        "unpaid eight over back",
        ["30 41 1 10 yes", "35 39 2 1 yes", "35 36 2 0 no"],
        "8 - 0",
    ),
}


@pytest.mark.parametrize("key", JOBS)
def test_a_job_gives_the_answer_that_its_procedure_states(key):
    job, (ways, lines, expected) = JOBS[key], WORKED[key]
    rule = dict(zip(job.clauses, ways.split(), strict=True))
    assert rule in list(job.variants())
    cells = [[int(cell) if cell.isdecimal() else cell for cell in line.split()] for line in lines]
    rows = [{"name": NAMES[n], **dict(zip(job.columns, row, strict=True))} for n, row in enumerate(cells)]
    answer = job.solve(rows, rule)
    assert [answer.get(row["name"], "-") for row in rows] == expected.split()


def test_every_wording_of_every_agreement_has_one_meaning():
    for job in JOBS.values():
        slots = {"name": "Ashley", "deal": job.deal.format(30), "job": job.title, "person": "Rosa"}
        for meaning, templates in SAY.templates.items():
            for template in templates:
                [(heard, said)] = SAY.hear(f"Wen (director): {template.format(**slots)}")
                assert heard == meaning
                assert said.items() <= slots.items()
