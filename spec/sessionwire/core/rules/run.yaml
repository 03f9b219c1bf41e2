capability: core

rules:
  core.run.answers:
    text: >-
      Whatever happened to a session before, a message sent to it enters the history and is answered by
      the agent.
    after_every_plan: true
    scenario:
      # pim stops reporting a session's history after `set_cwd`; core.settings.move_keeps_history covers that.
      - assume: "!(true in seen.moved)"
      - send: attach
        with: {sessionId: "${size(seen.session) > 0 ? seen.session[0] : null}", fromSeq: 0}
      - assume: reply.success
      - await: session_state where frame.status == 'idle'
        within: ${params.turn_timeout}
        unless: error
      - send: user_message
        with: {text: "${params.prompt} ${awkward}${tag}"}
      - assert: reply.success
      - expect: message where frame.role == 'user' && frame.text.contains(tag)
        within: ${params.turn_timeout}
        unless: error
      - expect: message where frame.role == 'assistant'
        within: ${params.turn_timeout}
        unless: error

  core.run.prompt_once:
    text: A message enters the history once.
    scenario:
      - do: start_session
      - do: whole_run
        with: {say: "${params.prompt}"}
      - assert: size(received.filter(e, e.type == 'message' && e.role == 'user' && e.text.contains(tag))) <= 1

  core.run.announced:
    text: A run is announced by a `session_state` that is not idle.
    scenario:
      - do: start_session
      - send: user_message
      - assume: reply.success
      - expect: session_state where frame.status != 'idle'
        unless: error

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

  core.run.reports:
    text: Each run has at least one `turn_end`, since each of its steps has one.
    scenario:
      - do: start_session
      - do: whole_run
        with: {say: "${params.prompt}"}
      - expect: turn_end
        since: prompt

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

  core.run.not_cut_short:
    text: A run is not cut short when the connection that started it drops.
    scenario:
      - do: start_session
      - do: join_a
        conn: b
      - do: start_writing
      - drop: abruptly
      - await: session_state where frame.status != 'idle'
        conn: b
        since: prompt
        as: began
      - do: finish_run
        conn: b
      - await: message where frame.role == 'assistant'
        conn: b
        since: prompt
      - do: answer_is_whole
        conn: b

  core.run.shared:
    text: Every client of a session sees its runs live, whoever started them.
    scenario:
      - do: start_session
      - do: join_a
        conn: b
      - do: whole_run
        with: {say: "${params.prompt}"}
      - await: turn_end
        since: prompt
      - expect: turn_end
        conn: b
        since: prompt
      - assert: b.received.exists(e, e.type == 'text_delta') == a.received.exists(e, e.type == 'text_delta')

  core.run.failure:
    text: A model call that fails is recorded as an assistant message with an `error`.
    scenario:
      - do: start_session
      - do: whole_run
        with: {say: "${params.failing_prompt}"}
      - expect: message where frame.role == 'assistant' && has(frame.error)
        since: prompt

  core.run.elapsed:
    text: An idle state has no `turnElapsedMs`.
    on: session_state where frame.status == 'idle'
    assert: "!has(frame.turnElapsedMs)"
