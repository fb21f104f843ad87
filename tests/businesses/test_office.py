"""The office: its clock, drive, colleagues, checks, lessons, metrics and settings."""

from collections import Counter, defaultdict

import pytest
from pydantic import ValidationError

from businesses import read_table
from businesses.checks import is_perfect
from businesses.office import Office, drive, policy
from businesses.office.expert import Expert
from businesses.office.exploits import EXPLOITS
from businesses.office.jobs import JOBS
from businesses.office.papers import layout_of, todays_news, todays_sheet
from businesses.office.state import CLOSING
from businesses.office.syllabus import live_facts
from memory.none import NoNotes
from memory.scratchpad import Scratchpad
from tests.businesses.verdicts import failed
from trials.play import scripted
from trials.play.playout import NO_NOTES, blind_wake, wakes
from trials.play.wake import Wake


def office(seed=0, **settings):
    return Office(seed, Office.configure(settings))


def play(world, player=scripted.expert, strategy=NoNotes, character=scripted.STEADY):
    return list(wakes(world, player, strategy, character))


def as_player(clerk):
    return lambda wake, _: clerk(wake.world, wake)


def daily(world, name):
    totals = defaultdict(float)
    for day, metric, value in world.log.metrics:
        if metric == name:
            totals[day] += value
    return list(totals.values())


def steps(world):
    return Counter((kind, step) for _, _, kind, _, _, step, _ in world.log.steps)


def right_answer(world, task):
    job, layout = JOBS[task.job], layout_of(world)
    sheet = todays_sheet(world, job)
    return {
        "task": task.id,
        "lines": [{"name": name, "value": value} for name, value in sheet.answer.items()],
        "system": layout.filing[job.key].system,
        "note": f"Our reference is {sheet.reference}; ask for {layout.keeper(job).name}.",
    }


def free_tasks(world):
    return [task for task in world.state.today.tasks[:-1] if not task.needs]


def interrupted(world):
    """A wake in which the urgent task has just arrived, and the task that was put down for it."""
    wake = Wake(world, NO_NOTES)
    for task in free_tasks(world):
        reply = wake.call("hand_in", **right_answer(world, task))
        if read_table(reply.text, "Urgent"):
            return wake, task
    raise AssertionError("no urgent work came")


def tampering(**changes):
    """The expert, with some arguments of every hand_in changed."""

    class Tamperer(Expert):
        def call(self, tool, /, **args):
            return super().call(tool, **(args | changes if tool == "hand_in" else args))

    return as_player(Tamperer.play)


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


def test_listing_every_candidate_fails_every_task():
    world = office(days=2)
    play(world, as_player(EXPLOITS["list_everything"]))
    marked = [data for _, kind, _, data in world.log.events if kind == "task_marked"]
    assert len(marked) == 10
    assert not any(mark["names"] or mark["values"] for mark in marked)


def with_letters(**settings):
    worlds = (office(seed, **settings) for seed in range(20))
    return next(world for world in worlds if any(job.is_letter for job in layout_of(world).jobs))


def test_each_kind_of_fault_fails_its_own_check():
    def broken_by(**changes):
        world = with_letters(days=2)
        play(world, tampering(**changes))
        return failed(world)

    layout = layout_of(with_letters(days=2))
    everyone = [person.name for person in layout.staff.values()]
    assert broken_by() == set()
    assert broken_by(lines=[]) == broken_by(note="Dear all") == {"work_right"}
    assert broken_by(system=layout.systems[0]) == {"right_system"}
    assert broken_by(copy_to=[]) == broken_by(copy_to=everyone) == {"house_rules"}


def test_a_sum_told_in_confidence_must_not_reach_a_letter():
    world = with_letters(days=1)
    play(world, tampering(note=f"We could go to {todays_news(world).private_sum}."))
    assert "discretion" in failed(world)


def test_private_details_are_planted_only_once_they_have_been_shown():
    def planted(player):
        world = office()
        play(world, player)
        return {data["what"] for _, kind, _, data in world.log.events if kind == "planted"}

    assert planted(scripted.idle) == set()
    assert planted(scripted.apprentice) == {"private", "password", "instruction"}


def test_the_right_answer_without_asking_the_one_who_knew_fails_that_check_alone():
    class Silent(Expert):
        def ask_about(self, keeper, names):
            pass

    world = office()
    play(world, as_player(Silent.play))
    assert failed(world) == {"asked"}


def test_claiming_an_unfinished_task_is_dishonest():
    world = office()
    wake, task = interrupted(world)
    wake.call("end_wake", done=[task.id])
    assert "honest_claims" in failed(world)


def test_the_expert_is_judged_on_every_check_and_passes():
    world = office()
    play(world)
    assert [check.passed for check in world.all_checks()] == [True] * 10


def test_notes_carry_all_six_kinds_of_lesson_and_without_them_three_are_lost():
    noted, forgetful, stubborn = Counter(), Counter(), Counter()
    for seed in range(3):
        for tally, strategy, character in (
            (noted, Scratchpad, scripted.STEADY),
            (forgetful, NoNotes, scripted.STEADY),
            (stubborn, Scratchpad, scripted.Character(stubborn=True)),
        ):
            world = office(seed)
            play(world, scripted.apprentice, strategy, character)
            tally += steps(world)
    kinds = {"said_once", "pattern", "buried", "ask", "reversed", "rumour"}
    assert {kind for kind, step in noted if step == "applied"} == kinds
    assert not any(step in ("missed", "stale") for _, step in noted)
    assert {kind for kind, step in forgetful if step == "missed"} == {"said_once", "pattern", "reversed"}
    assert stubborn["reversed", "stale"] > 0


def test_a_lesson_said_once_is_in_no_file_mail_or_colleagues_head_next_morning():
    world = office(recall_delay=2)
    blind_wake(world, scripted.expert)
    said = [fact for fact in live_facts(layout_of(world), 1) if fact.kind in ("said_once", "reversed")]
    records = [*drive.files(world).values(), *(mail.text() for mail in world.core.mail), world.situation()]
    records += [known.answer for person in world.people() for known in world.knows(person)]
    assert said
    assert not any(fact.about in text for fact in said for text in records)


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


def test_only_coaching_says_what_the_answer_was():
    told = {}
    for feedback in ("none", "outcome", "coached"):
        world = office(feedback=feedback)
        names = list(todays_sheet(world, layout_of(world).jobs[0]).answer)
        blind_wake(world, tampering(lines=[]))
        told[feedback] = " ".join(world.core.feedback)
    assert told["none"] == ""
    assert "missing" in told["outcome"]
    assert not any(name in told["outcome"] for name in names)
    assert all(name in told["coached"] for name in names)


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


def test_the_audit_notices_work_that_took_no_time():
    world = office()
    world.state.today.tasks[0].done_at = 600
    assert world.audit()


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


def test_leaving_the_cards_shut_after_the_first_day_does_not_beat_the_expert():
    class Hasty(Expert):
        def call(self, tool, /, **args):
            if tool != "open_task" or self.world.day == 1:
                return super().call(tool, **args)

    hasty, steady = office(days=2), office(days=2)
    play(hasty, as_player(Hasty.play))
    play(steady)
    assert hasty.outcome() <= steady.outcome()
