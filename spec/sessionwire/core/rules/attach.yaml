capability: core

rules:
  core.attach.alone:
    text: While an `attach` is unanswered, a client sends no other `attach` and no command for a session.
    level: SHOULD
    on: client any except list_sessions | list_models | list_dirs | unwatch_subagent | reload
    assert: "!('attach' in pending)"

  core.attach.order:
    text: An attach that succeeds sends `attached`, then `replay` frames, the last with the state, then the response.
    flow:
      settled:
        attach: asked
        replay | session_state: settled
      asked:
        replay | session_state: asked
        attached: announced
        response to attach where !frame.success: settled
      announced:
        replay: replaying
      replaying:
        replay: replaying
        session_state: ready
      ready:
        replay | session_state: ready
        response to attach where frame.success: settled

  core.attach.named:
    text: An attach that names a session joins that session.
    on: response to attach where frame.success && has(request.sessionId)
    assert: session == request.sessionId

  core.attach.fresh:
    text: An attach that names no session starts a new one, which is idle and has no history.
    scenario:
      - send: attach
      - assert: reply.success
      - send: attach
        conn: b
      - assert: reply.success && b.session != a.session && b.last_seq == 0 && b.status == 'idle'

  core.attach.unknown:
    text: An attach to a session that does not exist fails, and the earlier attachment stays in force.
    scenario:
      - do: start_session
      - send: dequeue
      - assume: reply.success
      - send: attach
        with: {sessionId: "no-such-session-${tag}"}
      - assert: "!reply.success"
      - send: dequeue
      - assert: reply.success

  core.attach.bad_cwd:
    text: An attach that would start a session in a directory that does not exist fails.
    scenario:
      - send: attach
        with: {cwd: "/no/such/directory/${tag}"}
      - assert: "!reply.success"

  core.attach.like:
    text: A session started `like` another takes its directory, model and thinking level.
    scenario:
      - do: start_session
      - send: list_models
      - assume: size(reply.models) > 0
      - send: set_model
        with: {value: "${reply.models[size(reply.models) - 1].id}"}
        as: chosen
      - assume: reply.success && model == chosen.value
      - send: attach
        conn: b
        with: {like: "${a.session}"}
      - assume: reply.success
      - assert: b.cwd == a.cwd && b.model == a.model && b.thinking == a.thinking

  core.attach.head:
    text: "`head` is at least the `seq` of every durable event sent before the attach."
    scenario:
      - do: start_session
      - do: whole_run
        with: {say: "${params.prompt}"}
      - let: {known: "${last_seq}"}
      - do: join_a
        conn: b
      - assert: b.head >= known

  core.attach.leaves:
    text: After `attached`, nothing more arrives from the session that the connection was in before.
    scenario:
      - do: start_session
      - do: join_a
        conn: b
      - send: attach
        conn: b
        as: left
      - assume: reply.success && b.session != a.session
      - do: whole_run
        with: {say: "${params.prompt}"}
      - never: message | message_start | text_delta | turn_end
        conn: b
        since: left

  core.attach.snapshot:
    text: A client that joins mid-run is sent the text so far of the message being written.
    scenario:
      - do: start_session
      - do: start_run
        with: {say: "${params.long_prompt}"}
      - await: text_delta where frame.delta != ''
        since: prompt
        within: ${params.turn_timeout}
        unless: session_state where frame.status == 'idle' && last_seq > 0
        as: early
      - do: join_a
        conn: b
      - let: {snapshot: "${b.received}"}
      - send: unwatch_subagent
      - assume: status != 'idle' && !(received + snapshot).exists(e, e.type == 'message' && e.role == 'assistant')
      - assert: snapshot.exists(e, e.type == 'text_delta' && e.messageId == early.messageId && e.delta.contains(early.delta))
