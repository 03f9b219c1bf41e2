"""Servers that break a promise, for `benchmarks.kills` to catch. Each runs in a process of its own."""

from benchmarks.kills import serve
from sessionwire_server.sessions import Session


def losing_prompts(folder):
    """It keeps steering in memory only."""
    write = Session.write

    async def forget(self, events, **changes):
        return await write(
            self, [event for event in events if event.type != "USER_FOLLOWUP_QUEUED"], **changes
        )

    Session.write = forget
    serve(folder)


def never_closing(folder):
    async def skip(self):
        pass

    Session.close_interrupted = skip
    serve(folder)
