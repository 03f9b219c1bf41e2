capability: core

rules:
  core.run.answers:
    text: >-
      Whatever happened to a session before, a message sent to it enters the history and is answered by
      the agent, and a client that then joins is sent the history and nothing live.
    after_every_plan: true
    scenario:
      # pim stops reporting a session's history after `set_cwd`; core.settings.move_keeps_history covers that.
      - send: attach
        with: {sessionId: "${size(seen.session) > 0 && !(seen.session[0] in seen.moved) ? seen.session[0] : null}", fromSeq: 0}
      # Until its first answer, a session that has no client may be forgotten.
      - assert: reply.success || !seen.answered.exists(id, id == seen.session[0])
      - assume: reply.success
      - await: session_state where frame.status == 'idle'
        within: ${params.turn_timeout}
        unless: error
      - send: list_sessions
      - send: user_message
        with: {text: "${params.prompt} ${awkward}${tag}"}
        as: prompt
      - assert: reply.success
      - expect: message where frame.role == 'user' && frame.text.contains(tag)
        within: ${params.turn_timeout}
        unless: error
      - expect: message where frame.role == 'assistant'
        within: ${params.turn_timeout}
        unless: error
        as: answer
      - assert: answer.text != '' || has(answer.toolCalls) || has(answer.error)
      - await: session_state where frame.status == 'idle'
        within: ${params.turn_timeout}
        unless: error
      - send: list_sessions
      - let: {known: "${last_seq}"}
      - send: attach
        conn: b
        with: {sessionId: "${a.session}", fromSeq: 0}
      - assert: reply.success && b.head >= known
      - never: text_delta | thinking_delta | tool_call | turn_end where b.status == 'idle' && b.last_seq == known
        conn: b
      - drop: cleanly
        conn: b

  core.run.announced:
    text: A run is announced by a `session_state` that is not idle, before anything is written.
    needs: spends
    on: message_start | text_delta | thinking_delta | tool_call where batch == null
    assert: status != 'idle'

  core.run.ends:
    text: A session that is busy makes progress or becomes idle; it never hangs.
    needs: spends
    reset: attached
    flow:
      idle:
        session_state where frame.status != 'idle': busy
        session_state | message | tool_result | text_delta | thinking_delta | tool_update: idle
      busy:
        within: ${params.turn_timeout}
        session_state where frame.status == 'idle': idle
        session_state | message | tool_result | text_delta | thinking_delta | tool_update: busy

  core.run.replies:
    text: A run that nobody cancels does not end on a user message or a tool's result; the agent is called on it.
    needs: spends
    reset: attached | error
    flow:
      answered:
        message | tool_result where frame.type == 'tool_result' || frame.role == 'user': asked
        message | tool_result | session_state: answered
      asked:
        message where frame.role == 'assistant': answered
        ? >-
          session_state where frame.status == 'idle' && batch == null && frame.writable
          && session in seen.prompted && !(session in seen.cancelled + seen.moved)
        : overdue
        session_state where frame.status == 'idle': answered
        message | tool_result | session_state: asked
      overdue:
        within: ${params.reply_timeout}
        message | tool_result | session_state: answered

  core.run.not_cut_short:
    text: Nothing but a `cancel` in its own session cuts an answer short.
    needs: [spends, long_answer_end]
    on: >-
      message where frame.role == 'assistant' && !has(frame.error) && !has(frame.toolCalls)
      && last_message.role == 'user' && last_message.text.startsWith(params.long_prompt)
      && !last_message.text.contains('\n\n') && session in seen.prompted && !(session in seen.cancelled)
    assert: frame.text.contains(params.long_answer_end)

  core.run.reports:
    text: Each step of a run has one `turn_end`, the status is `tool` while tools run, and idle only at the end.
    scenario:
      - do: start_session
      - do: whole_run
        with: {say: "${params.tool_prompt}"}
      - expect: turn_end
        since: prompt
      - never: message_start
        since: ended
        for: 100ms
      - assert: >-
          size(received.filter(e, e.type == 'turn_end')) == size(received.filter(e, e.type == 'message' && e.role == 'assistant'))
      - assert: >-
          !received.exists(e, e.type == 'tool_call') || received.exists(e, e.type == 'session_state' && e.status == 'tool')

  core.run.duration:
    text: "`durationMs` counts from the start of the run, so it does not fall from one step to the next."
    needs: spends
    remember:
      before:
        initially: 0
        turn_end: ${frame.stats.durationMs}
        session_state where frame.status == 'idle' || batch != null: 0
        message where frame.role == 'user': 0
    on: turn_end
    assert: frame.stats.durationMs >= before

  core.run.cost:
    text: A session's `cost` includes that of every step so far.
    scenario:
      - do: start_session
      - do: whole_run
        with: {say: "${params.prompt}"}
      - do: whole_run
        with: {say: "${params.prompt}"}
      - let: {steps: "${received.filter(e, e.type == 'turn_end').map(e, double(e.stats.costUsd))}"}
      - assume: size(steps) > 1
      - do: join_a
        conn: b
      - assert: b.received.exists(e, e.type == 'session_state' && double(e.cost) >= (steps[0] + steps[1]) * 0.99)

  core.run.outlives_connection:
    text: A run goes on to its answer when the connection that started it drops.
    scenario:
      - do: start_session
      - do: start_run
        with: {say: "${params.long_prompt}"}
      - drop: abruptly
      - do: join_a
        conn: b
      - await: message where frame.role == 'user'
        conn: b
        within: ${params.turn_timeout}
      - expect: message where frame.role == 'assistant'
        conn: b
        within: ${params.turn_timeout}
        unless: error

  core.run.shared:
    text: Every client of a session sees its runs live and alike, whoever started them and whoever has left.
    scenario:
      - do: start_session
      - do: join_a
        conn: c
      - do: join_a
        conn: b
      - do: join_a
        conn: b
      - drop: cleanly
        conn: c
      - do: whole_run
        with: {say: "${params.tool_prompt}"}
      - expect: session_state where frame.status != 'idle'
        conn: b
        since: prompt
      - await: session_state where frame.status == 'idle'
        conn: b
      - send: unwatch_subagent
      - send: unwatch_subagent
        conn: b
      - assert: >-
          ['message_start', 'message_retire', 'tool_call', 'tool_end', 'turn_end'].all(kind,
          size(b.received.filter(e, e.type == kind)) == size(a.received.filter(e, e.type == kind)))
      - assert: >-
          ['text_delta', 'thinking_delta', 'tool_update'].all(kind,
          b.received.exists(e, e.type == kind) == a.received.exists(e, e.type == kind))

  core.run.failure:
    text: A model call that fails is recorded as an assistant message with an `error`.
    scenario:
      - do: start_session
      - do: whole_run
        with: {say: "${params.failing_prompt}"}
      - expect: message where frame.role == 'assistant' && has(frame.error)
        since: prompt
      # It leaves no mark on the next run, whether that is cancelled or goes well.
      - let: {failure: "${last_message.error}", earlier: "${size(received.filter(e, e.type == 'message' && has(e.error)))}"}
      - do: start_writing
      - send: cancel
      - do: finish_run
      - do: whole_run
        with: {say: "${params.prompt}"}
      - assert: size(received.filter(e, e.type == 'message' && has(e.error) && e.error == failure)) <= earlier

  core.run.elapsed:
    text: An idle state has no `turnElapsedMs`.
    on: session_state where frame.status == 'idle'
    assert: "!has(frame.turnElapsedMs)"
