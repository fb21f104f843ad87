"""The benchmarks' workloads under Inspect AI's own tool loop, as a user of Inspect would write them."""

import sys
from typing import Any

import workload
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser, execute_tools, get_model
from inspect_ai.solver import solver
from inspect_ai.tool import ToolDef, ToolParams


def tools(day):
    def look_up(name):
        async def execute(query: str, limit: int = 10) -> str:
            return workload.listing(f"{name} {query} {limit} {day[0]}")

        return ToolDef(execute, name, workload.DESCRIPTION, {"query": "query", "limit": "limit"}).as_tool()

    async def end_wake(summary: str = "") -> str:
        return "The wake is over."

    ending = ToolDef(end_wake, "end_wake", "End this wake.", {"summary": "summary"}).as_tool()
    return [*map(look_up, workload.TOOLS), ending]


async def turn(model, messages, offered):
    reply = (await model.generate(messages, offered)).message
    messages.append(reply)
    messages += (await execute_tools(messages, offered)).messages
    return reply


@solver
def warehouse(days):
    async def solve(state, generate):
        day = [0]
        offered, model = tools(day), get_model()
        for day[0] in range(1, days + 1):
            today = f"# Today\n\n{workload.situation(state.sample_id, day[0])}"
            messages = [ChatMessageSystem(content=workload.BRIEF), ChatMessageUser(content=today)]
            while (await turn(model, messages, offered)).tool_calls[-1].function != "end_wake":
                pass
        return state

    return solve


@solver
def fleet(days):
    """The world and the notes are Daybook's, with nothing recorded or scored. The turns are Inspect's."""
    from businesses.fleet import Fleet
    from memory.scratchpad import Scratchpad
    from trials.play.playout import open_wake

    async def solve(state, generate):
        world, files, model = Fleet(state.sample_id, Fleet.configure({"days": days})), {}, get_model()
        world.inferred.assessing, offered = False, []

        def offer(tool):
            async def execute(**kwargs: Any) -> str:
                return wake.call(tool.name, **kwargs).text

            parameters = ToolParams.model_validate(tool.schema)
            for name, parameter in parameters.properties.items():
                parameter.description = parameter.description or name
            return ToolDef(execute, tool.name, tool.description, parameters).as_tool()

        while not world.finished:
            wake = open_wake(world, Scratchpad, Scratchpad.options_type(), files)
            offered = offered or [*map(offer, wake.tools)]
            messages = [ChatMessageSystem(content=wake.brief), ChatMessageUser(content=wake.opening)]
            while not wake.ended_by:
                await turn(model, messages, offered)
            messages[-1].content += f"\n\n{wake.closing_prompt()}"
            await turn(model, messages, offered)
            wake.close()
            files = wake.notes.files
            world.log.collect()
        return state

    return solve


if __name__ == "__main__":
    url, days, log_dir, chosen = sys.argv[1:]
    wakes = {"warehouse": warehouse, "fleet": fleet}[chosen]
    task = Task([Sample("start", id=number) for number in range(1, 9)], solver=wakes(int(days)))
    options = {"model_base_url": url, "model_args": {"responses_api": False}, "max_connections": 8}
    (log,) = eval(task, model="openai/stand-in", log_dir=log_dir, display="none", **options)
    sys.exit(log.status != "success" and str(log.error))
