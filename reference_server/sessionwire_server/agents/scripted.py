"""An agent with no model behind it. It is deterministic and free, and touches none of the user's files."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable

from sessionwire_protocol import MessageEvent
from sessionwire_server.agents import scripted_tools
from sessionwire_server.agents.base import (
    AgentInfo,
    Model,
    Notice,
    Output,
    Step,
    Text,
    Thinking,
    ToolCall,
    Usage,
)
from sessionwire_server.text import shorten

_RECALLED = 20
_LONG_PARTS = 30
_LONG_PAUSE_SECONDS = 0.02
_SUBAGENT_SECONDS = 0.3
"""Long enough for a client to watch a subagent at work."""

_COMMANDS = {
    "/long": "Stream an answer for about 0.6 seconds",
    "/tools": "Call three tools, one of which fails",
    "/image": "Call a tool that shows a picture",
    "/subagent": "Hand a task to a subagent",
    "/permission": "Call a tool that asks for permission first",
    "/delegate-permission": "Hand a subagent a task that needs permission",
    "/reply": "Reply to a review's comment",
    "/warn": "Give a warning before the answer",
    "/recall": "Repeat what the user has said, as far as the agent was given it",
    "/summary": "Count the messages that the agent was given",
    "/fail": "Fail, as a model call can",
}
_TOOLS: dict[str, Callable[[], list[ToolCall]]] = {
    "/tools": scripted_tools.showcase,
    "/image": scripted_tools.picture,
    "/subagent": scripted_tools.delegate,
    "/permission": scripted_tools.guarded,
    "/delegate-permission": lambda: scripted_tools.delegate("/permission Fix the typo."),
}


class ScriptedAgent:
    """The keyword at the start of a prompt picks the script. Whatever follows it makes no difference."""

    info = AgentInfo(
        version="scripted-1",
        models=(
            Model(
                id="scripted/quick",
                label="Scripted Quick",
                thinking_levels=("off", "low", "medium"),
                context_window=32_000,
            ),
            Model(
                id="scripted/careful",
                label="Scripted Careful",
                thinking_levels=("off", "low", "medium", "high"),
                context_window=200_000,
            ),
        ),
        commands=_COMMANDS,
        free_turns=True,
        follows_history=True,
        summary_prompt="/summary",
        parameters={
            "prompt": "Say hello.",
            "long_prompt": "/long Take your time.",
            "long_answer_end": f"Part {_LONG_PARTS} of {_LONG_PARTS}.",
            "tool_prompt": "/tools Show what you can do.",
            "file_change_prompt": "/tools Fix the typo.",
            "image_prompt": "/image Draw something.",
            "subagent_prompt": "/subagent Ask for help.",
            "recall_prompt": "/recall What have I said?",
            "failing_prompt": "/fail This will not work.",
            "permission_prompt": "/permission Ask me first.",
            "subagent_permission_prompt": "/delegate-permission Have a subagent ask me first.",
            "reply_prompt": "/reply Answer beside this comment.",
            "diagnostic_prompt": "/warn Say what is amiss.",
            "subagent_tool": scripted_tools.SUBAGENT_TOOL,
            "reply_timeout": 5,
            "turn_timeout": 8,
        },
    )

    async def step(self, step: Step, /) -> AsyncIterator[Output]:
        written = 0
        async for output in _script(step):
            if isinstance(output, Text | Thinking):
                written += len(output.delta)
            if not isinstance(output, Thinking) or step.thinking != "off":
                yield output
        read = len(step.prompt.text) if step.prompt else sum(len(result.output) for _, result in step.results)
        yield Usage(input_tokens=1 + read // 4, output_tokens=1 + written // 4)


async def _script(step: Step) -> AsyncIterator[Output]:
    if step.prompt is None:
        failed = sum(result.is_error for _, result in step.results)
        yield Text(f"Tools run: {len(step.results)}. ")
        yield Text(f"Failed: {failed}.")
        return

    keyword = next(filter(step.prompt.text.startswith, _COMMANDS), None)
    yield Thinking("Reading the prompt. ")
    yield Thinking(f"It calls for the {keyword or 'plain'} script.")
    if step.prompt.text == scripted_tools.TASK:
        await asyncio.sleep(_SUBAGENT_SECONDS)
    if keyword == "/fail":
        raise RuntimeError("the scripted model failed, as it was asked to")
    if keyword == "/warn":
        yield Notice("The scripted agent warns, as it was asked to.")
    if keyword == "/long":
        for part in range(1, _LONG_PARTS + 1):
            yield Text(f"Part {part} of {_LONG_PARTS}.\n")
            await asyncio.sleep(_LONG_PAUSE_SECONDS)
    elif keyword in ("/recall", "/summary"):
        yield Text(await _look_back(step, quoting=keyword == "/recall"))
    elif keyword in _TOOLS:
        yield Text("I will use ")
        yield Text("my tools.")
        for call in _TOOLS[keyword]():
            yield call
    else:
        yield Text("You said: ")
        yield Text(f"“{shorten(step.prompt.text)}”")
        yield Text(". " if step.prompt.attachments else ".")
        if step.prompt.attachments:
            yield Text(f"You sent: {', '.join(file.name for file in step.prompt.attachments)}.")
        if step.prompt.comment_id or keyword == "/reply":
            yield Text("\n\n```reply\nNoted, and thank you for the comment.\n```")


async def _look_back(step: Step, *, quoting: bool) -> str:
    count, said = 0, deque[str](maxlen=_RECALLED + 1)
    async for event in step.events():
        if isinstance(event, MessageEvent):
            count += 1
            if event.role == "user":
                said.append(f"- {shorten(event.text)}")
    # The last of them is the prompt.
    return "\n".join(
        [f"Messages before this one: {max(count - 1, 0)}.", *(list(said)[:-1] if quoting else ())]
    )
