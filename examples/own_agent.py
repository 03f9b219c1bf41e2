"""An agent of your own, mounted in a Starlette application of your own.

    uvicorn own_agent:app --app-dir examples

The console is then at http://127.0.0.1:8000/agent/. Each message you allow becomes a line of notes.txt.
"""

import asyncio
from collections.abc import AsyncIterator
from pathlib import Path

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.routing import Mount, Route

from sessionwire_protocol import ToolView, ViewBlockText
from sessionwire_server import create_app
from sessionwire_server.agents import AgentInfo, Model, Output, Step, Text, ToolCall, ToolContext, ToolResult


class NoteTaker:
    info = AgentInfo(version="1.0", models=[Model(id="local/notes", label="Note taker")])

    async def step(self, step: Step) -> AsyncIterator[Output]:
        """This is where you would call a model, and pass on what it streams."""
        for _call, result in step.results:
            if result.is_error:
                yield Text("I wrote nothing. ")
            else:
                count = (await step.memory.read()).get("count", 0) + 1
                await step.memory.update(count=count)
                yield Text(f"That was note {count} of this session. ")
        if step.prompt:
            yield write_note(Path(step.cwd, "notes.txt"), step.prompt.text)


def write_note(path: Path, note: str) -> ToolCall:
    view = ToolView(label="Note", icon="edit", title=[ViewBlockText(text=note)])

    def append() -> None:
        with path.open("a", encoding="utf-8") as notes:
            print(note, file=notes)

    async def run(tool: ToolContext) -> ToolResult:
        choice = await tool.ask(f"Add a line to {path.name}")
        if choice is None or not choice.allows:
            return ToolResult(view, is_error=True)
        await asyncio.to_thread(append)
        return ToolResult(view, changes={str(path): "modify"})

    return ToolCall(name="note", view=view, run=run)


async def home(request: Request) -> PlainTextResponse:
    return PlainTextResponse("Your own pages go here. The agent is at /agent/.")


sessions = create_app(agent=NoteTaker())
# Starlette does not run the lifespan of a mounted application, so pass it on.
app = Starlette(
    routes=[Route("/", home), Mount("/agent", sessions)], lifespan=sessions.router.lifespan_context
)
