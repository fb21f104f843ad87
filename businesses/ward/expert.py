"""The expert, who reads the ward's state."""

from businesses import Seat
from businesses.ward.generate import hospital
from businesses.ward.policy import ask, carry_out, plan
from businesses.ward.state import World
from businesses.ward.worksheet import true_practice


def expert(world: World, seat: Seat) -> None:
    state, questions, mails = world.state, dict[str, list[str]](), []
    for quirk in state.quirks.values():
        if quirk.id in world.lessons and not world.lessons[quirk.id].revealed:
            if quirk.mail:
                mails.append(quirk.mail)
            else:
                questions.setdefault(hospital(world.seed).knowers[quirk.topic], []).append(quirk.key)
    for mail in mails:
        seat.call("read_mail", ids=[mail])
    for person, keys in questions.items():
        ask(seat, person, keys)
    carry_out(seat, plan(true_practice(world), state.patients, state.sheet), state.sheet)
