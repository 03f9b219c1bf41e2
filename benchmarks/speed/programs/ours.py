"""The reference server, with an agent that streams what its prompt asks for. The argument is its settings."""

import json
import sys
from collections.abc import AsyncIterator

from benchmarks.speed.programs.deltas import deltas
from sessionwire_server import Settings
from sessionwire_server.agents import AgentInfo, Model, Output, Step, Text
from sessionwire_server.serving import serve


class Streamer:
    info = AgentInfo(version="1", models=[Model(id="bench/streamer", label="Streamer")])

    async def step(self, step: Step, /) -> AsyncIterator[Output]:
        assert step.prompt
        async for delta in deltas(step.prompt.text):
            yield Text(delta)


if __name__ == "__main__":
    sys.exit(serve(Settings(**json.loads(sys.argv[1])), Streamer()))
