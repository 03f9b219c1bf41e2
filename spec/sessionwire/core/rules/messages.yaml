capability: core

rules:
  core.message.lifecycle:
    text: Deltas for a message come after its `message_start` and before its `message_retire`.
    needs: spends
    per: ${frame.messageId}
    reset: attached
    flow:
      unknown:
        message_start: live
        message_retire: retired  # The client joined after the last delta.
      live:
        text_delta | thinking_delta: live
        message_start: live  # A client that fell behind is sent the message afresh.
        message_retire: retired
      retired:
        message_start: live  # A finished step with open calls is announced again to carry them.

  core.message.retire:
    text: A `message_retire` comes straight after the durable assistant message that replaces the live one.
    needs: spends
    remember:
      after_answer:
        message: ${frame.role == 'assistant'}
        attached | tool_result | notice | message_start | message_retire | text_delta | thinking_delta: false
    # A client that asked for events past the head is not sent the message.
    on: message_retire where read_from <= head
    assert: after_answer

  core.message.retired:
    text: A live message that has text is replaced by a durable one and retired, even if its run is cancelled.
    needs: spends
    reset: attached | error
    flow:
      settled:
        text_delta where read_from <= head && !(session in seen.moved): writing
        text_delta | message_retire | session_state: settled
      writing:
        session_state where batch != null: settled  # A client that fell behind may have missed it.
        session_state where session in seen.moved: settled  # `core.settings.move_keeps_history` has this.
        session_state where frame.status == 'idle': overdue
        message_retire: settled
        text_delta | session_state: writing
      overdue:
        within: ${params.reply_timeout}
        message_retire | text_delta | session_state: settled

  core.message.streamed:
    text: >-
      The deltas of a live message add up to the text and the reasoning of the durable one. A client that
      joined midway may miss some straight after its first.
    needs: spends
    per: ${frame.messageId}
    remember:
      midway: {message_start: "${batch != null}"}
      text_start: {message_start: "", "text_delta where batch != null": "${text_start + frame.delta}"}
      text_rest: {message_start: "", "text_delta where batch == null": "${text_rest + frame.delta}"}
      thought_start: {message_start: "", "thinking_delta where batch != null": "${thought_start + frame.delta}"}
      thought_rest: {message_start: "", "thinking_delta where batch == null": "${thought_rest + frame.delta}"}
    on: >-
      message_retire where midway != null && read_from <= head
      && last_message.role == 'assistant' && !has(last_message.error)
    assert: >-
      [[text_start, text_rest, last_message.text],
      [thought_start, thought_rest, has(last_message.thinking) ? last_message.thinking : '']].all(t,
      t[0] + t[1] == '' || (t[0] + t[1]).trim() == t[2].trim()
      || (midway && t[2].startsWith(t[0]) && t[2].endsWith(t[1]) && size(t[0] + t[1]) <= size(t[2])))

  core.message.deltas:
    text: The deltas of a live message add up to the text of the durable message that replaces it.
    level: SHOULD
    needs: spends
    per: ${frame.messageId}
    remember:
      streamed:
        message_start: ""
        text_delta: ${streamed + frame.delta}
    on: message_retire where streamed != null && streamed != '' && last_message.role == 'assistant' && read_from <= head
    assert: streamed == last_message.text

  core.message.roles:
    text: Only a user message has `attachments`; only an assistant's has `error`, `thinking` or `toolCalls`.
    needs: spends
    on: message
    assert: >-
      frame.role == 'user' ? !has(frame.error) && !has(frame.thinking) && !has(frame.toolCalls) : !has(frame.attachments)

  core.message.stored:
    text: Each message of a session has an id of its own, and a `timestamp` in milliseconds.
    needs: spends
    per: ${[session, frame.messageId]}
    remember:
      place: {message: "${frame.seq}"}
    on: message
    assert: place in [null, frame.seq] && frame.timestamp > 1e11

  core.message.empty:
    text: A message may be empty, or nothing but white space.
    given:
      text: {enum: ["", " \n"]}
    scenario:
      - do: start_session
      - send: user_message
        with: {text: "${text}"}
      - assert: reply.success
      - expect: message where frame.role == 'user'
        within: ${params.turn_timeout}
        unless: error
        as: stored
      - assert: stored.text == ''
