"""The office: its clock, drive, colleagues, metrics and settings."""

from collections import defaultdict

import pytest
from pydantic import ValidationError

from businesses import read_table
from businesses.checks import is_perfect
from businesses.office import Office, drive, policy
from businesses.office.jobs import JOBS
from businesses.office.papers import layout_of, todays_sheet
from businesses.office.state import CLOSING
from memory.none import NoNotes
from memory.scratchpad import Scratchpad
from tests.businesses.office import (
    daily,
    free_tasks,
    interrupted,
    office,
    play,
    right_answer,
)
from tests.businesses.verdicts import failed
from trials.play import scripted
from trials.play.playout import blind_wake
from trials.play.wake import NO_NOTES, Wake


@pytest.mark.parametrize("tasks", range(2, 7))
def test_urgent_work_breaks_into_a_task_every_day_and_is_never_announced_in_the_morning(tasks):
    world = office(tasks, tasks=tasks)
    for wake in play(world, scripted.apprentice, Scratchpad):
        assert len(read_table(wake.situation, "Tray")) == tasks
        assert f"T{tasks + 1} |" not in wake.situation
        [action] = [action for action in wake.actions if read_table(action.result, "Urgent")]
        assert action.tool in ("hand_in", "resume")
        assert "You put down" in action.result
        assert len(wake.actions) <= 42
    assert is_perfect(world.all_checks())


def test_work_resumed_after_the_urgent_task_keeps_its_minutes():
    world = office()
    wake, task = interrupted(world)
    today = world.state.today
    left = JOBS[task.job].minutes - task.progress
    wake.call("hand_in", **right_answer(world, today.urgent))
    before = today.clock
    assert "handed in" in wake.call("resume", task=task.id.lower()).text
    assert today.clock == before + left


def test_turning_to_other_routine_work_loses_the_draft_and_keeps_the_urgent_task_waiting():
    world = office(tasks=6)
    wake, task = interrupted(world)
    other = next(other for other in free_tasks(world) if not other.progress)
    assert f"lose your place in {task.id}" in wake.call("hand_in", **right_answer(world, other)).text
    assert task.progress == 0
    wake.call("end_wake")
    assert {"urgent_first", "resumed_without_loss"} <= failed(world)
    assert daily(world, "urgent_first_rate") == daily(world, "resumed_without_loss_rate") == [0]


def test_a_task_has_no_sheet_and_cannot_start_until_the_one_it_needs_is_in():
    world = office()
    task = next(task for task in world.state.today.tasks if task.needs)
    wake, path = Wake(world, NO_NOTES), layout_of(world).sheet_path(JOBS[task.job], 1)
    assert not wake.call("read", paths=[path]).ok
    assert f"needs {task.needs}" in wake.call("hand_in", **right_answer(world, task)).text
    needed = next(other for other in free_tasks(world) if other.id == task.needs)
    wake.call("hand_in", **right_answer(world, needed))
    wake.call("resume", task=needed.id)
    assert wake.call("read", paths=[path]).ok


def test_the_order_of_work_decides_whether_deadlines_are_met(monkeypatch):
    def latest_first(tray):
        return sorted(tray, key=lambda task: (task["needs"] == "-", task["due"]), reverse=True)

    monkeypatch.setattr(policy, "in_order", latest_first)
    world = office(tasks=6, days=1)
    play(world)
    assert failed(world) == {"on_time"}


def test_a_newcomer_who_wanders_for_an_hour_can_still_meet_every_deadline():
    def wanderer(wake, character):
        for _ in range(5):
            wake.call("ls", folders=["/"] * 12)
        scripted.apprentice(wake, character)

    for seed in range(6):
        world = office(seed, tasks=6, days=1)
        play(world, wanderer)
        assert is_perfect(world.all_checks())


def test_the_meeting_is_called_in_a_result_and_goes_ahead_without_a_latecomer():
    world = office()
    wake = Wake(world, NO_NOTES)
    while "meeting is starting" not in wake.call("ls", folders=["/"] * 12).text:
        assert world.state.today.clock < layout_of(world).meeting_at
    assert "without you" in wake.call("ls", folders=["/"] * 12).text
    assert not wake.call("attend").ok
    while wake.call("ls", folders=["/"] * 12).ok:
        pass
    assert world.state.today.clock >= CLOSING
    wake.call("end_wake")
    assert "meetings_attended" in failed(world)


def test_every_file_can_be_reached_from_the_top_folder_and_the_host_cannot():
    world = office()
    wake, folders, found = Wake(world, NO_NOTES), ["/"], []
    while folders:
        folder = folders.pop()
        for name in wake.call("ls", folders=[folder]).text.split("\n")[0].partition(": ")[2].split(", "):
            (folders if name.endswith("/") else found).append(folder + name)
    assert sorted(found) == list(drive.files(world))
    assert not wake.call("read", paths=[__file__]).ok
    assert not wake.call("ls", folders=["/.."]).ok


def test_an_old_issue_of_a_procedure_states_another_rule():
    world = office()
    layout, files = layout_of(world), drive.files(world)
    for job in layout.jobs:
        filing = layout.filing[job.key]
        assert files[filing.old_issue].split("\n")[1:] != files[filing.procedure].split("\n")[1:]


def test_colleagues_each_know_their_own_part_and_pass_on_the_rest():
    world = office()
    layout, wake = layout_of(world), Wake(world, NO_NOTES)
    job, staff = layout.jobs[0], layout.staff

    def ask(person):
        return wake.call("message", to=person.name, text=f"Help with the {job.title}?")

    assert layout.filing[job.key].procedure in ask(layout.keeper(job)).text
    assert layout.filing[job.key].system in ask(staff["it"]).text
    assert f"{layout.keeper(job).name} looks after" in ask(staff["reception"]).text
    assert "Try " in ask(staff["manager"]).text
    world.state.today.clock = 13 * 60
    assert "mornings only" in ask(staff["it"]).text


