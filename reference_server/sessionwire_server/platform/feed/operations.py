"""The feed's contracts."""

from typing import Any

from sessionwire_protocol import MISSING, FeedMention, FeedPublication
from sessionwire_server.platform import Area, Call, NotFound
from sessionwire_server.platform import store as accounts
from sessionwire_server.platform.feed import following, reading, store
from sessionwire_server.platform.feed.emitting import emit

AREA = Area()
AREA.waiting("list_events")(following.follow)


@AREA.operation("publish_event")
def publish(call: Call[FeedPublication]) -> dict[str, Any]:
    """A caller's id is kept apart from the server's own, and from those of other repositories."""
    call.require_admin()
    given = call.body
    event_id = None if given.id is MISSING else f"published:{call.repo.id}:{given.id}"
    cursor = emit(call.sql, given.event, given.payload, repository=call.repo.full_name, id=event_id)
    return reading.shown(store.get(call.sql, cursor))


@AREA.operation("mention_agent")
def mention(call: Call[FeedMention]) -> dict[str, Any]:
    agent = accounts.account(call.sql, call.body.agent)
    if agent is None or agent.kind != "agent" or agent.revoked_at:
        raise NotFound(f"there is no agent {call.body.agent}")
    if agent.suspended_at:
        return {"cursor": None}
    payload = {"agent": agent.name, "message": call.body.message, "actor": call.caller.name}
    cursor = emit(call.sql, "channel.mention", payload, repository=call.repo.full_name, audience=agent.name)
    return {"cursor": str(cursor)}
