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
    text: Only a user message has `attachments`, and only an assistant message has an `error`.
    needs: spends
    on: message
    assert: "frame.role == 'user' ? !has(frame.error) : !has(frame.attachments)"

  core.tool.lifecycle:
    text: A tool's updates come after its `tool_call` and before its one `tool_end`.
    needs: spends
    per: ${frame.callId}
    reset: attached
    flow:
      unknown:
        tool_call: running
      running:
        tool_call | tool_update: running
        tool_end: ended
      ended:
        tool_call: running  # A client that fell behind is sent the call afresh.

  core.tool.result_has_call:
    text: In the history, a `tool_result` follows the message that lists its call.
    needs: spends
    remember:
      listed:
        attached: []
        message where has(frame.toolCalls): ${listed + frame.toolCalls.map(c, c.callId)}
    on: tool_result where read_from == 0
    assert: frame.callId in listed

  core.tool.result_recorded:
    text: A tool call that ends has its result recorded in the history.
    scenario:
      - do: start_session
      - do: whole_run
        with: {say: "${params.tool_prompt}"}
      - assume: received.exists(e, e.type == 'tool_end')
      - await: tool_end
        since: prompt
        as: ended
      - expect: tool_result where frame.callId == ended.callId
        since: prompt

  core.subagent.watch:
    text: A watch on a subagent yields its transcript past `fromSeq`, before the response.
    scenario:
      - do: start_session
      - do: whole_run
        with: {say: "${params.subagent_prompt}"}
      - await: tool_result where frame.name == params.subagent_tool
        since: prompt
        as: parent
      - send: watch_subagent
        with: {callId: "${parent.callId}", fromSeq: 0}
      - assert: reply.success && received.exists(e, e.type == 'subagent_events' && e.callId == parent.callId)
      - await: subagent_events
        as: whole
      - let: {first: "${whole.events.filter(e, has(e.seq))[0].seq}"}
      - send: watch_subagent
        with: {callId: "${parent.callId}", fromSeq: "${first}"}
      - never: subagent_events where frame.events.exists(e, has(e.seq) && e.seq <= first)

  core.subagent.own_session:
    text: A watch is refused if it names a session other than the attached one.
    scenario:
      - do: start_session
      - do: whole_run
        with: {say: "${params.subagent_prompt}"}
      - await: tool_result where frame.name == params.subagent_tool
        since: prompt
        as: parent
      - do: start_session
        conn: b
      - assume: b.session != a.session
      - send: watch_subagent
        with: {sessionId: "${b.session}", callId: "${parent.callId}"}
      - assert: "!reply.success"
      - send: watch_subagent
        conn: b
        with: {sessionId: "${a.session}", callId: "${parent.callId}"}
      - assert: "!reply.success"
