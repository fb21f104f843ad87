"""The expert, who reads the ward's state."""

from businesses import Seat, find_out
from businesses.ward.generate import hospital
from businesses.ward.policy import carry_out, plan
from businesses.ward.state import World
from businesses.ward.worksheet import true_practice


def expert(world: World, seat: Seat) -> None:
    state, knowers = world.state, hospital(world.seed).knowers
    find_out(world, seat, state.facts.values(), lambda fact: knowers[fact.topic])
    carry_out(seat, plan(true_practice(world), state.patients, state.sheet), state.sheet)
