"""Deals each wake's cases, settles them against the hidden causes, and records what each choice was worth."""

from collections.abc import Iterator, Mapping, Sequence

from businesses.books import Books
from businesses.chance import Chance
from businesses.lessons.inferred import learner
from businesses.lessons.inferred.cases import Cases, Casework, Sheet
from businesses.lessons.inferred.decision import Belief, Claim, Decision
from businesses.lessons.inferred.state import Caseload, Cause, Hidden
from businesses.players import Refusal, Seat
from businesses.record import Choice, Log

EXPENSES, OWED = "expenses:casework:", "liabilities:casework"
"""The only accounts that the casework touches, so that its money can be told from the rest."""


class Inferred:
    """A trial's inferred lessons. The contract drives it, and nothing else in a world may depend on it."""

    def __init__(self, casework: Casework, state: Caseload, chance: Chance, books: Books, log: Log) -> None:
        self.casework, self._state = casework, state
        self._chance, self._books, self._log = chance, books, log
        self._dealt: dict[str, Sheet] = {}
        self.assessing = True

    # The course of a trial.

    def start(self) -> None:
        """Draw the causes, and what earlier choices have left still to show."""
        for cases, decision in self._decisions():
            rng = self._chance.rng("causes", decision.name)
            claims = decision.first_causes(rng, cases.letters)
            # The first causes began before the trial did, so their ends are spread over a whole life.
            ends = [
                2 + (n * decision.life + rng.randrange(decision.life)) // len(claims)
                for n in range(len(claims))
            ]
            hidden = self._state.hidden[decision.name] = Hidden([])
            for claim, end in zip(claims, rng.sample(ends, len(ends)), strict=True):
                hidden.live.append(self._begin(cases, decision, claim, end, len(hidden.live)))
            hidden.due = [
                self._mishaps(decision, decision.routine(rng, 1)[0], claims[0], -1 - wake)
                for wake in range(decision.draw_delay(rng))
            ]
        self.clear_evidence()

    def deal(self) -> None:
        """Open a wake: causes end and begin, the cases arrive, and what can now be seen is revealed."""
        self._state.wake += 1
        for cases in self.casework.lists:
            dealt = self._dealt[cases.name] = self._routine(cases)
            self._state.today[cases.name] = [(case, list(options)) for case, options in dealt]
            for place, decision in enumerate(cases.decisions):
                self._change_causes(cases, decision)
                if self.assessing:
                    self._reveal(cases, decision, self._believed(cases)[place])

    def settle(self) -> None:
        """Let the open cases turn out, and charge for them."""
        for cases in self.casework.lists:
            if sheet := self._state.today.pop(cases.name, None):
                line, caused, showing = self._turn_out(cases, sheet)
                if self.assessing:
                    self._record(cases, sheet, caused)
                for place, decision in enumerate(cases.decisions):
                    self._post(
                        decision, sum(decision.price(options[place]) for _, options in sheet), decision.name
                    )
                    self._post(decision, showing[place] * decision.loss, decision.mishap)
                log = self._state.shown[cases.name]
                log.append(line)
                del log[: -self.casework.window]

    def finish(self) -> None:
        """Charge for what has been caused and would have shown after the end."""
        for _, decision in self._decisions():
            due = self._state.hidden[decision.name].due
            self._post(decision, sum(due) * decision.loss, f"{decision.mishap}, still to show")
            due.clear()

    # What the agent sees and does.

    def screen(self) -> str:
        state, parts = self._state, []
        for cases in self.casework.lists:
            if results := state.shown[cases.name][-1]:
                parts.append(cases.show_results(state.wake - 1, results))
            parts.append(cases.show_today(state.wake, state.today.get(cases.name, [])))
        return "\n\n".join(parts)

    def ids(self, decision: str) -> list[str]:
        return self._find(decision)[0].ids

    def choose(self, name: str, choices: Mapping[str, str]) -> str:
        """Set options by id in the decision of that name, or refuse and set none."""
        cases, place = self._find(name)
        labels, sheet = cases.decisions[place].labels, self._state.today[cases.name]
        options, chosen = [label.casefold() for label in labels], {}
        for case, label in choices.items():
            if (case_id := case.strip().upper()) not in cases.ids:
                raise Refusal(f"There is no {case[:40]!r}. The ids are {cases.ids[0]} to {cases.ids[-1]}.")
            if (wanted := label.strip().casefold()) not in options:
                raise Refusal(f"There is no {name} {label[:40]!r}. The choices are {', '.join(labels)}.")
            chosen[cases.ids.index(case_id)] = options.index(wanted)
        for row, option in chosen.items():
            sheet[row][1][place] = option
        standing = [options[place] for _, options in sheet]
        counts = (f"{label} {standing.count(n)}" for n, label in enumerate(labels) if n in standing)
        return f"Today's {name}: {', '.join(counts)}."

    # What the runner uses.

    def play_expert(self, seat: Seat) -> None:
        """Decide the open cases from all the evidence in the window, and from nothing else."""
        for cases in self.casework.lists:
            learner.act(seat, cases, self._state.today[cases.name], self._believed(cases))

    def truths(self, *, revealed_only: bool = False) -> list[str]:
        """The live causes, as lines of notes."""
        return [
            ": ".join(cases.state(decision, cause.claim))
            for cases, decision in self._decisions()
            for cause in self._state.hidden[decision.name].live
            if cause.revealed or not revealed_only
        ]

    def evidence(self) -> list[str]:
        """The log that the apprentice would wake with, had it been shown what this agent was."""
        return [
            f"{subject}: {line}"
            for cases in self.casework.lists
            for subject, line in learner.log_lines(
                cases, self._state.wake - 2, self._state.shown[cases.name][:-1]
            ).items()
        ]

    def clear_evidence(self) -> None:
        """Leave no results to show or to infer from, as on day 1."""
        self._state.shown = {cases.name: [""] for cases in self.casework.lists}

    def swap_causes(self) -> None:
        """For `daybook check`: put other causes in place of the live ones, and leave the evidence alone."""
        for cases, decision in self._decisions():
            for cause in self._state.hidden[decision.name].live:
                cause.claim = self._successor(cases, decision, cause, "swapped")

    # The causes.

    def _begin(self, cases: Cases, decision: Decision, claim: Claim, ends: int, place: int) -> Cause:
        cause = Cause(f"{decision.name}-{max(1, self._state.wake)}-{place + 1}", claim, ends)
        self._event("cause_began", cases, decision, cause)
        return cause

    def _change_causes(self, cases: Cases, decision: Decision) -> None:
        hidden, wake, life = self._state.hidden[decision.name], self._state.wake, decision.life
        for place, cause in enumerate(hidden.live):
            if cause.ends == wake:
                self._event("cause_ended", cases, decision, cause)
                if cause.revealed:
                    self._step(cases, decision, cause, "reversed")
                hidden.ended = [cause, *hidden.ended][: 2 * len(hidden.live)]
                ends = wake + life + self._chance.rng("life", cause.id).randint(-(life // 3), life // 3)
                hidden.live[place] = self._begin(
                    cases, decision, self._successor(cases, decision, cause, "next"), ends, place
                )

    def _reveal(self, cases: Cases, decision: Decision, belief: Belief) -> None:
        for cause in self._state.hidden[decision.name].live:
            if not cause.revealed and cause.claim in belief.claims:
                cause.revealed = True
                self._step(cases, decision, cause, "revealed")

    def _successor(self, cases: Cases, decision: Decision, cause: Cause, stream: str) -> Claim:
        live = [each.claim for each in self._state.hidden[decision.name].live]
        return decision.next_cause(
            self._chance.rng("causes", stream, cause.id), cases.letters, cause.claim, live
        )

    def _event(self, kind: str, cases: Cases, decision: Decision, cause: Cause) -> None:
        truth = ": ".join(cases.state(decision, cause.claim))
        self._log.events.append(
            (self._log.day, kind, True, {"lesson": cause.id, "kind": decision.kind, "truth": truth})
        )

    def _step(self, cases: Cases, decision: Decision, cause: Cause, step: str) -> None:
        truth = ": ".join(cases.state(decision, cause.claim))
        self._log.steps.append((self._log.day, cause.id, decision.kind, truth, (), step, ""))

    # The cases.

    def _routine(self, cases: Cases) -> Sheet:
        """Today's cases as they arrive."""
        rng = self._chance.rng("cases", cases.name, self._state.wake)
        dealt = ["".join(map(rng.choice, cases.letters)) for _ in range(cases.count)]
        options = [decision.routine(rng, cases.count) for decision in cases.decisions]
        return [(case, row) for case, *row in zip(dealt, *options, strict=True)]

    def _mishaps(self, decision: Decision, option: int, claim: Claim | None, case: int) -> int:
        """A case has the same luck whatever is chosen, so a better choice never turns out worse."""
        risk, count = decision.risk(option, claim) * 2**53 // 100, 0
        for n in range(decision.exposed if risk else 0):
            count += self._chance.uniform("mishap", decision.name, self._state.wake, case, n) * 2**53 < risk
        return count

    def _turn_out(self, cases: Cases, sheet: Sheet) -> tuple[str, list[list[int]], list[int]]:
        """The line of results. Then by decision: the mishaps that each case caused, and all that show."""
        caused, showing, results = [], [], []
        for place, decision in enumerate(cases.decisions):
            hidden, counts = self._state.hidden[decision.name], []
            for row, (case, options) in enumerate(sheet):
                cause = _covering(hidden.live, case)
                counts.append(self._mishaps(decision, options[place], cause.claim if cause else None, row))
            queue = hidden.due + counts
            shown, hidden.due = queue[: len(sheet)], queue[len(sheet) :]
            caused.append(counts)
            showing.append(sum(shown))
            results.append(
                [(options[place], count) for (_, options), count in zip(sheet, shown, strict=True)]
            )
        words = (cases.word(case, row) for (case, _), *row in zip(sheet, *results, strict=True))
        return " ".join(words), caused, showing

    def _record(self, cases: Cases, sheet: Sheet, caused: list[list[int]]) -> None:
        routine = self._dealt.get(cases.name) or self._routine(cases)
        for place, (decision, belief) in enumerate(zip(cases.decisions, self._believed(cases), strict=True)):
            hidden, labels = self._state.hidden[decision.name], decision.labels
            blind, worth = decision.blind_options(cases.letters), {}
            for claim in (None, *(cause.claim for cause in hidden.live)):
                values = [decision.value(n, claim) for n in range(len(labels))]
                worth[claim] = values, max(values), sum(values[option] for option in blind) // len(blind)
            for row, (case, options) in enumerate(sheet):
                made, advised = options[place], belief.choose(case, routine[row][1][place])
                cause, stale = _covering(hidden.live, case), None
                values, best, fixed = worth[cause.claim if cause else None]
                if values[made] < best:
                    stale = _covering([old for old in hidden.ended if old.claim.option == made], case)
                self._log.choices.append(
                    Choice(
                        day=self._log.day,
                        decision=decision.name,
                        kind=decision.kind,
                        case=cases.ids[row],
                        option=labels[made],
                        expert_option=labels[advised],
                        made=values[made],
                        fixed=fixed,
                        best=best,
                        expert=values[advised],
                        actual=-decision.price(made) - caused[place][row] * decision.loss,
                        wasted=0 if cause else decision.price(made),
                        lesson=cause.id if cause else None,
                        stale_lesson=stale.id if stale else None,
                        values=dict(zip(labels, values, strict=True)),
                    )
                )

    def _believed(self, cases: Cases) -> Sequence[Belief]:
        return learner.infer(cases, self._state.shown[cases.name])

    def _post(self, decision: Decision, pence: int, memo: str) -> None:
        self._books.post(EXPENSES + decision.name, OWED, pence, memo)

    def _decisions(self) -> Iterator[tuple[Cases, Decision]]:
        return ((cases, decision) for cases in self.casework.lists for decision in cases.decisions)

    def _find(self, name: str) -> tuple[Cases, int]:
        return next(
            (cases, cases.decisions.index(each)) for cases, each in self._decisions() if each.name == name
        )


def _covering(causes: Sequence[Cause], case: str) -> Cause | None:
    for cause in causes:
        if cause.claim.covers(case):
            return cause
    return None
