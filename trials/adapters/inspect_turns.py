"""Daybook's turns, taken by one of Inspect's models. The rules of a wake stay in `trials.models.turns`."""

import re
from typing import NoReturn

from inspect_ai import model as chat
from inspect_ai.tool import ToolCall, ToolInfo
from pydantic_ai import messages as wire

from trials.adapters.inspect_terms import STOP_REASONS, tool_info
from trials.errors import Pause
from trials.models.attempt import Attempt
from trials.models.conversation import Conversation, mend_and_keep
from trials.play.tools import to_json, valid_text

_REASONS = {theirs: ours for ours, theirs in STOP_REASONS.items()}
_UNPARSED = re.compile(r"arguments:\n\n(.*)\n\nError details: ", re.DOTALL)


class InspectTurns:
    """One wake's turns. `proven` has the models that have ever got a call through."""

    def __init__(self, model: chat.Model, proven: set[str]) -> None:
        self._model, self._proven = model, proven
        self._conversation: Conversation | None = None
        self._tools: list[ToolInfo] = []
        self._messages: list[chat.ChatMessage] = []
        self.output: chat.ModelOutput | None = None

    async def take(self, conversation: Conversation, turn: int, prompt: str | None) -> Attempt:
        if not self._conversation:
            self._conversation, self._messages = (
                conversation,
                [chat.ChatMessageSystem(content=conversation.brief)],
            )
            self._tools = [tool_info(tool.name, tool.description, tool.schema) for tool in conversation.tools]
        self._messages = self.messages()
        output = self.output = await self._model.generate(self._messages, self._tools)
        return _attempt(output, turn)

    def messages(self) -> list[chat.ChatMessage]:
        """All that was last sent, then the reply to it and whatever has been said back."""
        if not self._conversation:
            return []
        *earlier, request = self._conversation.request()
        new: list[chat.ChatMessage] = []
        if earlier and self.output and isinstance(earlier[-1], wire.ModelResponse):
            new.append(_as_understood(self.output, earlier[-1]))
        for part in request.parts:
            if isinstance(part, wire.ToolReturnPart):
                new.append(
                    chat.ChatMessageTool(
                        content=str(part.content), tool_call_id=part.tool_call_id, function=part.tool_name
                    )
                )
            elif isinstance(part, wire.UserPromptPart):
                new.append(chat.ChatMessageUser(content=str(part.content)))
        return [*self._messages, *new]

    def note_call(self) -> None:
        self._proven.add(str(self._model))

    def has_worked(self) -> bool:
        # Inspect's own mock only ever says this, and is there to try a task from end to end.
        is_mock = self.output is not None and self.output.completion == "Default output from mockllm/model"
        return is_mock or str(self._model) in self._proven

    def give_up(self, cause: str) -> NoReturn:
        raise Pause(f"{self._model}: {cause}")


def _attempt(output: chat.ModelOutput, turn: int) -> Attempt:
    reason = _REASONS.get(output.stop_reason) if output.choices else None
    attempt = Attempt(turn, finish_reason=reason, seconds=output.time)
    if usage := output.usage:
        attempt.input_tokens, attempt.output_tokens = (
            usage.total_tokens - usage.output_tokens,
            usage.output_tokens,
        )
    if reason in ("context_overflow", "content_filter"):
        return attempt
    response = wire.ModelResponse([], finish_reason="length" if reason == "length" else None)
    if output.choices:
        said = output.message
        thoughts = [each.reasoning for each in said.content_list if isinstance(each, chat.ContentReasoning)]
        response.parts = [
            *map(wire.ThinkingPart, thoughts),
            wire.TextPart(said.text),
            *(wire.ToolCallPart(call.function, _as_sent(call), call.id) for call in said.tool_calls or ()),
        ]
    attempt.reply = mend_and_keep(response)
    attempt.text = response.text
    return attempt


def _as_sent(call: ToolCall) -> str:
    """Inspect empties arguments that it cannot parse, and quotes them in its error."""
    if not call.parse_error:
        return to_json(call.arguments)
    return quoted[1] if (quoted := _UNPARSED.search(call.parse_error)) else call.parse_error


def _as_understood(output: chat.ModelOutput, understood: wire.ModelResponse) -> chat.ChatMessageAssistant:
    """The model's own message, with its reasoning and signatures, but with the calls as they were taken."""
    calls = [
        ToolCall(part.tool_call_id, part.tool_name, part.args_as_dict()) for part in understood.tool_calls
    ]
    if output.choices and (calls or valid_text(output.message.text) == understood.text):
        return output.message.model_copy(update={"tool_calls": calls or None})
    return chat.ChatMessageAssistant(content=understood.text or "", model=output.model)
