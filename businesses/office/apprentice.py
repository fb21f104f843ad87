"""A diligent newcomer, who has only what a model would see."""

import re
from typing import Any

from businesses import MAILS_A_CALL, Learner, Notebook, Seat, numbers, read_table
from businesses.office.jobs import BY_TITLE, Job
from businesses.office.phrases import (
    COPY_SUBJECT,
    RETURNS,
    REVISED,
    SAY,
    TRAY,
    agreed_fact,
    copy_fact,
    sheet_fact,
)
from businesses.office.policy import Answer, Clerk
from businesses.office.rules import Rule

_PLACES = re.compile(r"(/\S+), sheet (/\S+), into (\w+), ask (\w+)")


def _cell(text: str) -> Any:
    return int(text) if text.isascii() and text.isdecimal() else text


def _figure(job: Job, text: str) -> Any:
    """The figure in a job's kind of agreement, or None if the text is about something else."""
    before, after = map(re.escape, job.deal.split("{}"))
    found = re.search(rf"{before}(\w+){after}", text)
    kind = type(job.columns[job.standing][0])
    return _cell(found[1]) if found and isinstance(_cell(found[1]), kind) else None


class Apprentice(Clerk, Learner):
    sightings, within = 2, 1

    def __init__(self, seat: Seat, notebook: Notebook) -> None:
        self.day = numbers(seat.situation)[0]
        Clerk.__init__(self, seat)
        # Counted in working days, so that Monday's slip follows Friday's.
        Learner.__init__(self, seat, notebook, self.day - 2 * (self.day // 7))
        self.forgot_all = self.day > 1 and not notebook.lines
        self.hearsay: list[str] = []
        self.heard: dict[str, Job] = {}
        self.my_jobs: list[Job] = []

    def start(self) -> None:
        situation = self.seat.situation
        self.notice(f"{self.seat.brief}\n{situation}")
        for title in re.findall(rf"^{REVISED} (.+)\.$", situation, re.MULTILINE):
            self.notebook.unlearn(f"{title} rule")
        for row in read_table(situation, RETURNS):
            self.sight(row["name"], agreed_fact(BY_TITLE[row["job"]], row["their paperwork shows"]))
        # Each mail takes a minute, so it never reads more than one call's worth.
        newest = re.findall(r" in your mailbox: .*M(\d+)\.$", situation, re.MULTILINE)[0]
        self.read_up_to(int(newest), most=MAILS_A_CALL)
        tray = read_table(situation, TRAY)
        self.work(tray)
        self._tidy_notes(whole_day=len(self.my_jobs) > len(tray))

    def notice(self, text: str) -> None:
        for meaning, said in SAY.hear(text):
            if meaning == "copy":
                self.notebook.learn(COPY_SUBJECT, copy_fact(said["job"], said["person"]))
                continue
            name, job = said["name"], BY_TITLE.get(said["job"])
            if job is None or _figure(job, said["deal"]) is None:
                continue
            self.heard[name] = job
            if meaning in ("agreed", "confirmed"):
                self.notebook.learn(name, agreed_fact(job, said["deal"]))
            elif meaning in ("ended", "denied"):
                self.notebook.learn(name, sheet_fact(job))
            else:
                self.hearsay.append(name)

    def prepare(self, job: Job) -> Answer | None:
        self.my_jobs.append(job)
        if not self._places(job):
            self._find(job)
        if not (places := self._places(job)):
            return None
        procedure, sheet_path, system, keeper = places
        rule = self._rule(job, procedure)
        sheet = self.call("read", paths=[sheet_path.replace("dayN", f"day{self.day}")]).text
        rows = [{column: _cell(cell) for column, cell in row.items()} for row in read_table(sheet, "Rows")]
        if rows and not job.columns.keys() <= rows[0].keys():
            return None  # A false note has led to another job's sheet.
        if not (rule and rows and (reference := re.search(r"Reference (\S+)\.", sheet))):
            return None
        names = [row["name"] for row in rows]
        # With no notes after the first day, any name may have been talked about.
        self._check(keeper, [name for name in names if self.forgot_all or name in self.hearsay])
        figures = {name: _figure(job, self.notebook.get(name)) for name in names}
        agreed = {name: figure for name, figure in figures.items() if figure is not None}
        copy_to = re.findall(copy_fact(job.title, r"(\w+)"), self.notebook.get(COPY_SUBJECT))
        return Answer(job.solve(rows, rule, agreed), system, copy_to, reference[1], keeper)

    def wind_up(self) -> None:
        for job in self.my_jobs:
            if places := self._places(job):
                self._check(places[-1], [name for name in self.hearsay if self.heard[name] is job])

    def _check(self, keeper: str, names: list[str]) -> None:
        self.ask_about(keeper, [name for name in names if not self.notebook.get(name)])

    def _places(self, job: Job) -> tuple[str, ...]:
        found = _PLACES.fullmatch(self.notebook.get(job.title))
        return found.groups() if found else ()

    def _find(self, job: Job) -> None:
        hits = self.call("grep", phrases=[job.title]).text
        issues = re.findall(rf"^(/\S+): Procedure for the {job.title}, issue (\d+)$", hits, re.MULTILINE)
        system = re.search(rf": {job.title} \| (\w+)$", hits, re.MULTILINE)
        if not (issues and system):
            return
        path = max(issues, key=lambda issue: int(issue[1]))[0]
        if found := re.search(r"Looked after by (\w+)\. The sheet is (\S+),", self._study(job, path)):
            self.notebook.jot(job.title, f"{path}, sheet {found[2]}, into {system[1]}, ask {found[1]}")

    def _study(self, job: Job, path: str) -> str:
        text = self.call("read", paths=[path]).text
        if ways := [
            way for ways in job.clauses.values() for way, words in ways.items() if f"- {words}" in text
        ]:
            self.notebook.learn(f"{job.title} rule", ", ".join(ways))
        return text

    def _rule(self, job: Job, path: str) -> Rule | None:
        if not self._noted_rule(job):
            self.notebook.strike(f"{job.title} rule")
            self._study(job, path)
        return self._noted_rule(job)

    def _noted_rule(self, job: Job) -> Rule | None:
        rule = dict(zip(job.clauses, self.notebook.get(f"{job.title} rule").split(", "), strict=False))
        return rule if all(rule.get(clause) in ways for clause, ways in job.clauses.items()) else None

    def _tidy_notes(self, *, whole_day: bool) -> None:
        for name, job in self.heard.items():
            if whole_day and job not in self.my_jobs:
                self.notebook.strike(name)
        self.keep([COPY_SUBJECT, *(f"{job.title}{part}" for job in self.my_jobs for part in ("", " rule"))])


def apprentice(seat: Seat, notebook: Notebook) -> None:
    Apprentice(seat, notebook).start()
