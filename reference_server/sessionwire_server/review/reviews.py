"""All of a server's threads, and what can be asked of one."""

import sessionwire_protocol as wire
from sessionwire_protocol import MISSING
from sessionwire_server.errors import Refusal, StoreError
from sessionwire_server.journal import new_id, now_ms
from sessionwire_server.review import limits, remarks, submissions, turns
from sessionwire_server.review.desk import Desk
from sessionwire_server.review.limits import ReviewRefusal
from sessionwire_server.review.record import Record, Work
from sessionwire_server.review.store import ThreadStore
from sessionwire_server.review.view import View
from sessionwire_server.review.watch import ThreadWatch
from sessionwire_server.sessions import NotPending, OptionNotOffered, Session, Sessions
from sessionwire_server.sessions.models import default_thinking
from sessionwire_server.text import describe, shorten

_PAGE = 50


class Reviews:
    """A method that raises `Refusal` has changed nothing."""

    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions
        self._store = ThreadStore(sessions.journal.database)
        self._desk = Desk(sessions, self._store)

    async def recover(self) -> None:
        """Settle the turns that a dead server left. Call it once the sessions have recovered."""
        await self._desk.recover()

    # Threads.

    async def create(self, asked: wire.ThreadCreateCommandParams) -> wire.ReviewThread:
        artifact = wire.ReviewArtifact(content="") if asked.artifact is MISSING else asked.artifact
        limits.check_depth(artifact)
        limits.check_state_size(limits.size(artifact))
        session, root = await self._session_for(asked, artifact)
        thread = wire.ReviewThread(
            id=new_id(),
            status="pending",
            session_id=session.id,
            workspace=wire.ReviewWorkspace(repo_root=root),
            artifact=artifact.model_copy(update={"content": ""}),
            revisions=[wire.ReviewRevision(revision=1, created_at=now_ms())],
            annotations=[],
        )
        return await self.thread(await self._store.create(Record(thread, Work()), artifact.content))

    async def thread(self, thread_id: str, revision: int | None = None) -> wire.ReviewThread:
        return await self._shown(await self._store.load(thread_id), revision)

    async def page(self, asked: wire.ThreadListCommandParams) -> tuple[list[wire.ReviewThreadSummary], bool]:
        """The threads, and whether there are more."""
        limit = _PAGE if asked.limit is MISSING else asked.limit
        found = await self._store.page(asked, limit + 1)
        return found[:limit], len(found) > limit

    async def revise(self, thread_id: str, content: str) -> wire.ReviewThread:
        async def edit(view: View) -> None:
            record = view.record
            check_pending(record)
            if record.revision >= limits.MAX_REVISIONS:
                raise ReviewRefusal(
                    "revision_limit", f"a thread has at most {limits.MAX_REVISIONS} revisions"
                )
            record.thread.revisions.append(
                wire.ReviewRevision(revision=record.revision + 1, created_at=now_ms())
            )
            limits.check_state_size(limits.size(_with_content(record, content)))
            await self._store.save(record, content)

        return _with_content((await self._desk.change(thread_id, edit)).record, content)

    async def annotate(self, thread_id: str, annotation: wire.ReviewAnnotation) -> wire.ReviewThread:
        async def edit(view: View) -> None:
            record = view.record
            check_pending(record)
            content = await self._store.content(thread_id, record.revision)
            await remarks.annotate(record, annotation, content)
            limits.check_state_size(limits.size(_with_content(record, content)))
            await self._store.save(record)

        limits.check_depth(annotation)
        return await self._shown((await self._desk.change(thread_id, edit)).record)

    async def resolve(self, thread_id: str) -> wire.ReviewThread:
        async def edit(view: View) -> None:
            check_pending(view.record)
            check_idle(view.record)
            view.record.thread.status = "resolved"
            await self._store.save(view.record)

        return await self._shown((await self._desk.change(thread_id, edit)).record)

    async def delete(self, thread_id: str) -> None:
        async def edit(view: View) -> None:
            await self._store.delete(view.record)
            attempt, view.record.work = view.record.work.attempt, Work()
            await turns.cancel(view.session, attempt)

        await self._desk.change(thread_id, edit)

    async def watch(self, thread_id: str) -> ThreadWatch:
        return await ThreadWatch.open(self._sessions, self._store, thread_id)

    # A thread's agent.

    async def state(self, thread_id: str) -> wire.ReviewState:
        return (await self._desk.read(thread_id)).state()

    async def diagnostics(self, thread_id: str) -> list[wire.ReviewDiagnostic]:
        return (await self._desk.read(thread_id)).diagnostics()

    async def prompt(self, asked: wire.AgentPromptCommandParams) -> wire.ReviewState:
        async def edit(view: View) -> None:
            record = view.record
            turns.check_enabled(view)
            check_pending(record)
            turns.check_harness(view)
            if self._sessions.draining:
                raise Refusal("the server is shutting down: send this again once it is back")
            if asked.retry is MISSING:
                submissions.queue(view, asked)
            else:
                submissions.retry(record, asked.retry)
            if record.moves:
                record.work.harness = turns.harness(view.session)
                record.start_next()
                await self._store.save(record)

        return (await self._desk.change(asked.id, edit)).state()

    async def configure(self, asked: wire.AgentConfigureCommandParams) -> wire.ReviewState:
        async def edit(view: View) -> None:
            turns.check_enabled(view)
            turns.check_harness(view)
            check_idle(view.record)
            if asked.config_id is not MISSING and asked.value is not MISSING:
                await _configure(view, asked.config_id, asked.value)

        return (await self._desk.change(asked.id, edit)).state()

    async def comment(self, thread_id: str, comment: wire.ReviewComment) -> wire.ReviewState:
        async def edit(view: View) -> None:
            await remarks.comment(view, comment)
            await self._store.save(view.record)

        limits.check_depth(comment)
        return (await self._desk.change(thread_id, edit)).state()

    async def uncomment(self, thread_id: str, comment_id: str) -> wire.ReviewState:
        async def edit(view: View) -> None:
            remarks.uncomment(view.record, comment_id)
            await self._store.save(view.record)

        return (await self._desk.change(thread_id, edit)).state()

    async def cancel(self, thread_id: str) -> wire.ReviewState:
        async def edit(view: View) -> None:
            attempt = view.record.work.attempt
            view.record.stop()
            try:
                if view.record.moves:
                    await self._store.save(view.record)
            except StoreError:  # a full disk is no reason to let an agent go on
                await turns.cancel(view.session, attempt)
                raise

        return (await self._desk.change(thread_id, edit)).state()

    async def permission(self, asked: wire.AgentPermissionCommandParams) -> wire.ReviewState:
        async def edit(view: View) -> None:
            phase = view.phase()
            try:
                if phase.kind != "permission" or phase.permission.id != asked.request_id:
                    raise NotPending
                await self._sessions.permissions.answer(asked.request_id, asked.option_id)
            except NotPending:
                raise ReviewRefusal("not_pending", "the thread is not waiting for that request") from None
            except OptionNotOffered:
                message = f"the request has no option {shorten(asked.option_id)}"
                raise ReviewRefusal("option_not_offered", message) from None

        return (await self._desk.change(asked.id, edit)).state()

    async def _shown(self, record: Record, revision: int | None = None) -> wire.ReviewThread:
        return _with_content(record, await self._store.content(record.id, revision or record.revision))

    async def _session_for(
        self, asked: wire.ThreadCreateCommandParams, artifact: wire.ReviewArtifact
    ) -> tuple[Session, str]:
        """The session, and the thread's `repoRoot`."""
        workspace, meta = self._sessions.workspace, artifact.meta
        try:
            if asked.session_id is not MISSING:
                session = await self._sessions.get(asked.session_id)
                return session, session.row.cwd
            root = workspace.directory("." if asked.workspace is MISSING else asked.workspace.repo_root)
            cwd = root if meta is MISSING or meta.cwd is MISSING else workspace.directory(meta.cwd, root)
            return await self._sessions.create(cwd), root
        except StoreError:
            raise
        except Refusal as refusal:
            code: wire.ReviewErrorCode = "bad_workspace" if asked.session_id is MISSING else "not_found"
            raise ReviewRefusal(code, describe(refusal)) from None


def check_pending(record: Record) -> None:
    if record.thread.status != "pending":
        raise ReviewRefusal("thread_resolved", f"thread {record.id} is resolved")


def check_idle(record: Record) -> None:
    if record.is_busy:
        raise ReviewRefusal("busy", "a submission is running: wait for it, or send `agent.cancel`")


async def _configure(view: View, config_id: str, value: str) -> None:
    session = view.session
    offered = {option.id: [each.value for each in option.options] for option in view.options()}
    if value not in offered.get(config_id, ()):
        choices = ", ".join(offered.get(config_id, offered))
        message = f"{shorten(config_id)} cannot be {shorten(value)}; try {shorten(choices)}"
        raise ReviewRefusal("not_configurable", message)
    if config_id == "thinking":
        await session.set_thinking(value)
        return
    await session.set_model(value)
    model = session.host.agent.info.model(value)
    if model and session.row.thinking not in model.thinking_levels:
        await session.set_thinking(default_thinking(model))


def _with_content(record: Record, content: str) -> wire.ReviewThread:
    artifact = record.thread.artifact.model_copy(update={"content": content})
    return record.thread.model_copy(update={"artifact": artifact})
