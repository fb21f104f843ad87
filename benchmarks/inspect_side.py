"""The benchmarks' workload under Inspect AI. `peer.py` runs it with the Python that has Inspect."""

import sys

import workload
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser, execute_tools, get_model
from inspect_ai.solver import solver
from inspect_ai.tool import ToolDef


def tools(day):
    def look_up(name):
        async def execute(query: str, limit: int = 10) -> str:
            return workload.listing(f"{name} {query} {limit} {day[0]}")

        return ToolDef(execute, name, workload.DESCRIPTION, {"query": "query", "limit": "limit"}).as_tool()

    async def end_wake(summary: str = "") -> str:
        return "The wake is over."

    ending = ToolDef(end_wake, "end_wake", "End this wake.", {"summary": "summary"}).as_tool()
    return [*map(look_up, workload.TOOLS), ending]


@solver
def wakes(days):
    async def solve(state, generate):
        day = [0]
        offered, model = tools(day), get_model()
        for day[0] in range(1, days + 1):
            today = f"# Today\n\n{workload.situation(state.sample_id, day[0])}"
            messages = [ChatMessageSystem(content=workload.BRIEF), ChatMessageUser(content=today)]
            while True:
                reply = (await model.generate(messages, offered)).message
                messages.append(reply)
                messages += (await execute_tools(messages, offered)).messages
                if reply.tool_calls[-1].function == "end_wake":
                    break
        return state

    return solve


if __name__ == "__main__":
    url, days, log_dir = sys.argv[1:]
    task = Task([Sample("start", id=number) for number in range(1, 9)], solver=wakes(int(days)))
    options = {"model_base_url": url, "model_args": {"responses_api": False}, "max_connections": 8}
    (log,) = eval(task, model="openai/stand-in", log_dir=log_dir, display="none", **options)
    sys.exit(log.status != "success" and str(log.error))
