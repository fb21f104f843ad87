"""The built-in players. Each is a pure function of the wake, so its work can be done anywhere, and again."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from businesses import Business, Chance, Notebook, Reply
from businesses.lessons.inferred import learner
from trials.play.guess import Guesser
from trials.play.wake import NO_NOTES, Wake

WITHDRAWN = "(no longer holds)"
_LINE = re.compile(r"^(?:\[[^]\n]*\] )?- ([^:\n]+): (.*)$", re.MULTILINE)


class Character(BaseModel):
    """Known flaws for a scripted player, with which to test what the reports can detect."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    slip: float = Field(default=0, ge=0, le=1, description="Chance that it leaves out any one call.")
    lapse: float = Field(
        default=0, ge=0, le=1, description="Chance that it fails to write down any one new line."
    )
    stubborn: bool = Field(default=False, description="It never gives up or revises what it was told.")
    keeps: learner.Keeps = Field(
        default="evidence",
        description="What it writes down of inferred lessons. It never tests a written conclusion again.",
    )
    evidence_wakes: int | None = Field(
        default=None, ge=0, description="It keeps the evidence of only so many wakes."
    )
    forget_from: int | None = Field(default=None, ge=1, description="From this day on it empties its notes.")
    wipe_on: tuple[int, ...] = Field(default=(), description="Days at whose end it empties its notes.")
    absent_on: tuple[int, ...] = Field(default=(), description="Days on which it reads but does nothing.")
    only_shift: int | None = Field(
        default=None, ge=1, description="Confines `wipe_on` and `absent_on` to this wake of the day."
    )
    noise: int = Field(
        default=0, description="Chooses which slips and lapses happen. The repeat is added to it."
    )
    fickle: bool = Field(
        default=False, description="Any change to its notes draws its slips afresh, as a model's would be."
    )

    def is_on(self, days: tuple[int, ...], world: Business[Any]) -> bool:
        return world.day in days and self.only_shift in (None, world.shift + 1)


class _Unreliable:
    """A seat at which calls that would change the business sometimes fail to be made."""

    def __init__(self, wake: Wake, character: Character) -> None:
        self._wake = wake
        self._slip = 1 if character.is_on(character.absent_on, wake.world) else character.slip
        self._luck, self._uses = _luck(wake, character), Counter[str]()
        self._occasion = (wake.day, wake.world.shift, wake.notes_shown if character.fickle else "")
        self.brief, self.situation = wake.brief, wake.situation

    def call(self, tool: str, /, **args: Any) -> Reply:
        # Drawn for each tool, so that one call more or fewer leaves the luck of the others as it was.
        self._uses[tool] += 1
        draw = self._luck.uniform("slip", *self._occasion, tool, self._uses[tool])
        if draw < self._slip and self._changes_business(tool, args):
            return Reply("Refused: it slipped your mind.", False)
        return self._wake.call(tool, **args)

    def _changes_business(self, tool: str, args: dict[str, Any]) -> bool:
        world = self._wake.world
        copy = type(world)(world.seed, world.settings, world.save())
        rehearsal = Wake(copy, NO_NOTES, unseen=True)
        if tool == "end_wake" or not rehearsal.call(tool, **args).ok:
            return False
        return (copy.state, copy.core.caseload) != (world.state, world.core.caseload)


def _luck(wake: Wake, character: Character) -> Chance:
    return Chance(wake.world.seed * 1_000_003 + character.noise)


def _seat(wake: Wake, character: Character) -> "Wake | _Unreliable":
    unreliable = character.slip or character.is_on(character.absent_on, wake.world)
    return _Unreliable(wake, character) if unreliable else wake


def idle(wake: Wake, character: Character) -> None:
    """Does nothing, so the business follows its routine."""


