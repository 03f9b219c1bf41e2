"""What each command that appends to the journal or reads it does, for one connection."""

from collections.abc import Awaitable, Callable, Coroutine, Sequence
from dataclasses import replace
from functools import wraps
from typing import Any, TypeVar

import sessionwire_protocol as wire
from sessionwire_protocol import MISSING
from sessionwire_server.errors import StoreError
from sessionwire_server.journal import Entry, Journal
from sessionwire_server.journal.appends import append_for_client
from sessionwire_server.journal.queries import END, Filter
from sessionwire_server.journal.refusals import JournalRefusal
from sessionwire_server.journal.rows import head_sequence
from sessionwire_server.surfaces.journal.frames import from_wire, to_wire
from sessionwire_server.surfaces.journal.subscriptions import Subscriptions
from sessionwire_server.surfaces.outbox import Outbox

Command = TypeVar("Command", bound=wire.Command)
Answer = TypeVar("Answer")


def _or_error(
    method: Callable[[Any, Command], Awaitable[Answer]],
) -> Callable[[Any, Command], Coroutine[Any, Any, Answer | wire.JournalErrorEvent]]:
    @wraps(method)
    async def answer(self: Any, command: Command) -> Answer | wire.JournalErrorEvent:
        try:
            return await method(self, command)
        except JournalRefusal as refusal:
            index = MISSING if refusal.index is None else refusal.index
            return wire.JournalErrorEvent(id=command.id, code=refusal.code, message=str(refusal), index=index)
        except StoreError as error:
            return wire.JournalErrorEvent(id=command.id, code="store_failed", message=str(error))

    return answer


class JournalCommands:
    """This capability's part of one connection's `Handler`."""

    def __init__(self, journal: Journal, outbox: Outbox) -> None:
        self.__journal = journal
        self.__subscriptions = Subscriptions(journal, outbox)

    def stop_following_journal(self) -> None:
        self.__subscriptions.clear()

    @_or_error
    async def journal_append(self, command: wire.JournalAppendCommand) -> wire.JournalAppendedEvent:
        return await self.__append(command.id, [command.event])

    @_or_error
    async def journal_append_batch(
        self, command: wire.JournalAppendBatchCommand
    ) -> wire.JournalAppendedEvent:
        return await self.__append(command.id, command.events)

    @_or_error
    async def journal_get(self, command: wire.JournalGetCommand) -> wire.JournalPageEvent:
        entry = await self.__journal.get(command.event_id)
        return _page(command.id, [entry] if entry else [], more=False)

    @_or_error
    async def journal_query(self, command: wire.JournalQueryCommand) -> wire.JournalPageEvent:
        before = END if command.before_sequence is MISSING else command.before_sequence
        if command.before is not MISSING:
            before = min(before, await self.__sequence_of("before", command.before))
        cause = None if command.caused_by is MISSING else command.caused_by
        page = await self.__journal.queries.page(
            replace(await self.__filter(command), before=before, caused_by=cause),
            reverse=command.reverse is True,
            limit=0 if command.limit is MISSING else command.limit,
        )
        return _page(command.id, page.entries, more=page.more)

    @_or_error
    async def journal_latest(self, command: wire.JournalLatestCommand) -> wire.JournalPageEvent:
        page = await self.__journal.queries.page(Filter(), reverse=True, limit=command.count)
        return _page(command.id, page.entries[::-1], more=page.more)

    @_or_error
    async def journal_causal_chain(self, command: wire.JournalCausalChainCommand) -> wire.JournalPageEvent:
        page = await self.__journal.queries.chain(
            command.event_id, 0 if command.limit is MISSING else command.limit
        )
        return _page(command.id, page.entries, more=page.more)

    @_or_error
    async def journal_head(self, command: wire.JournalHeadCommand) -> wire.JournalStatusEvent:
        head, sequence, size = await self.__journal.queries.status()
        return wire.JournalStatusEvent(id=command.id, head=head or MISSING, head_sequence=sequence, size=size)

    @_or_error
    async def journal_subscribe(self, command: wire.JournalSubscribeCommand) -> wire.JournalSubscribedEvent:
        wanted = await self.__filter(command)
        head = await self.__journal.database.read(head_sequence)
        if command.after is MISSING and command.after_sequence is MISSING:
            wanted = replace(wanted, after=head)
        self.__subscriptions.add(command.id, wanted, head)
        return wire.JournalSubscribedEvent(id=command.id, head_sequence=head)

    async def journal_unsubscribe(
        self, command: wire.JournalUnsubscribeCommand
    ) -> wire.JournalUnsubscribedEvent:
        self.__subscriptions.remove(command.subscription_id)
        return wire.JournalUnsubscribedEvent(id=command.id)

    async def __append(self, id: str, given: Sequence[wire.JournalInput]) -> wire.JournalAppendedEvent:
        events = [from_wire(each, index) for index, each in enumerate(given)]
        entries = await append_for_client(self.__journal.database, events)
        return wire.JournalAppendedEvent(id=id, events=list(map(to_wire, entries)))

    async def __filter(self, command: wire.JournalQueryCommand | wire.JournalSubscribeCommand) -> Filter:
        after = 0 if command.after_sequence is MISSING else command.after_sequence
        if command.after is not MISSING:
            after = max(after, await self.__sequence_of("after", command.after))
        return Filter(
            after=after,
            types=() if command.types is MISSING else command.types,
            actor_ids=() if command.actor_ids is MISSING else command.actor_ids,
            thread_id=None if command.thread_id is MISSING else command.thread_id,
        )

    async def __sequence_of(self, field: str, event_id: str) -> int:
        if (sequence := await self.__journal.queries.sequence_of(event_id)) is None:
            raise JournalRefusal("unknown_event", f"`{field}` names no event: {event_id}")
        return sequence


def _page(id: str, entries: Sequence[Entry], *, more: bool) -> wire.JournalPageEvent:
    return wire.JournalPageEvent(id=id, events=list(map(to_wire, entries)), more=more)
