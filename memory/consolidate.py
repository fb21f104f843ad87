"""Lessons that a model rewrites after every wake: the forced consolidation of arXiv 2605.12978."""

from collections.abc import Callable

from pydantic import Field

from memory.contract import Options, first
from memory.observer import Observer

_TASK = (
    "You keep the memory of an agent that forgets everything between wakes. You are given its lessons so "
    "far, and the record of its latest wake, which will then be thrown away. Rewrite the lessons in the "
    "light of that record: add what will be of lasting use, merge what overlaps, and correct or drop what "
    "has proved wrong. Reply with the whole new list and nothing else, one lesson to a line, the most "
    "useful first, in at most {cap:,} characters.\n\n{guidance}\n\nThe agent's job:\n{brief}"
)


class ConsolidateOptions(Options):
    guidance: str = Field(default="", max_length=50_000, description="Instructions for the memory's model.")


class Consolidate(Observer):
    """A separate model call rewrites each wake into lasting lessons. The agent writes nothing."""

    options_type = ConsolidateOptions
    options: ConsolidateOptions
    uses = ("model",)
    main_file = "lessons.md"
    instructions = (
        "You will remember nothing of this wake at the next one. After each wake, the record of all that "
        "you saw, said and did is distilled for you into lessons, which are shown at each waking."
    )

    def close(self, transcript: Callable[[], str]) -> None:
        room = min(self.options.cap, self.options.store_cap)
        lessons = self.services.ask(
            f"# Lessons so far\n\n{self.text or '(none)'}\n\n"
            f"# The wake of day {self.waking.day}\n\n{self.episode(transcript)}",
            instructions=_TASK.format(cap=room, guidance=self.options.guidance, brief=self.waking.brief),
            purpose="consolidate",
        ).strip()
        if lessons:
            self.replace(first(lessons.split("\n"), room) or lessons[:room])
