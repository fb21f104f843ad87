"""A scratchpad that is told to keep raw evidence."""

from memory.scratchpad import Scratchpad


class Evidence(Scratchpad):
    """A scratchpad that is told to log results and test rival explanations: the best instructions so far."""

    instructions = (
        f"{Scratchpad.instructions}\n\n"
        "Keep evidence, not only conclusions. You cannot know today which details will turn out to matter, "
        "so log recent results row by row in a compact code, with every attribute and what you chose, and "
        "drop the oldest when you run out of room. Each day, test rival explanations against the whole log, "
        "one attribute at a time and in pairs. Date each belief, and now and then test again one that you "
        "have been acting on."
    )
