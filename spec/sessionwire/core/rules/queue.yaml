capability: core

rules:
  core.queue.restored:
    text: A `cancel` or `dequeue` that succeeds says in `restored` what it took back, even if that is nothing.
    on: response to cancel | dequeue where frame.success
    assert: has(frame.restored)

  core.queue.steers:
    text: Messages sent during a run enter the history once each, in the order in which they were accepted.
    scenario:
      - do: start_session
      - do: start_run
        with: {say: "${params.long_prompt}"}
      - send: user_message
        with: {text: "${params.prompt} ${tag}-one"}
      - send: user_message
        with: {text: "${params.prompt} ${tag}-two"}
      - await: message where frame.role == 'user'
        since: prompt
        within: ${params.turn_timeout}
      - expect: message where frame.role == 'user' && frame.text.contains(tag + '-two')
        since: prompt
        within: ${params.turn_timeout}
        unless: error
      - let: {said: "${received.filter(e, e.type == 'message' && e.role == 'user').map(e, e.text).join(' ')}"}
      - assert: size(said.split(tag + '-one')) == 2 && said.split(tag + '-one')[1].contains(tag + '-two')

  core.queue.dequeue:
    text: After `dequeue`, a queued message has either been handed back or enters the history, never both.
    scenario:
      - do: start_session
      - do: queue_a_message
      - send: dequeue
      - do: account_for_queued

  core.queue.outlives_connection:
    text: A queued message enters the history even if the connection that sent it drops.
    scenario:
      - do: start_session
      - do: join_a
        conn: b
      - do: queue_a_message
      - drop: cleanly
      - expect: message where frame.role == 'user' && frame.text.contains(tag + '-queued')
        conn: b
        within: ${params.turn_timeout}
        unless: error

  core.queue.dequeue_idle:
    text: "`dequeue` on an idle session succeeds, and hands back nothing."
    scenario:
      - do: start_session
      - send: dequeue
      - assert: reply.success && (!has(reply.restored) || reply.restored == [])

  core.cancel.restores:
    text: After `cancel`, a queued message has either been handed back or is in the history, never both.
    scenario:
      - do: start_session
      - do: queue_a_message
      - send: cancel
      - do: account_for_queued

  core.cancel.stops:
    text: Once `cancel` has succeeded the agent writes nothing more, and the session becomes idle.
    scenario:
      - do: start_session
      - do: start_run
        with: {say: "${params.long_prompt}"}
      - send: cancel
      - assume: reply.success
      - await: response where frame.id == reply.id
        as: stopped
      - do: finish_run
      - never: message_start | text_delta | thinking_delta | tool_call
        since: stopped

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
    scenario:
      - do: start_session
      - do: start_run
        with: {say: "${params.long_prompt}"}
      - send: cancel
      - assume: reply.success
      - do: finish_run
      - never: message where has(frame.error)
        since: prompt

  core.cancel.idle:
    text: "`cancel` on an idle session fails."
    scenario:
      - do: start_session
      - send: cancel
      - assert: "!reply.success"

  core.cancel.spares_next_run:
    text: A `cancel` on an idle session does not cut the next run short.
    scenario:
      - do: start_session
      - send: cancel
      - do: whole_run
        with: {say: "${params.long_prompt}"}
      - do: answer_is_whole

routines:
  # The first steer shows that steering works at all, which is for core.queue.steers to demand.
  queue_a_message:
    - do: start_run
      with: {say: "${params.long_prompt}"}
    - send: user_message
      with: {text: "${params.long_prompt} ${tag}-kept"}
    - await: message where frame.role == 'user' && frame.text.contains(tag + '-kept')
      within: ${params.turn_timeout}
      unless: error
    - send: user_message
      with: {text: "${params.prompt} ${tag}-queued"}
    - assume: reply.success

  account_for_queued:
    - assume: reply.success && has(reply.restored)
    - let: {handed_back: "${reply.restored.exists(text, text.contains(tag + '-queued'))}"}
    - do: finish_run
    - await: message where frame.role == 'user'
      since: prompt
    - expect: message where frame.role == 'user' && (handed_back || frame.text.contains(tag + '-queued'))
      since: prompt
      within: ${params.turn_timeout}
      unless: error
    - never: message where handed_back && frame.role == 'user' && frame.text.contains(tag + '-queued')
      since: prompt
