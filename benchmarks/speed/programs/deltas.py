"""The stream that both Python servers send. ws.cjs makes the same one."""

import asyncio
import json
import time
from collections.abc import AsyncIterator


async def deltas(prompt: str) -> AsyncIterator[str]:
    """Each has its number and the microsecond at which it was made, so a client can check and time it."""
    asked = json.loads(prompt)
    for number in range(asked["count"]):
        yield f"{number} {time.monotonic_ns() // 1000} ".ljust(asked["size"], "x")
        if asked["pause"]:
            await asyncio.sleep(asked["pause"])
