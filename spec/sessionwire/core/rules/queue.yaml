capability: core

rules:
  core.run.prompt_once:
    text: >-
      A message that is accepted is handed back or enters the history, once and unaltered. Those that steer a
      run keep their order.
    needs: spends
    per: ${session}
    model:
      - start: attached where frame.head == 0
        per: ${frame.sessionId}
      - put: response to user_message where frame.success
        value: ${request.text.trim()}
        # In pim, a message that comes before the run has really begun becomes a later run of its own.
        ordered: writing
      - take: message where frame.role == 'user' && read_from == 0
        id: ${frame.seq}
        value: ${frame.text}
        joined: "\n\n"
      - take: response to cancel | dequeue where frame.success
        each: ${frame.restored}
        value: ${item}
        joined: "\n\n"
      # After a model call has failed, the queue may wait for the next run.
      - due: >-
          session_state where frame.status == 'idle' && frame.writable && read_from == 0
          && (last_seq == 0 || !has(last_message.error))
        until: attached | session_state
      # A server may leave an empty text out of a merged message, and add a line to `restored` for each file.
      - forget: >-
          user_message where frame.text.trim() == '' || frame.attachments.exists(a, !a.id.startsWith('no-such-upload-'))
      # A run that cannot start takes its message with it, and pim's history ends when a session is moved.
      - forget: error
      - forget: set_cwd

  core.queue.restored:
    text: A `cancel` or `dequeue` that succeeds says in `restored` what it took back, even if that is nothing.
    on: response to cancel | dequeue where frame.success
    assert: has(frame.restored)

  core.queue.steers:
    text: All that is waiting becomes one user message, with a blank line between the parts.
    scenario:
      - do: start_session
      - do: fill_queue
      - await: message where frame.role == 'user' && frame.text.contains(tag + '-1')
        within: ${params.turn_timeout}
        unless: error
        as: merged
      - assert: merged.text == queued.join('\n\n')

  core.queue.next_step:
    text: A message that steers enters the history before the next model call, and not only when the run ends.
    scenario:
      - do: start_session
      - do: start_run
        with: {say: "${params.tool_prompt}"}
      - await: message_start
        since: prompt
        within: ${params.turn_timeout}
        unless: error
      - send: user_message
        with: {text: "${params.prompt} ${tag}-1"}
      - await: response where frame.id == reply.id && frame.success
      - assume: "!received.exists(e, e.type == 'turn_end')"
      - await: tool_end
        within: ${params.turn_timeout}
        unless: turn_end
      - do: finish_run
      - assert: received.filter(e, e.type == 'message').map(e, e.role).slice(0, 3) == ['user', 'assistant', 'user']

  core.queue.dequeue:
    text: "`dequeue` hands back the whole queue, whichever of the session's clients asks."
    scenario:
      - do: start_session
      - do: join_a
        conn: b
      - do: fill_queue
      - send: dequeue
        conn: b
      - let: {restored: "${reply.restored}"}
      - do: still_writing
      - assert: restored.join('\n\n') == queued.join('\n\n')
      - send: dequeue
      - assert: reply.restored == []

  core.queue.outlives_connection:
    text: A queued message enters the history even if the connection that sent it drops.
    scenario:
      - do: start_session
      - do: fill_queue
      - drop: cleanly
      - pause: 50ms
      - do: join_a
        conn: b
      - expect: message where frame.role == 'user' && frame.text.contains(tag + '-3')
        conn: b
        within: ${params.turn_timeout}
        unless: error

  core.queue.dequeue_idle:
    text: "`dequeue` on an idle session hands back nothing, whatever waits in another."
    scenario:
      - do: start_session
      - do: start_session
        conn: b
      - do: fill_queue
      - send: dequeue
        conn: b
        with: {sessionId: "${a.session}"}
      - assert: reply.restored == []

  core.cancel.restores:
    text: "`cancel` hands back the whole queue, and nothing of it is then run."
    scenario:
      - do: start_session
      - do: fill_queue
      - send: cancel
      - assume: reply.success
      - {await: "response where frame.id == reply.id", as: stopped}
      - do: finish_run
      - never: message_start | error
        since: stopped
        for: 100ms
      - assume: size(received.filter(e, e.type == 'message' && e.role == 'user')) == 1
      - assert: stopped.restored.join('\n\n') == queued.join('\n\n')
      - send: dequeue
      - assert: reply.restored == []

  core.cancel.stops:
    text: Once `cancel` has succeeded, the agent writes nothing more until it is sent another message.
    needs: spends
    remember:
      live:  # The message and the tool that were under way when `cancel` was sent.
        message_start | text_delta | thinking_delta: ${frame.messageId}
        tool_call | tool_update: ${frame.callId}
        attached: null
      doomed:
        cancel: ${live}
        attached | message_start: null
      stopped:
        response to cancel where frame.success && alone: ${doomed}
        attached | message_start: null
    on: text_delta | thinking_delta | tool_update
    assert: "stopped != (has(frame.callId) ? frame.callId : frame.messageId)"

  core.cancel.ends_run:
    text: "`cancel` ends the run, at whatever point it comes."
    given:
      point: {enum: [session_state, message_start, tool_call, tool_end, turn_end]}
    scenario:
      - do: start_session
      - do: start_run
        with: {say: "${params.tool_prompt}"}
      - await: >-
          session_state | message_start | tool_call | tool_end | turn_end where frame.type == point
        since: prompt
        within: ${params.turn_timeout}
        unless: session_state where frame.status == 'idle' && last_seq > 0
      - send: cancel
      - assume: reply.success
      - {await: "response where frame.id == reply.id", as: stopped}
      - expect: session_state where frame.status == 'idle'
        since: began
      - never: message_start | text_delta | thinking_delta | tool_call
        since: stopped
        for: 100ms
      - never: message where has(frame.error)
        since: prompt

  core.cancel.interrupts:
    text: "`cancel` interrupts the answer; it does not wait for its end."
    scenario:
      - do: start_session
      - do: start_writing
      - send: cancel
        wait: false
        as: stop
      - send: unwatch_subagent
      - pause: 200ms
      - send: unwatch_subagent
      - let: {so_far: "${size(received.filter(e, e.type == 'text_delta').map(e, e.delta).join(''))}"}
      - await: response where frame.id == stop.id && frame.success
        since: stop
        within: ${params.turn_timeout}
        unless: response where frame.id == stop.id
      - do: finish_run
      - never: >-
          message where frame.role == 'assistant' && frame.text.contains(params.long_answer_end)
          && so_far * 3 < size(frame.text) * 2
        since: prompt

  core.cancel.busy:
    text: Any client of a session can cancel its run; `cancel` fails only if the run has ended.
    scenario:
      - do: start_session
      - do: join_a
        conn: b
      - do: start_writing
      - send: cancel
        conn: b
      - let: {stopped: "${reply.success}"}
      - await: response where frame.id == reply.id
        conn: b
        as: answered
      - do: finish_run
      - never: text_delta | thinking_delta where !stopped
        conn: b
        since: answered

  core.cancel.not_an_error:
    text: A cancelled run is not recorded as a failure.
    needs: spends
    remember:
      meant_to_fail:
        initially: true
        attached: true
        message where frame.role == 'user': ${params.failing_prompt != null && frame.text.contains(params.failing_prompt)}
      failure:
        cancel: null
        message where has(frame.error) && !meant_to_fail: ${frame.error}
    on: response to cancel where frame.success && alone && !meant_to_fail
    assert: failure == null

  core.cancel.idle:
    text: "`cancel` on an idle session fails."
    scenario:
      - do: start_session
      - send: cancel
      - assert: "!reply.success"

  core.cancel.spares_next_run:
    text: A `cancel` after a run has ended fails, and no `cancel` cuts a later run short.
    scenario:
      - do: start_session
      - send: cancel
      - do: whole_run
        with: {say: "${params.long_prompt}"}
      - do: answer_is_whole
      - send: cancel
      - assert: "!reply.success"
      - do: start_writing
      - send: cancel
      - do: finish_run
      - send: cancel
      - assert: "!reply.success"
      - do: whole_run
        with: {say: "${params.long_prompt}"}
      - do: answer_is_whole

routines:
  # Names `queued`: texts, two of them equal, that were accepted while the first model call was still going on.
  fill_queue:
    - do: start_writing
    - let:
        queued:
          - ${params.prompt} ${tag}-1
          - ${params.prompt} ${awkward}${tag}-2
          - ${params.prompt} ${tag}-3
          - ${params.prompt} ${tag}-3
    - {send: user_message, with: {text: "${queued[0]}"}}
    - assert: reply.success
    - {send: user_message, with: {text: "${queued[1]}"}}
    - assert: reply.success
    - {send: user_message, with: {text: "${queued[2]}"}}
    - assert: reply.success
    - {send: user_message, with: {text: "${queued[3]}"}}
    - assert: reply.success
    - do: still_writing

  still_writing:
    - send: unwatch_subagent
    - await: response where frame.id == reply.id
    - assume: "!received.exists(e, e.type in ['message_retire', 'turn_end'])"
    - await: text_delta | thinking_delta
      unless: message_retire | turn_end
      within: ${params.turn_timeout}
