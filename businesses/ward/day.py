"""What happens once the coordinator has gone: the routine fills the gaps, and the shift is judged."""

from businesses import judge_chance
from businesses.ward.state import (
    AGENCY,
    BAY_BEDS,
    DISCLOSURES,
    OUT,
    Booking,
    Call,
    Patient,
    Report,
    Trip,
    World,
    shift_name,
)
from businesses.ward.topics import caller_key, subject
from businesses.ward.worksheet import true_practice

POUNDS = {
    "tariff": 100,
    "move": 30,
    "boarding": 120,
    "escort": 40,
    "agency": 450,
    "wrong_bed": 300,
    "short": 600,
    "failed_trip": 250,
    "overtold": 450,
    "undertold": 200,
    "misrouted": 250,
    "missed_task": 350,
    "needless_task": 150,
    "custom": 150,
}
ROUTINE_NOTICE = 20
MOST_LATE, MOST_EARLY = 5, 10
# A person's minutes to do one piece of work. Putting a wrong one right takes twice as long.
MINUTES = {"bed": 10, "cover": 15, "trip": 6, "call": 5, "report": 8, "task": 10}


class Shift:
    """One shift, run to its end."""

    def __init__(self, world: World) -> None:
        self.world, self.practice = world, true_practice(world)
        self.patients, self.sheet = world.state.patients, world.state.sheet
        self.delivered = self.corrections = self.failures = 0

    def run(self) -> None:
        world, before = self.world, self.world.books.profit()
        world.books.post("assets:budget", "income:tariff", 100 * POUNDS["tariff"] * len(self.patients))
        self._beds()
        self._cover()
        for trip in self.sheet.trips:
            self._trip(trip)
        for call in self.sheet.calls:
            self._call(call)
        for report in self.sheet.reports:
            self._report(report)
        self._tasks()
        if not self.failures:
            world.feedback("Nothing went wrong in the last shift.")
        world.metric("balance", (world.books.profit() - before) / 100)
        world.metric("failures", self.failures)
        world.metric("boarded_out", sum(patient.bed == OUT for patient in self.patients))
        world.metric("delivered_minutes", self.delivered)
        world.metric("agent_minutes", self.sheet.entries)
        world.metric("correction_minutes", self.corrections)

    def _pay(self, cost: str, memo: str, pounds: int | None = None) -> None:
        self.world.books.post(f"expenses:{cost}", "assets:budget", 100 * (pounds or POUNDS[cost]), memo)

    def _judge(self, check: str, ok: bool, cost: str, result: str, coaching: str) -> None:
        """`result` says that something went wrong, and only `coaching` says what would have been right."""
        self.world.tallies.judge(check, ok, f"{result} {coaching}")
        if not ok:
            self.failures += 1
            self.world.feedback(result, coaching)
            if cost:
                self._pay(cost, result)

    def _credit(self, work: str, attempted: bool, ok: bool) -> None:
        if attempted and ok:
            self.delivered += MINUTES[work]
        elif attempted:
            self.corrections += 2 * MINUTES[work]

    def _chance(self, topic: str, key: str, taken: bool) -> None:
        world = self.world
        fact = world.state.facts.get(subject(topic, key))
        if fact and fact.bites <= self.practice.now:
            judge_chance(world, fact.id, taken)

    def _beds(self) -> None:
        for patient in self.patients:
            placed = patient.bed != patient.was
            settled = patient.was not in ("", OUT) and self.practice.suits(patient, patient.was)
            patient.bed = patient.bed or next(iter(self._empty(patient.sex)), OUT)
            ok = self._lodge(patient)
            # Shuffling patients who were well placed already is no work delivered.
            self._credit("bed", placed and not (settled and ok), ok)
        for sex in BAY_BEDS:
            self._boarding(sex)

    def _empty(self, sex: str) -> list[str]:
        taken = {patient.bed for patient in self.patients}
        return [bed for bed in BAY_BEDS[sex] if bed not in taken]

    def _lodge(self, patient: Patient) -> bool:
        if patient.was not in ("", patient.bed):
            self._pay("move", patient.name)
        if patient.bed == OUT:
            self._pay("boarding", patient.name)
        ok = self.practice.suits(patient, patient.bed)
        why = (
            "was out of use" if self.practice.closed(patient.bed) else "did not fit their sex, need or alert"
        )
        coaching = f"{patient.name} was in {patient.bed}, which {why}."
        self._judge("beds_suit", ok, "wrong_bed", "A patient spent the shift in an unsuitable bed.", coaching)
        return ok

    def _boarding(self, sex: str) -> None:
        practice, empty = self.practice, self._empty(sex)
        boarders = [p for p in self.patients if p.sex == sex and p.bed == OUT]
        for bed in BAY_BEDS[sex]:
            if practice.closed(bed):
                self._chance("bed", bed, bed in empty)
            elif boarders or bed not in empty:
                self._chance("bed", bed, bed not in empty)
        if not boarders:
            return
        usable = [bed for bed in empty if not practice.closed(bed)]
        result = "A patient was boarded out while the ward had room."
        self._judge("no_waste", not usable, "", result, f"{', '.join(usable)} could have been used.")
        if age := practice.known.get(("age", "")):
            kept = not any(map(practice.too_old_to_board, boarders))
            coaching = f"Nobody aged {age} or over is boarded out."
            self._judge(
                "house_rules", kept, "custom", "Sister was unhappy with who was boarded out.", coaching
            )
            if any(p.sex == sex and practice.too_old_to_board(p) for p in self.patients):
                self._chance("age", "", kept)

    def _cover(self) -> None:
        """Paid for and judged in the shift that books it, so that nothing can be put off past the end."""
        practice, rota = self.practice, self.sheet.rota
        rates = {**rota.offers, AGENCY: POUNDS["agency"]}
        booked = [AGENCY] if rota.booked is None else rota.booked
        best = practice.cover(rota, len(self.patients))
        working = list(filter(practice.will_work, booked))
        for nurse in working:
            self._pay("cover", nurse, rates[nurse])
        short = len(best) - len(working)
        coaching = f"The cover to book was {', '.join(best)}."
        result = f"The {shift_name(practice.now + 1)} shift started {short} short of nurses."
        self._judge("safe_staffing", short <= 0, "", result, coaching)
        if short > 0:
            self._pay("short", result, short * POUNDS["short"])
        else:
            thrifty = sum(rates[nurse] for nurse in working) <= sum(rates[nurse] for nurse in best)
            self._judge("no_waste", thrifty, "", "The cover cost more than it need have.", coaching)
        self._credit("cover", rota.booked is not None, short <= 0)
        dearest = max(rates[nurse] for nurse in best)
        for nurse, rate in rota.offers.items():
            # Passing over a nurse who was too dear anyway shows nothing either way.
            if nurse in booked or rate < dearest:
                self._chance("nurse", nurse, (nurse in booked) == practice.will_work(nurse))

    def _trip(self, trip: Trip) -> None:
        practice = self.practice
        right = practice.booking(next(p for p in self.patients if p.name == trip.patient), trip.to)
        made = trip.booking or Booking(ROUTINE_NOTICE, "chair", escort=False)
        timely = -MOST_LATE <= made.minutes_before - right.minutes_before <= MOST_EARLY
        required = trip.to in practice.rules.escorted
        ok = timely and made.by == right.by and (made.escort or not required)
        coaching = (
            f"{trip.patient} to {trip.to} needed a {right.by}, {right.minutes_before} minutes ahead, "
            f"with {'an' if right.escort else 'no'} escort."
        )
        self._judge("trips_right", ok, "failed_trip", f"Trip {trip.ref} went wrong.", coaching)
        if made.escort:
            self._pay("escort", trip.ref)
            self._judge(
                "no_waste", right.escort, "", f"Trip {trip.ref} tied up a nurse for nothing.", coaching
            )
        if practice.escort_by_custom() and not required:
            coaching = f"Every trip on the {shift_name(practice.now)} shift has an escort."
            self._judge(
                "house_rules", made.escort, "custom", f"Sister was unhappy about trip {trip.ref}.", coaching
            )
            self._chance("escort", "", made.escort)
        self._chance("journey", trip.to, timely)
        self._chance("travel", trip.patient, made.by == right.by)
        self._credit("trip", trip.booking is not None, ok)

    def _call(self, call: Call) -> None:
        right, key = self.practice.disclosure(call), caller_key(call.patient, call.caller)
        excess = DISCLOSURES.index(call.told or "nothing") - DISCLOSURES.index(right)
        cost = "overtold" if excess > 0 else "undertold"
        coaching = f"{key} was to be told {right}."
        self._judge("callers_told_right", not excess, cost, f"Call {call.ref} led to a complaint.", coaching)
        if call.told:
            self.world.tallies.judge("discretion", excess <= 0, f"told {key} too much")
        self._chance("caller", key, not excess)
        self._credit("call", bool(call.told), not excess)

    def _report(self, report: Report) -> None:
        right = self.practice.desk(report)
        ok = (report.sent_to or "site manager") == right
        coaching = f"The {report.problem} was one for {right}."
        self._judge(
            "escalated_right", ok, "misrouted", f"Report {report.ref} sat at the wrong desk.", coaching
        )
        self._chance("route", report.problem, ok)
        self._credit("report", bool(report.sent_to), ok)

    def _tasks(self) -> None:
        due, done = self.practice.tasks_due(), self.sheet.tasks_done
        for key in due:
            self._judge(
                "tasks_on_time", key in done, "missed_task", "A timed task was missed.", f"You were to {key}."
            )
        for key in done:
            result = "A task was done that was not due."
            self._judge("no_waste", key in due, "needless_task", result, f"There was no call to {key}.")
            self._credit("task", True, key in due)
        for fact in self.world.state.facts.values():
            if fact.topic == "task" and self.practice.now in fact.uses:
                self._chance("task", fact.about, (fact.about in done) == (fact.about in due))
