"""The `review` capability. It has no routes: its commands come on the WebSocket of `core`."""

from typing import NoReturn

from sessionwire_server.errors import Refusal

__all__ = ["ReviewCommands"]


class ReviewCommands:
    """This capability's part of one connection's `Handler`."""

    async def _not_offered(self, command: object) -> NoReturn:
        raise Refusal("this server does not offer `review`")

    thread_create = _not_offered
    thread_get = _not_offered
    thread_list = _not_offered
    thread_revise = _not_offered
    thread_annotate = _not_offered
    thread_resolve = _not_offered
    thread_delete = _not_offered
    thread_watch = _not_offered
    thread_unwatch = _not_offered
    agent_get = _not_offered
    agent_prompt = _not_offered
    agent_configure = _not_offered
    agent_comment = _not_offered
    agent_uncomment = _not_offered
    agent_cancel = _not_offered
    agent_permission = _not_offered
    agent_diagnostics = _not_offered
