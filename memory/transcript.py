"""No notes: the raw history."""

import re
from collections.abc import Callable, Mapping

from pydantic import Field

from memory.contract import Call, Options, newest
from memory.observer import Observer, remarks_in

_WAKE = re.compile(r"\n\n(?===== Your wake on day \d+ ====\n)")


class TranscriptOptions(Options):
    cap: int = Field(default=100_000, ge=100, le=2_000_000, description="Characters of history shown.")


class Transcript(Observer):
    """Raw history, under its own much larger cap. The costly control."""

    options_type = TranscriptOptions
    main_file = "transcript.md"
    instructions = (
        "You keep no notes. At each waking you are shown the record of your latest wakes, as much of it as "
        "fits in {cap} characters."
    )

    def close(self, transcript: Callable[[], str]) -> None:
        latest = f"==== Your wake on day {self.waking.day} ====\n{self.seen(transcript)}"
        wakes = [*filter(None, _WAKE.split(self.text)), latest]
        self.files = {self.main_file: newest(wakes, self.options.cap, "\n\n") or latest[-self.options.cap :]}

    def adopt(self, files: Mapping[str, str]) -> None:
        self.files = {self.main_file: "\n".join(files.values())}
        self.require_fit(self.text)

    def recall(self, call: Call) -> str:
        return "\n".join(remarks_in(self.text))
