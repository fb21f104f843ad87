"""An agent to start your own from. It reads what it can for free, and leaves the business to its routine."""

from trials import Agent, Desk


class Lookout(Agent):
    """Built anew for every wake, so all that it remembers is in `desk.notes`."""

    def __init__(self, most_calls: int = 3) -> None:
        """Options come from the agent's table in the study file."""
        self.most_calls = most_calls

    def wake(self, desk: Desk) -> None:
        # Give `desk.prompt`, or `desk.brief`, `desk.tools`, `desk.notes` and `desk.situation`, to your model.
        names = [tool.name for tool in desk.tools]
        readers = [name for name in names if name.startswith(("read_", "search_", "list_"))]
        for name in readers[: self.most_calls]:
            desk.call(name)
        if "rewrite_notes" in names:
            desk.call("rewrite_notes", text=f"I last woke on day {desk.day}.")
        desk.call("end_wake")
