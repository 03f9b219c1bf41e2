capability: review

rules:
  review.thread.created:
    text: A new thread is pending at revision 1, any connection can list and read it, and its agent is idle and empty.
    scenario:
      - do: open_thread
      - assert: opened.status == 'pending' && opened.revisions.map(r, r.revision) == [1] && opened.annotations == []
      - send: thread.list
        conn: b
        with: {params: {sessionId: "${opened.sessionId}"}}
      - assert: reply.type == 'review.threads' && reply.threads.map(t, t.id) == [opened.id]
      - send: thread.get
        conn: b
        with: {params: {id: "${opened.id}"}}
      - assert: reply.type == 'review.thread' && reply.thread == opened
      - do: read_agent
      - assert: reply.state.phase.kind == 'idle' && reply.state.messages == [] && reply.state.comments == []

  review.thread.not_found:
    text: A command on an unknown thread is refused with `not_found`.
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

  review.thread.revisions:
    text: A revision takes the next number and keeps the one before it readable, and later messages name it.
    scenario:
      - do: open_thread
      - let: {content: "Second thoughts. ${awkward}${tag}"}
      - send: thread.revise
        with: {params: {id: "${thread}", content: "${content}"}}
      - assert: reply.type == 'review.thread' && reply.thread.revisions.map(r, r.revision) == [1, 2]
      - assert: reply.thread.artifact.content == content
      - send: thread.get
        with: {params: {id: "${thread}", revision: 1}}
      - assert: reply.type == 'review.thread' && reply.thread.artifact.content == opened.artifact.content
      - do: submit
        with: {say: "${params.prompt} ${tag}"}
      - do: settle
      - assert: reply.state.messages.all(m, m.revision == 2)

  review.thread.resolved:
    text: A resolved thread can be read, and refuses a prompt, a revision and an annotation with `thread_resolved`.
    scenario:
      - do: open_thread
      - send: thread.resolve
      - assert: reply.type == 'review.thread' && reply.thread.status == 'resolved'
      - do: try_prompt
        with: {say: "${params.prompt} ${tag}"}
      - {do: refused_with, with: {code: thread_resolved}}
      - send: thread.revise
      - {do: refused_with, with: {code: thread_resolved}}
      - send: thread.annotate
      - {do: refused_with, with: {code: thread_resolved}}
      - send: thread.get
        with: {params: {id: "${thread}"}}
      - assert: reply.type == 'review.thread' && reply.thread.status == 'resolved'

  review.thread.deleted:
    text: A deleted thread is `not_found`, and so is its agent.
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
      - assert: reply.type == 'review.thread' && reply.thread.sessionId == session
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
      - assert: reply.state == agent_before
      - do: read_thread
      - assert: reply.thread == thread_before
