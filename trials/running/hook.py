"""The user's command, which is told of a pause, a failure and the finish."""

import asyncio
import logging
import os
import re
import shutil
import signal
from contextlib import suppress
from pathlib import Path

from trials.errors import BadInput
from trials.storage.store import Kept, Store

HOOK_SECONDS = 60
MOST_CALLS = 10
"""For each event in one run, so that a thousand failed trials do not send a thousand messages."""

_ANNOUNCED = Kept("announced", int)
"""How many trials the study had when the hook last heard of its finish."""

log = logging.getLogger("daybook")


class Hook:
    def __init__(self, command: str | None, folder: Path) -> None:
        script = re.match(r"\s*([\w.-]*/[\w./-]+)(?:\s|$)", command or "")
        if script and not shutil.which(script[1]):
            raise BadInput(f"the hook {script[1]} is not an executable file, seen from {Path.cwd()}.")
        self._command, self._folder = command, folder
        self._calls: dict[tuple[str, str], asyncio.Task[str | None]] = {}

    def tell(self, event: str, cause: str) -> None:
        """Run the command, once for each cause. The end of a cause often has a request's id in it."""
        key, called = (event, cause[:100]), sum(earlier == event for earlier, _ in self._calls)
        if self._command and key not in self._calls and called < MOST_CALLS:
            self._calls[key] = asyncio.create_task(self._run(self._command, event, cause[:2000]))

    async def tell_of_finish(self, store: Store, trials: int) -> None:
        if self._command and _ANNOUNCED.get(store) != trials:
            self.tell("finished", "")
            if not await self._calls["finished", ""]:
                _ANNOUNCED.put(store, "", trials)

    async def failures(self) -> set[str]:
        return set(filter(None, await asyncio.gather(*self._calls.values())))

    async def _run(self, command: str, event: str, cause: str) -> str | None:
        """Gives what went wrong, if anything did. The command learns of the event only by its environment."""
        told = {"DAYBOOK_EVENT": event, "DAYBOOK_CAUSE": cause, "DAYBOOK_DIR": str(self._folder.resolve())}
        process = await asyncio.create_subprocess_shell(
            command, env=os.environ | told, stdin=asyncio.subprocess.DEVNULL, start_new_session=True
        )
        try:
            code = await asyncio.wait_for(process.wait(), HOOK_SECONDS)
            failure = f"The hook failed, with exit code {code}." if code else None
        except TimeoutError:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.wait()
            failure = f"The hook was ended after {HOOK_SECONDS} s."
        log.debug("%s", failure or f"The hook was told: {event}.")
        return failure
