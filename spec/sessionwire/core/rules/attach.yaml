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

  core.attach.starts:
    text: An attach that names no session succeeds, unless it names a directory that cannot be used.
    on: response to attach where !has(request.sessionId) && (!has(request.cwd) || request.cwd in seen.cwd)
    assert: frame.success

  core.attach.fresh:
    text: An attach that names no session starts a new one, which is idle and has no history.
    remember:
      is_new:
        attached: ${!(frame.sessionId in seen.session)}
    on: session_state where just_joined && !has(joining.sessionId)
    assert: is_new && head == 0 && last_seq == 0 && frame.status == 'idle' && frame.cost == 0

  core.attach.cwd:
    text: A new session works in the directory that was asked for.
    on: attached where !has(joining.sessionId) && joining.cwd in seen.dirs
    assert: frame.cwd == joining.cwd

  core.attach.default_cwd:
    text: A new session that is given no directory works in the server's own, which is always the same.
    model:
      - report: >-
          attached where !has(joining.sessionId) && !has(joining.cwd)
          && (!has(joining.like) || joining.like.startsWith('no-such-session-'))
        value: ${frame.cwd}

  core.attach.joins:
    text: Any number of clients can join a session, whatever `cwd` and `like` say.
    scenario:
      - do: start_session
      - do: find_other_dir
      - send: attach
        conn: b
        with: {sessionId: "${a.session}", cwd: "${other_dir}", like: "no-such-session-${tag}"}
      - assert: reply.success
      - send: attach
        conn: c
        with: {like: "no-such-session-${tag}"}
      - assume: reply.success
      - do: change_settings
        conn: c
      - send: attach
        conn: c
        with: {sessionId: "${a.session}", cwd: "/no/such/directory/${tag}", like: "${c.session}"}
      - assert: reply.success
      - send: attach
        with: {sessionId: "${a.session}"}
      - assert: reply.success

  core.attach.unknown:
    text: An attach to a session that does not exist fails, and the earlier attachment stays in force.
    scenario:
      - do: start_session
      - send: attach
        with: {sessionId: "no-such-session-${tag}"}
      - assert: "!reply.success"
      - send: attach
        with: {sessionId: "${session.substring(0, size(session) - 1)}~"}
      - assert: "!reply.success"
      - do: still_attached

  core.attach.bad_cwd:
    text: An attach that would start a session in a directory that does not exist fails, and changes nothing.
    scenario:
      - do: start_session
      - send: attach
        with: {cwd: "/no/such/directory/${tag}"}
      - assert: "!reply.success"
      - do: still_attached

  core.attach.like:
    text: A session started `like` another takes its model and thinking level, and its directory unless given one.
    scenario:
      - do: start_session
      - do: find_other_dir
      - send: attach
        with: {cwd: "${other_dir}"}
      - assume: reply.success
      - do: change_settings
      - send: attach
        conn: b
        with: {like: "${a.session}"}
      - assume: reply.success
      - assert: b.cwd == a.cwd && b.model == a.model && b.thinking == a.thinking
      - send: set_cwd
        with: {value: "${a.home}"}
      - assume: reply.success
      - send: attach
        conn: c
        with: {like: "${a.session}"}
      - assume: reply.success
      - assert: c.cwd == a.cwd
      - send: attach
        conn: c
        with: {like: "${a.session}", cwd: "${other_dir}"}
      - assume: reply.success
      - assert: c.model == a.model && c.thinking == a.thinking
      # The copies have settings of their own, which the models of the settings then check.
      - do: change_settings
        conn: b
      - do: join_a
        conn: c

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
      - do: whole_run
        with: {say: "${params.tool_prompt}"}
      - let: {known: "${last_seq}"}
      - send: attach
        conn: b
        with: {sessionId: "${a.session}", fromSeq: "${known}"}
      - assume: reply.success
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
        with: {say: "${params.tool_prompt}"}
      - never: message | message_start | text_delta | tool_call | turn_end | picker_invalidate
        conn: b
        since: left

  core.attach.snapshot:
    text: A client that joins mid-run is sent the text and the reasoning so far of the message being written.
    scenario:
      - do: start_session
      - do: start_run
        with: {say: "${params.long_prompt}"}
      - await: text_delta where frame.delta != ''
        since: prompt
        within: ${params.turn_timeout}
        unless: session_state where frame.status == 'idle' && last_seq > 0
        as: early
      - pause: 50ms
      - assume: size(received.filter(e, e.type == 'message_start' && e.messageId == early.messageId)) == 1
      - let: {before: "${received.filter(e, has(e.delta) && e.messageId == early.messageId)}"}
      - do: join_a
        conn: b
      - let: {snapshot: "${b.received}"}
      - send: unwatch_subagent
      - assume: status != 'idle' && !(received + snapshot).exists(e, e.type == 'message' && e.role == 'assistant')
      - assert: >-
          ['text_delta', 'thinking_delta'].all(kind,
          (snapshot.filter(e, e.type == kind && e.messageId == early.messageId).map(e, e.delta) + [''])[0]
          .startsWith(before.filter(e, e.type == kind).map(e, e.delta).join('')))
      - assert: snapshot.exists(e, e.type == 'session_state' && e.status != 'idle')

  core.attach.calls:
    text: A client that joins while a tool runs is sent the call.
    scenario:
      - do: start_session
      - send: list_models
        conn: b
      - do: start_run
        with: {say: "${params.tool_prompt}"}
      - await: tool_call
        since: prompt
        within: ${params.turn_timeout}
        unless: session_state where frame.status == 'idle' && last_seq > 0
      - let: {running: "${received.filter(e, e.type == 'tool_call').map(e, e.callId)}"}
      - do: join_a
        conn: b
      - assert: running.all(id, b.received.exists(e, e.type in ['tool_call', 'tool_result'] && e.callId == id))

routines:
  still_attached:
    - send: dequeue
    - assert: reply.success
    - send: set_thinking
    - assert: reply.success
