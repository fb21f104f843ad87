"""A trial to step in memory, for training and search. It goes through the same wake as a recorded one."""

import copy
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from typing import Any, NamedTuple, Self

from businesses import Reply
from memory.services import Request, Vectors
from trials.adapters.arm import Arm, Result, host_for
from trials.agents.live import tool_infos
from trials.errors import BadInput
from trials.models.text_calls import find_calls
from trials.play.agent import ToolInfo
from trials.play.host import Place, Serve, serving
from trials.play.tools import to_json, valid_text
from trials.play.trial import Trial, business_of
from trials.play.wake import Wake
from trials.replay.regret import Position, graded

NO_CALL = 'No call was found. Write one as {"name": "end_wake", "arguments": {}}.'


class Step(NamedTuple):
    """`text` is what the agent reads next, and `ok` is False if its call was refused.

    With `fresh`, a wake has begun: wipe the agent's context, since `text` is the whole of its new prompt.
    """

    text: str
    ok: bool = True
    fresh: bool = False
    done: bool = False
    reward: float = 0.0


class Environment:
    """With `rewards`, the step that ends a wake is given minus that wake's regret, in the business's unit.

    `ask(instructions, prompt)` and `embed(texts)` serve a strategy that uses a model or embeddings.
    """

    def __init__(
        self,
        business: Any = "fleet",
        *,
        memory: Any = "scratchpad",
        rewards: bool = False,
        ask: Callable[[str, str], str] | None = None,
        embed: Callable[[Sequence[str]], Vectors] | None = None,
        **settings: Any,
    ) -> None:
        self._arm, self.rewards = Arm(businesses=business, memory=memory, settings=settings), rewards
        spec = self._arm.spec
        if "model" in self._arm.uses and not ask:
            raise BadInput(
                f"{spec.memory.label} uses a model. Give ask=, a function of instructions and prompt."
            )
        if rewards and not business_of(spec).expert:
            raise BadInput(f"{spec.business_name} has no expert, so its wakes cannot be given rewards.")
        self._serve = serving(ask or (lambda *_: ""), embed or self._arm.embedder())
        self._now: _OpenWake | None = None
        self._position: Position | None = None
        self._head = ""

    def reset(self, seed: int = 0) -> Step:
        """Begin a trial. The same seed gives the same world as it does in a study."""
        self._now, self._position = _OpenWake(self._arm.trial(seed), self._serve), None
        wake = self._now.wake
        self._head = wake.prompt.removesuffix(wake.opening)  # The same at every wake.
        return Step(self._head + wake.opening, fresh=True)

    def step(self, tool: str, arguments: Mapping[str, Any] | str = "{}") -> Step:
        """Make one call. Its arguments are a mapping, or JSON text as a model wrote it."""
        text = arguments if isinstance(arguments, str) else to_json(dict(arguments))
        return self._after(self._going().send(tool, text))

    def step_text(self, reply: str) -> Step:
        """Make the calls that a model's reply holds, in any usual notation, until one ends the wake."""
        wake, replies = self._going(), list[Reply]()
        calls = find_calls(reply.rpartition("</think>")[2], [tool.name for tool in wake.tools], prompted=True)
        for tool, arguments, _ in calls:
            replies.append(wake.send(tool, arguments))
            if wake.ended_by:
                break
        # A reply with no call counts towards the wake's limit, so that even a silent policy's trial ends.
        texts, oks = zip(
            *replies or [wake.send("(unreadable)", valid_text(reply), refuse=NO_CALL)], strict=True
        )
        return self._after(Reply("\n\n".join(texts), all(oks)))

    def result(self) -> Result:
        """The first on each seed also plays idle and the expert, for the ends of the score's scale."""
        if not self.done:
            raise BadInput("the trial is not over, so it has no result yet.")
        return self._arm.result(self._begun().trial)

    def copy(self) -> Self:
        """An environment at this very point, even within a wake, that goes on independently."""
        twin, now = copy.copy(self), self._begun()
        if not self.done:
            trial = self._arm.trial(now.trial.spec.seed, now.trial.played, now.start)
            twin._now = _OpenWake(trial, self._serve, now.answers.copy())
            for action in now.wake.actions:
                twin._now.wake.repeat(action)
        return twin

    def __deepcopy__(self, memo: object) -> Self:
        return self.copy()

    @property
    def done(self) -> bool:
        return self._begun().trial.world.finished

    @property
    def day(self) -> int:
        return self._begun().wake.day

    @property
    def brief(self) -> str:
        """For a chat model, the system prompt. `tools` and `opening` are the rest of a wake's prompt."""
        return self._begun().wake.brief

    @property
    def tools(self) -> list[ToolInfo]:
        return tool_infos(self._begun().wake)

    @property
    def opening(self) -> str:
        """The notes, then today."""
        return self._begun().wake.opening

    def _begun(self) -> "_OpenWake":
        if not self._now:
            raise BadInput("call reset() to begin a trial.")
        return self._now

    def _going(self) -> Wake:
        if self.done:
            raise BadInput("the trial is over. Call reset() to begin another.")
        return self._begun().wake

    def _after(self, reply: Reply) -> Step:
        now = self._begun()
        if not now.wake.ended_by:
            return Step(*reply)
        now.wake.close()
        moves, _ = now.trial.leave_wake(now.wake)
        reward = 0.0
        if self.rewards:
            self._position, [row] = graded(now.trial.spec, self._position, [moves])
            reward -= float(row["regret"])
        if self.done:
            return Step(*reply, done=True, reward=reward)
        self._now = _OpenWake(now.trial, self._serve)
        return Step(self._head + self._now.wake.opening, reply.ok, fresh=True, reward=reward)


class _OpenWake:
    """A wake, with what a copy needs to reach the same point: its start, and what its strategy was told."""

    def __init__(
        self,
        trial: Trial,
        serve: Serve,
        answers: dict[tuple[Request, Place], Future[Any]] | None = None,
    ) -> None:
        self.trial, self.start = trial, trial.snapshot()
        self.answers = answered = answers or {}

        def serve_once(request: Request, place: Place) -> Future[Any]:
            if (request, place) not in answered:
                answered[request, place] = serve(request, place)
            return answered[request, place]

        self.wake = trial.open_wake(host_for(trial, serve_once))
