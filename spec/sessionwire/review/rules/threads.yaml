capability: review

rules:
  review.thread.created:
    text: A thread on a new session is pending at revision 1, with no annotations, and with the title that it was given.
    on: review.thread to thread.create where !has(request.params.sessionId)
    assert: >-
      frame.thread.status == 'pending' && size(frame.thread.revisions) == 1 && frame.thread.annotations == []
      && !(frame.thread.id in seen.thread) && !(frame.thread.sessionId in seen.thread_session)
      && (has(request.params.artifact) || frame.thread.artifact.content == '')
      && (!has(request.params.artifact) || !has(request.params.artifact.meta) || !has(request.params.artifact.meta.title)
      || frame.thread.artifact.meta.title == request.params.artifact.meta.title)

  review.thread.starts_idle:
    text: A thread can be made with no artifact. Any connection can read it, and its agent is idle and empty.
    scenario:
      - {send: thread.create, with: {params: {}}}
      - assert: reply.type == 'review.thread'
      - {send: thread.get, conn: b, with: {params: {id: "${a.thread}"}}}
      - assert: reply.type == 'review.thread'
      - {send: agent.get, conn: b, with: {params: {id: "${a.thread}"}}}
      - assert: reply.type == 'review.state' && reply.state.phase.kind == 'idle' && reply.state.turn.kind == 'idle'
      - assert: reply.state.messages == [] && reply.state.comments == [] && reply.state.tools == []

  review.thread.listed:
    text: Reads and lists show each thread that exists, as its last command left it, and a list keeps to its filter.
    per: ${request.params.id}
    model:
      - set: review.thread to thread.create | thread.revise | thread.resolve
        per: "${has(request.params.id) ? request.params.id : frame.thread.id}"
        value: &summary >-
          ${[frame.thread.status, frame.thread.sessionId, size(frame.thread.revisions),
          has(frame.thread.artifact.meta) && has(frame.thread.artifact.meta.title) ? frame.thread.artifact.meta.title : '']}
      - remove: review.done to thread.delete
      - report: review.thread to thread.get | thread.annotate where !has(request.params.revision)
        value: *summary
      - report: >-
          review.error to thread.get | thread.revise | thread.annotate | thread.resolve | thread.watch | agent.get | agent.prompt
          where frame.code == 'not_found' && !has(request.params.revision)
        value: ${null}
      - list: review.threads to thread.list
        each: ${frame.threads.filter(t, t.id in seen.thread)}
        per: ${item.id}
        value: "${[item.status, item.sessionId, item.revision, has(item.title) ? item.title : '']}"
        filter: >-
          key in seen.thread && (!has(request.params.status) || value[0] == request.params.status)
          && (!has(request.params.sessionId) || value[1] == request.params.sessionId)
        complete: "!frame.more && !has(request.params.before)"

  review.list.page:
    text: A list has no more threads than `limit`, and says `more` only if it has some.
    on: review.threads to thread.list
    assert: >-
      size(frame.threads) <= (has(request.params.limit) ? request.params.limit : 50)
      && (!frame.more || size(frame.threads) > 0)

  review.list.before:
    text: A list has the newest thread first, and goes on from `before`. An unknown one is refused with `not_found`.
    scenario:
      - {send: thread.create, with: {params: {artifact: {content: "", meta: {title: "${tag}"}}}}}
      - assume: reply.type == 'review.thread'
      - let: {older: "${reply.thread}"}
      - send: thread.resolve
      - pause: 5ms
      - {send: thread.create, with: {params: {sessionId: "${older.sessionId}"}}}
      - assert: reply.type == 'review.thread' && reply.thread.id != older.id
      - {send: thread.list, with: {params: {sessionId: "${older.sessionId}", limit: 1}}}
      - assert: reply.type == 'review.threads' && reply.threads.map(t, t.id) == [thread] && reply.more
      - {send: thread.list, with: {params: {sessionId: "${older.sessionId}", limit: 1, before: "${thread}"}}}
      - assert: reply.type == 'review.threads' && reply.threads.map(t, t.id) == [older.id] && !reply.more
      - {send: thread.list, with: {params: {sessionId: "${older.sessionId}", status: pending}}}
      - {send: thread.list, with: {params: {before: "${tag}"}}}
      - {do: refused_with, with: {code: not_found}}

  review.thread.content:
    text: Each revision has the content that it was given, for good. A read gives the latest unless it names another.
    model:
      - set: review.thread to thread.create where !has(request.params.sessionId) && has(request.params.artifact)
        per: &latest ${[frame.thread.id, size(frame.thread.revisions)]}
        value: ${request.params.artifact.content}
      - set: review.thread to thread.revise
        per: *latest
        value: ${request.params.content}
      - report: review.thread to thread.get | thread.annotate | thread.resolve
        per: "${[frame.thread.id, has(request.params.revision) ? request.params.revision : size(frame.thread.revisions)]}"
        value: ${frame.thread.artifact.content}

  review.thread.numbered:
    text: Revisions are numbered from 1 with no gaps, oldest first, and their times are in milliseconds.
    on: review.thread
    assert: >-
      frame.thread.revisions.map(r, r.revision) == frame.thread.revisions.map(r, r.revision).distinct().sort()
      && frame.thread.revisions.all(r, r.revision <= size(frame.thread.revisions) && r.createdAt > 1e11)

  review.answer.names_thread:
    text: An answer shows the thread that its command named.
    on: review.thread | review.state where has(request.params.id)
    assert: "(has(frame.thread) ? frame.thread.id : frame.state.threadId) == request.params.id"

  review.error.listed:
    text: A command is refused only with a code that it lists.
    on: review.error
    assert: >-
      frame.code == 'not_found' || frame.code in {
      'thread.create': ['bad_workspace', 'state_too_large'],
      'thread.revise': ['thread_resolved', 'revision_limit', 'state_too_large'],
      'thread.annotate': ['thread_resolved', 'input_too_large', 'anchor_unresolved', 'bad_reply', 'immutable',
      'comment_limit', 'state_too_large'],
      'thread.resolve': ['thread_resolved', 'busy'],
      'agent.prompt': ['disabled', 'thread_resolved', 'harness_mismatch', 'not_retryable', 'message_limit',
      'transcript_full', 'state_too_large'],
      'agent.configure': ['disabled', 'harness_mismatch', 'busy', 'not_configurable'],
      'agent.comment': ['message_incomplete', 'anchor_unresolved', 'bad_reply', 'immutable', 'comment_too_large',
      'comment_limit', 'state_too_large'],
      'agent.uncomment': ['immutable'],
      'agent.permission': ['not_pending', 'option_not_offered']
      }[request.type]

  review.thread.not_found:
    text: A command on an unknown thread, revision or session is refused with `not_found`.
    scenario:
      - send: thread.get
        with: {params: {id: "${tag}"}}
      - {do: refused_with, with: {code: not_found}}
      - send: agent.get
        with: {params: {id: "${tag}"}}
      - {do: refused_with, with: {code: not_found}}
      - send: thread.watch
        with: {params: {id: "${tag}"}}
      - {do: refused_with, with: {code: not_found}}
      - send: thread.create
        with: {params: {sessionId: "no-such-session-${tag}"}}
      - {do: refused_with, with: {code: not_found}}
      - do: open_thread
      - send: thread.get
        with: {params: {id: "${thread}", revision: 2}}
      - {do: refused_with, with: {code: not_found}}

  review.thread.workspace:
    text: A thread's session works in its `repoRoot`, and a directory that does not exist is refused with `bad_workspace`.
    scenario:
      - do: start_session
      - do: find_other_dir
      - {send: thread.create, with: {params: {workspace: {repoRoot: "${cwd}/no-such-directory-${tag}"}}}}
      - {do: refused_with, with: {code: bad_workspace}}
      - {send: thread.create, with: {params: {workspace: {repoRoot: "${other_dir}"}}}}
      - assume: reply.type == 'review.thread'
      - assert: reply.thread.workspace.repoRoot == other_dir
      - {send: attach, conn: b, with: {sessionId: "${a.thread_session}"}}
      - assert: reply.success && b.cwd == other_dir

  review.thread.revisions:
    text: A revision takes the next number and keeps the one before it readable, and later messages name it.
    scenario:
      - do: open_thread
      - let: {content: "Second thoughts. é😀 ${tag}"}
      - send: thread.revise
        with: {params: {id: "${thread}", content: "${content}"}}
      - assert: reply.type == 'review.thread' && reply.thread.revisions.map(r, r.revision) == [1, 2]
      - assert: reply.thread.artifact.content == content
      - send: thread.get
        with: {params: {id: "${thread}", revision: 1}}
      - assert: reply.type == 'review.thread'
      - do: read_thread
      - do: submit
        with: {say: "${params.prompt} ${tag}"}
      - do: settle
      - assert: reply.state.messages.all(m, m.revision == 2)

  review.thread.resolved:
    text: A thread takes prompts, revisions and annotations until it is resolved, and then refuses them with `thread_resolved`.
    per: ${request.params.id}
    model:
      - set: review.thread to thread.create where !has(request.params.sessionId)
        per: ${frame.thread.id}
        value: pending
      - set: review.thread to thread.resolve
        value: resolved
      - report: review.thread | review.state to thread.revise | thread.annotate | thread.resolve | agent.prompt
        value: pending
      - report: review.error where frame.code == 'thread_resolved'
        value: resolved

  review.thread.stays_readable:
    text: A resolved thread can be read, and `thread_resolved` comes before any other reason to refuse a change.
    scenario:
      - do: open_thread
      - send: thread.resolve
      - assert: reply.type == 'review.thread' && reply.thread.status == 'resolved'
      - send: thread.revise
      - send: thread.annotate
      - send: thread.resolve
      - do: try_annotation
        with: {name: first, kind: note, quote: "§§§§ §§§§ §§§§"}
      - {do: refused_with, with: {code: thread_resolved}}
      - do: try_prompt
        with: {say: "${params.prompt} ${tag}"}
      - send: thread.get
      - assert: reply.type == 'review.thread'

  review.thread.deleted:
    text: A deleted thread is `not_found`, and so is its agent. Its session stays.
    scenario:
      - do: open_thread
      - send: thread.delete
        with: {params: {id: "${opened.id}"}}
      - assert: reply.type == 'review.done'
      - send: thread.get
        with: {params: {id: "${opened.id}"}}
      - {do: refused_with, with: {code: not_found}}
      - send: agent.get
        with: {params: {id: "${opened.id}"}}
      - {do: refused_with, with: {code: not_found}}
      - {send: thread.list, with: {params: {sessionId: "${opened.sessionId}"}}}
      - {send: attach, with: {sessionId: "${opened.sessionId}"}}
      - assert: reply.success

  review.thread.on_session:
    text: >-
      A session has one pending thread at most. Through it, an answer that was given over `core` can be
      commented on by its `messageId`.
    scenario:
      - do: start_session
      - do: whole_run
        with: {say: "${params.prompt}"}
      - assume: last_message.role == 'assistant' && last_message.text.trim() != ''
      - let: {answer: {id: "${last_message.messageId}", text: "${last_message.text}"}}
      - send: thread.create
        with: {params: {sessionId: "${session}"}}
      - assert: reply.type == 'review.thread' && reply.thread.sessionId == session && reply.thread.workspace.repoRoot == cwd
      - send: thread.create
        conn: b
        with: {params: {sessionId: "${a.session}"}}
      - assert: reply.type == 'review.thread' && reply.thread.id == a.thread
      - do: comment_on_answer
        with: {name: first, say: "${params.prompt}"}
      - assert: reply.type == 'review.state' && reply.state.comments.map(c, c.messageId) == [answer.id]

  review.thread.read_over_core:
    text: An answer in a thread is a durable `message` of the thread's session, with the same id and text.
    scenario:
      - do: get_answer
      - send: attach
        conn: b
        with: {sessionId: "${opened.sessionId}", fromSeq: 0}
      - assert: >-
          b.received.exists(e, e.type == 'message' && e.messageId == answer.id && e.text.startsWith(answer.text))

  review.refusal.changes_nothing:
    text: A command that is refused leaves the thread and its agent's state as they were.
    scenario:
      - do: get_answer
      - do: comment_on_answer
        with: {name: first, say: "${params.prompt}"}
      - do: read_agent
      - let: {agent_before: "${reply.state}"}
      - do: read_thread
      - let: {thread_before: "${reply.thread}"}
      - send: agent.prompt
        with: {params: {id: "${thread}", text: "${params.prompt}", retry: "${tag}"}}
      - assume: reply.type == 'review.error'
      - do: try_comment
        with: {name: first, say: Changed., quote: "§§§§ ${tag} §§§§"}
      - assume: reply.type == 'review.error'
      - do: try_annotation
        with: {name: second, kind: comment, quote: "§§§§ ${tag} §§§§"}
      - assume: reply.type == 'review.error'
      - do: read_agent
      - do: agent_is_as_before
      - do: read_thread
      - assert: >-
          ['id', 'status', 'sessionId', 'workspace', 'artifact', 'revisions', 'annotations']
          .all(name, reply.thread[name] == thread_before[name])
