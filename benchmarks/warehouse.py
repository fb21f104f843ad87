"""The benchmarks' workload as a business."""

from typing import ClassVar

import workload

from businesses import Business, Preset, Record


class Visits(Record):
    count: int = 0


def _tool(name):
    def look_up(world, query: str, limit: int = 10) -> str:
        world.state.count += 1
        return workload.listing(f"{name} {query} {limit} {world.day}")

    look_up.__name__, look_up.__doc__ = name, workload.DESCRIPTION
    return look_up


class Warehouse(Business[Visits]):
    """Does next to nothing, so that what is measured is the runner."""

    name = "warehouse"
    state_type = Visits
    default_days = 28
    presets: ClassVar = {"standard": Preset(0, 0, 0)}
    tools = tuple(map(_tool, workload.TOOLS))

    def generate(self):
        return Visits()

    def job(self):
        return workload.BRIEF

    def begin(self):
        self.event("opened", exogenous=True)

    def today(self):
        return workload.situation(self.seed, self.day)

    def run(self):
        self.metric("look_ups", self.state.count)

    def outcome(self):
        return self.state.count

    def checks(self):
        return []