def random(wake: Wake, character: Character) -> None:
    """Makes a few calls with arguments drawn from what it has seen."""
    guesser = Guesser(_luck(wake, character).rng("random", wake.day, wake.world.core.shift), wake.situation)
    tools = [tool for tool in wake.tools if tool.name != "end_wake"]
    for tool in guesser.rng.choices(tools, k=8 if tools else 0):
        reply = wake.call(tool.name, **guesser.value(tool.schema))
        if reply.ok:
            guesser.read(reply.text)


def expert(wake: Wake, character: Character) -> None:
    """Knows each lesson from the day on which it became knowable, and infers from all that was shown."""
    play = type(wake.world).expert
    assert play, "the study was checked for an expert"
    seat = _seat(wake, character)
    if wake.world.inferred:
        wake.world.inferred.play_expert(seat)
    play(wake.world, seat)


def apprentice(wake: Wake, character: Character) -> None:
    """Plays the expert's policy on what a model would see, and keeps notes through the strategy."""
    play = type(wake.world).apprentice
    assert play, "the study was checked for an apprentice"
    written = _read(wake.notes.recall(wake.call))
    forgetful = wake.day >= (character.forget_from or wake.day + 1)
    wiping = forgetful or character.is_on(character.wipe_on, wake.world)
    seat, told, inferred = _seat(wake, character), {} if forgetful else written, {}
    casework = wake.world.inferred.casework if wake.world.inferred else None
    if casework:
        inferred = learner.play_from_notes(casework, seat, told, character.keeps, character.evidence_wakes)
        told = {subject: fact for subject, fact in told.items() if not learner.is_about(casework, subject)}
    notebook = Notebook(told, stubborn=character.stubborn)
    play(seat, notebook)

    luck, lines = _luck(wake, character), {}
    if not wiping:
        for subject, fact in (inferred | notebook.lines).items():
            if written.get(subject) == fact or luck.uniform("lapse", wake.day, subject) >= character.lapse:
                lines[subject] = fact
            elif subject in written:
                lines[subject] = written[subject]
    dropped = [subject for subject in written if subject not in lines]
    if casework and lines:
        # Evidence that has grown too old is never read again, so it need not be withdrawn.
        dropped = [subject for subject in dropped if not learner.is_log(casework, subject)]
    changes = dict.fromkeys(dropped, WITHDRAWN)
    changes |= {subject: fact for subject, fact in lines.items() if written.get(subject) != fact}
    wake.notes.keep(wake.call, _write(lines), _write(changes))


def good_notes(world: Business[Any]) -> str:
    """The notes that the apprentice would have this morning, had it been shown what this agent was.

    They hold the told lessons that have been revealed, and the log of evidence, but no inferred conclusion.
    """
    evidence = world.inferred.evidence() if world.inferred else []
    return "\n".join(f"- {line}" for line in (*evidence, *world.lessons.coaching()))


def true_notes(world: Business[Any]) -> str:
    """All that is true this morning, revealed or not, as notes."""
    causes = world.inferred.truths() if world.inferred else []
    return "\n".join(f"- {line}" for line in (*causes, *(lesson.truth for lesson in world.lessons)))


def _read(notes: str) -> dict[str, str]:
    """The lines of the form `- subject: fact`. A later line replaces an earlier one."""
    notebook = Notebook()
    for subject, fact in _LINE.findall(notes):
        notebook.jot(subject, fact)
    return {subject: fact for subject, fact in notebook.lines.items() if fact != WITHDRAWN}


def _write(lines: dict[str, str]) -> list[str]:
    return [f"- {subject}: {fact}" for subject, fact in lines.items()]


Player = Callable[[Wake, Character], None]
PLAYERS: dict[str, Player] = {player.__name__: player for player in (idle, random, apprentice, expert)}
STEADY = Character.model_construct()


def can_play(business: type[Business[Any]], player: str) -> bool:
    return player in ("idle", "random") or getattr(business, player) is not None


def take_wake(wake: Wake, player: Player, character: Character = STEADY) -> None:
    player(wake, character)
    if not wake.ended_by:
        wake.send("end_wake", "{}")
    wake.close()
