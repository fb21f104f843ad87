"""A model's context window: how much of it a wake has used, and the reply limit that fits in the rest.

Few servers say in advance what they take, so that is learned from their refusals, which cost nothing.
"""

import re
import sys

from msgspec.structs import replace

from trials.models.attempt import Attempt, Failure

LEAST_LIMIT = 512
ROOM_TO_WORK = 4_096
"""A window is big enough if it holds a wake's opening twice over, and this much more."""
DENSE, CAUTIOUS, USUAL, SPARSEST = 2, 3, 4, 8
"""Bytes of text to a token."""

LIMIT_FIELD = re.compile(r"max[_ ]?(?:completion|output|new)?[_ ]?tokens", re.IGNORECASE)
_STATED_SIZE = re.compile(
    r"(?:context (?:length|size|window)|max(?:imum)?.model.len\w*)(?: is only| is| of|:| ?=)? \(?(\d+)"
    r"|n_ctx\W+(\d+)|> (\d+)|must be <= (\d+)|allowed \((\d+)|\bLimit (\d+), Requested"
    r"|with (\d+) maximum context"
)


class Prompt:
    """The size of a wake's next prompt, from the text put into it and the server's counts so far."""

    def __init__(self, opening_bytes: int) -> None:
        self.bytes = opening_bytes
        self.opening_tokens = opening_bytes // USUAL
        self.replies = 0
        self.least_tokens = 0
        """It is longer than this, unless the server cuts it."""
        self.has_grown = self.has_thinking = False
        self.most_reply = sys.maxsize
        """The longest reply that the server may still have room for."""
        self.reply_was_cut_short = False
        self._counted = (0, 0)  # The server's latest count of tokens, and the bytes that it was for.

    def tokens(self, density: int) -> int:
        tokens, size = self._counted
        return tokens + (self.bytes - size) // density

    def add(self, text: str) -> None:
        self.bytes += len(text.encode(errors="replace"))

    def count(self, attempt: Attempt) -> None:
        """After the reply's own text has been added."""
        if (tokens := attempt.input_tokens) and not attempt.prompt_cut:
            self.has_grown |= 0 < self.least_tokens < tokens
            self.least_tokens, self._counted = tokens, (attempt.tokens, self.bytes)
            self.opening_tokens = self.opening_tokens if self.replies else tokens
        self.replies += 1


class Window:
    """`size` is None until it is known. `ceiling` is the longest reply that is wanted and allowed."""

    def __init__(self, size: int | None, ceiling: int, *, chosen: bool) -> None:
        """A `chosen` ceiling is the study's, and is never lowered in silence."""
        self.size, self.ceiling, self._chosen = size, ceiling, chosen
        self.cuts_prompts = False

    def limit(self, prompt: Prompt) -> int:
        """For the next reply."""
        room = min(self.size - prompt.tokens(CAUTIOUS) if self.size else self.ceiling, prompt.most_reply)
        return min(self.ceiling, max(room, LEAST_LIMIT))

    def lower_ceiling(self, words: str, asked: int) -> bool:
        """Learn from a refusal of the limit itself. False if that is not what it is."""
        named = [number for number in _numbers(words) if LEAST_LIMIT <= number <= asked]
        if self._chosen or asked <= LEAST_LIMIT or not (named and LIMIT_FIELD.search(words)):
            return False
        allowed = [number - ("exclusive" in words) for number in named if number < asked]
        self.ceiling = min(self.ceiling, max(allowed, default=asked // 2))
        return True

    def make_room(self, words: str, asked: int, prompt: Prompt) -> bool:
        """Learn from a refusal for length. False if a shorter reply limit would not help."""
        if stated := _STATED_SIZE.search(re.sub(r"(?<=\d),(?=\d{3}\b)", "", words)):
            self.size = int(next(filter(None, stated.groups()))) or self.size
        counts_the_limit = LIMIT_FIELD.search(words) or any(
            asked <= number <= asked + prompt.bytes + LEAST_LIMIT and number != self.size
            for number in _numbers(words)
        )
        if asked <= LEAST_LIMIT or not counts_the_limit:
            return False
        if self.limit(prompt) >= asked:
            prompt.most_reply = asked * 2 // 3
        return True

    def fault_in_overflow(self, prompt: Prompt) -> str | None:
        """Why a prompt that does not fit is not the model's own doing, if it is not."""
        return self._too_small(prompt, prompt.tokens(USUAL), surely=not prompt.replies)

    def learn_that_it_cuts(self, size: int | None) -> None:
        """The server drops part of a prompt that does not fit, and says nothing."""
        self.cuts_prompts, self.size = True, size or self.size

    def require_room(self, prompt: Prompt, attempt: Attempt) -> None:
        """Raises `Failure` for a reply to part of the prompt, or one that a small window left no room for."""
        unused = replace(attempt, reply=None, finish_reason=None)
        if (tokens := attempt.input_tokens) and self._was_cut(prompt, attempt, tokens):
            unused.prompt_cut = True
            cause = f"The server cut a prompt of about {prompt.tokens(USUAL):,} tokens down to {tokens:,}."
            if self.size and prompt.tokens(DENSE) > self.size:
                raise Failure("context_overflow", cause, attempt=unused)
            otherwise = "If it only counts oddly, give the agent its context_window."
            raise Failure("pause", f"{cause} {_enlarge(prompt.tokens(DENSE))} {otherwise}", attempt=unused)
        if attempt.finish_reason == "length" and 0 < (attempt.output_tokens or 0) < 0.9 * self.ceiling:
            # With no size known, it takes two such replies to show where the window ends.
            again, prompt.reply_was_cut_short = prompt.reply_was_cut_short, True
            if (self.size or again) and (fault := self._too_small(prompt, attempt.tokens)):
                raise Failure("pause", f"A reply was cut off. {fault}", attempt=unused)

    def _was_cut(self, prompt: Prompt, attempt: Attempt, tokens: int) -> bool:
        """Flags any prompt that looks cut. Some servers only count badly, so that alone is no proof."""
        # No tokeniser packs text very tightly, and within a wake a prompt only grows.
        at_a_limit = any(abs(tokens - 2**power) <= 4 for power in range(9, 21))
        fewest = prompt.bytes / (5.5 if at_a_limit else SPARSEST)
        attempt.prompt_cut = tokens < fewest or tokens <= prompt.least_tokens
        if self.size and prompt.tokens(DENSE) < self.size:
            return False
        if self.cuts_prompts:
            too_long = self.size and prompt.replies and prompt.tokens(SPARSEST) > self.size
            return bool(attempt.prompt_cut or too_long or (self.size and tokens >= self.size - 4))
        return attempt.prompt_cut and (at_a_limit or (prompt.has_grown and not prompt.has_thinking))

    def _too_small(self, prompt: Prompt, full_at: int, *, surely: bool = False) -> str | None:
        size, least = self.size or full_at, 2 * prompt.opening_tokens + ROOM_TO_WORK
        if size >= least and not surely:
            return None
        held = f"holds {size:,} tokens" if self.size and size < least else "is full"
        return f"The model's context {held}, and a wake needs at least {least:,}. {_enlarge(least)}"


def _enlarge(tokens: int) -> str:
    size = max(16_384, 1 << tokens.bit_length())
    return (
        f"Start the server with more: llama-server -c {size}, OLLAMA_CONTEXT_LENGTH={size}, or vLLM's "
        f"--max-model-len {size}."
    )


def _numbers(words: str) -> list[int]:
    found = re.findall(r"\b\d{1,3}(?:,\d{3})+\b|\b\d{1,9}\b", words)
    return [int(number.replace(",", "")) for number in found]
