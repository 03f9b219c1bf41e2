capability: review

# A watch may begin at any moment, so each flow starts by taking the first move as it finds it.

x-moves:
  - &queued agent.submission where frame.status == 'queued'
  - &running agent.submission where frame.status == 'running'
  - &completed agent.submission where frame.status == 'completed'
  - &failed agent.submission where frame.status == 'failed'
  - &start agent.turn where frame.turn.kind == 'starting' && !frame.turn.cancelled
  - &call_off agent.turn where frame.turn.kind == 'starting' && frame.turn.cancelled
  - &ready agent.turn where frame.turn.kind == 'running'
  - &stop agent.turn where frame.turn.kind == 'stopping'
  - &finish agent.turn where frame.turn.kind == 'idle'

rules:
  review.submission.lifecycle:
    text: >-
      A submission is queued, runs, and then completes or fails. Only one that failed is queued again, and
      one that is queued fails only if its server stops.
    per: ${frame.submissionId}
    reset: review.done
    flow:
      unseen: {*queued : queued, *running : running, *completed : completed, *failed : failed}
      queued: {*running : running, *failed : failed}
      running: {*completed : completed, *failed : failed}
      failed: {*queued : queued}
      completed:

  review.submission.one_at_a_time:
    text: A thread starts no submission until the one that is running has completed or failed.
    per: ${frame.threadId}
    reset: review.done
    flow:
      free: {*running : taken, *completed : free, *failed : free}
      taken: {*completed : free, *failed : free}

  review.turn.lifecycle:
    text: >-
      A turn starts, runs and ends. If it is cancelled while it starts it never runs, and if it is cancelled
      while it runs it is stopping until it ends.
    per: ${frame.threadId}
    reset: review.done
    flow:
      unseen: {*start : starting, *call_off : called_off, *ready : running, *stop : stopping, *finish : idle}
      idle: {*start : starting}
      starting: {*ready : running, *call_off : called_off, *finish : idle}
      called_off: {*finish : idle}
      running: {*stop : stopping, *finish : idle}
      stopping: {*finish : idle}

  review.state.one_running:
    text: A state shows one running submission at most, and then its phase is `running` or `permission`.
    on: review.state where has(frame.state.submissions)
    assert: >-
      size(frame.state.submissions.filter(s, s.status == 'running'))
      <= (frame.state.phase.kind in ['running', 'permission'] ? 1 : 0)

  review.state.mirrors_submissions:
    text: Each submission has one complete user message, with its id and its text.
    on: review.state where has(frame.state.submissions)
    assert: >-
      frame.state.submissions.all(s, frame.state.messages.exists_one(m,
      m.id == s.id && m.role == 'user' && m.complete && m.text == s.prompt))

  review.state.consistent:
    text: >-
      A state that has a submission names its agent. Each tool call belongs to a submission, and is open only
      while one runs, as is a turn.
    on: review.state where has(frame.state.submissions) && size(frame.state.submissions) > 0
    assert: >-
      has(frame.state.harness) && frame.state.tools.all(t, frame.state.submissions.exists(s, s.id == t.turnId))
      && (frame.state.phase.kind in ['running', 'permission']
      || (frame.state.turn.kind == 'idle' && !frame.state.tools.exists(t, t.status in ['pending', 'in_progress'])))

  review.submission.kept:
    text: A submission that a prompt's answer shows is in every later state, with the same text.
    model:
      - set: review.state to agent.prompt
        each: &submissions "${has(frame.state.submissions) ? frame.state.submissions : []}"
        per: ${[frame.state.threadId, item.id]}
        value: ${item.prompt}
      - list: review.state
        each: *submissions
        per: ${[frame.state.threadId, item.id]}
        value: ${item.prompt}
        filter: key[0] == frame.state.threadId

  review.watch.only_after_asking:
    text: A connection that has never sent `thread.watch` hears of no change.
    remember:
      has_watched: {initially: false, thread.watch: true}
    on: thread.updated | agent.updated | agent.submission | agent.turn
    assert: has_watched

  review.watch.told:
    text: A watcher hears of what another connection does to the thread, and of every move that follows.
    scenario:
      - do: open_thread
      - send: thread.revise
        conn: b
        with: {params: {id: "${a.thread}", content: "${tag}"}}
        as: revising
      - assume: reply.type == 'review.thread'
      - expect: thread.updated where frame.threadId == thread
        since: revising
      - do: submit
        conn: b
        with: {say: "${params.prompt} ${tag}"}
      - expect: agent.updated where frame.threadId == thread
        since: submitting
      - expect: agent.submission where frame.submissionId == submitted.id && frame.status == 'queued'
        since: submitting
      - expect: agent.turn where frame.turn.kind == 'starting'
        since: submitting
      - expect: agent.submission where frame.status in ['completed', 'failed']
        since: submitting
        within: ${params.turn_timeout}
      - expect: agent.turn where frame.turn.kind == 'idle'
        since: submitting
      - assert: >-
          !received.exists(e, e.type == 'agent.submission' && e.status == 'completed')
          || received.exists(e, e.type == 'agent.turn' && e.turn.kind == 'running')
      - do: try_annotation
        conn: b
        with: {name: aside, kind: note, quote: "${tag}"}
      - assume: reply.type == 'review.thread'
      - expect: thread.updated where frame.threadId == thread

  review.watch.ends:
    text: A connection hears nothing of a thread after `thread.unwatch`, or after it watches another.
    remember:
      overlapped:
        thread.watch | thread.unwatch: ${size(pending) > 0}
      watched:
        review.done to thread.watch | thread.unwatch: "${overlapped ? null : request.type == 'thread.watch' ? request.params.id : ''}"
    on: thread.updated | agent.updated | agent.submission | agent.turn where watched != null && !('thread.watch' in pending)
    assert: frame.threadId == watched

  review.watch.goes_on:
    text: A watch outlasts an `attach`, a watch that is refused, and the end of other connections' watches.
    scenario:
      - send: thread.create
      - assume: reply.type == 'review.thread'
      - {send: thread.unwatch, conn: b}
      - assert: reply.type == 'review.done'
      - {do: watch_thread, conn: b}
      - {send: thread.unwatch, conn: b}
      - assert: reply.type == 'review.done'
      - {do: watch_thread, conn: c}
      - {send: thread.create, conn: c}
      - {send: thread.watch, conn: c, with: {params: {id: "${c.thread}"}}}
      - send: thread.watch
      - assert: reply.type == 'review.done'
      - do: start_session
      - {send: thread.watch, with: {params: {id: "${tag}"}}}
      - {send: thread.revise, as: revising}
      - assume: reply.type == 'review.thread'
      - {expect: thread.updated where frame.threadId == thread, since: revising}
      - {send: thread.unwatch, conn: b}
      - {send: thread.unwatch, conn: c}