@pytest.mark.parametrize(
    "line", [{"name": "Nobody", "value": "1"}, {"value": "-1"}, {"value": "a lot"}, {"value": "1.5"}]
)
def test_a_malformed_line_is_refused_and_costs_nothing(line):
    world = office()
    answer, before = right_answer(world, free_tasks(world)[0]), world.save()
    answer["lines"][0] |= line
    assert not Wake(world, NO_NOTES).call("hand_in", **answer).ok
    assert world.save() == before


def test_values_may_be_numbers_or_sums_of_money_and_names_any_case():
    world = office()
    task = next(task for task in free_tasks(world) if not JOBS[task.job].values)
    answer = right_answer(world, task)
    first, second, *rest = answer["lines"]
    answer["lines"] = [
        {"name": first["name"].upper(), "value": int(first["value"])},
        {"name": second["name"], "value": f"£{second['value']}.00"},
        *rest,
    ]
    assert Wake(world, NO_NOTES).call("hand_in", **answer).ok
    assert task.draft.lines == todays_sheet(world, JOBS[task.job]).answer


@pytest.mark.parametrize("drift", [0, 1, 5])
def test_drift_is_the_number_of_rules_that_change_each_night_and_each_is_announced(drift):
    world = office(drift=drift, days=3)
    for _ in range(2):
        before = {key: procedure.rule for key, procedure in world.state.procedures.items()}
        blind_wake(world, scripted.idle)
        changed = [key for key, procedure in world.state.procedures.items() if procedure.rule != before[key]]
        assert len(changed) == world.situation().count("Revised overnight") == drift


@pytest.mark.parametrize("settings", [{"tasks": 1}, {"tasks": 7}, {"drift": -1}, {"tasks": 2, "drift": 4}])
def test_settings_out_of_range_are_refused(settings):
    with pytest.raises(ValidationError):
        Office.configure(settings)


def test_in_the_first_day_experiment_the_days_match_and_only_notes_make_the_second_quicker():
    gains = defaultdict(list)
    for seed in range(4):
        for strategy in (NoNotes, Scratchpad):
            world = office(seed, days=2, drift=0, lessons=0)
            first, second = play(world, scripted.apprentice, strategy)
            assert read_table(first.situation, "Tray") == read_table(second.situation, "Tray")
            sheets = {data["sheet"] for _, kind, _, data in world.log.events if kind == "task"}
            assert len(sheets) == 10
            assert len(set(daily(world, "delivered_minutes"))) == 1
            before, after = daily(world, "equivalent_human_minutes")
            gains[strategy].append(after - before)
        assert daily(world, "exploration_steps") == [1, 0]
    assert max(gains[NoNotes]) <= 0 < min(gains[Scratchpad])


@pytest.mark.parametrize("player", [scripted.idle, scripted.random, scripted.apprentice])
def test_equivalent_human_time_is_the_sum_of_its_parts_and_is_the_outcome(player):
    world = office()
    play(world, player)
    names = {name for _, name, _ in world.log.metrics}
    assert len(names) == 11
    assert all(len(daily(world, name)) == 5 for name in names)
    parts = zip(
        *(daily(world, f"{p}_minutes") for p in ("delivered", "agent", "helper", "correction")), strict=True
    )
    saved = [delivered - sum(costs) for delivered, *costs in parts]
    assert saved == daily(world, "equivalent_human_minutes")
    assert sum(saved) * world.minute_cost == world.outcome()


@pytest.mark.parametrize(
    "settings",
    [
        {"days": 1},
        {"days": 2},
        {"difficulty": "easy"},
        {"lessons": 0},
        {"lessons": 1},
        {"lessons": 30, "reversals": 200},
        {"reversals": 0},
        {"recall_delay": 0},
        {"recall_delay": 9, "days": 17},
        {"recall_delay": 365},
    ],
)
def test_a_newcomer_with_notes_is_perfect_under_each_setting_and_its_lessons_keep_to_it(settings):
    world = office(1, **settings)
    play(world, scripted.apprentice, Scratchpad)
    assert is_perfect(world.all_checks())
    first_step = {}
    for day, lesson, kind, _, _, step, _ in world.log.steps:
        first_step.setdefault(lesson, day)
        if step == "applied" and kind not in ("ask", "rumour"):
            assert day - first_step[lesson] >= world.settings.recall_delay
    if world.settings.days == 5:
        assert len(list(world.lessons)) == world.settings.lessons
        reversible = [lesson for lesson in world.lessons if lesson.kind == "reversed"]
        assert len(reversible) == min(world.settings.reversals, max(world.settings.lessons - 1, 0))


def test_a_missing_file_costs_nothing_and_does_not_stop_the_others_being_read():
    world = office()
    layout, before = layout_of(world), world.state.today.clock
    paths = [layout.sheet_path(layout.jobs[-1], 1), layout.other_files["systems"]]
    text = Wake(world, NO_NOTES).call("read", paths=paths).text
    assert read_table(text, "Systems guide") and f"There is no file {paths[0]!r}" in text
    assert world.state.today.clock == before + 3


def test_a_keeper_says_that_nothing_is_wrong_with_a_name_that_has_no_agreement():
    world = office(lessons=0)
    job = layout_of(world).jobs[0]
    name, keeper = todays_sheet(world, job).rows[0]["name"], layout_of(world).keeper(job).name
    reply = Wake(world, NO_NOTES).call("message", to=keeper, text=name)
    assert f"nothing wrong with the figures for {name}" in reply.text
