capability: core

rules:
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

  core.tool.in_message:
    text: A `tool_call` names a live message that has been started.
    needs: spends
    per: ${frame.messageId}
    remember:
      started: {initially: false, message_start: true}
    # A client that joined in mid-run may have come after the message was retired.
    on: tool_call where saw_idle && batch == null
    assert: started

  core.tool.result_has_call:
    text: In the history, a call has one `tool_result`, which follows the message that lists the call.
    needs: spends
    remember:
      listed:
        attached: []
        message where has(frame.toolCalls): ${listed + frame.toolCalls.map(c, [c.callId, c.name])}
        tool_result: ${listed.filter(c, c[0] != frame.callId)}
    on: tool_result where read_from == 0
    assert: "[frame.callId, frame.name] in listed"

  core.tool.result_recorded:
    text: Each call that a message lists is announced and ended, and its result says the same as its end.
    scenario:
      - do: start_session
      - do: whole_run
        with: {say: "${params.tool_prompt}"}
      - assume: received.exists(e, e.type in ['tool_call', 'tool_result'])
      - let:
          listed: ${received.filter(e, has(e.toolCalls)).map(e, e.toolCalls).flatten().map(c, [c.callId, c.name])}
          announced: ${received.filter(e, e.type == 'tool_call').map(c, [c.callId, c.name])}
          ends: ${received.filter(e, e.type == 'tool_end').map(c, [c.callId, c.isError])}
          results: ${received.filter(e, e.type == 'tool_result').map(c, [c.callId, c.isError])}
      - assert: listed.all(c, c in announced) && announced.all(c, c in listed)
      - assert: size(results) == size(listed) && results.all(c, c in ends)

  core.subagent.watch:
    text: A watch on a subagent yields its transcript past `fromSeq`, before the response.
    scenario:
      - do: start_session
      - do: run_subagent
      - send: watch_subagent
        with: {callId: "${parent.callId}", fromSeq: 0}
      - assert: reply.success
      - do: read_transcript
      - assert: transcript != [] && transcript.map(e, e.seq) == distinct(transcript.map(e, e.seq)).sort()
      - let: {whole: "${transcript}"}
      - do: join_a
        conn: b
      - send: watch_subagent
        conn: b
        with: {callId: "${parent.callId}", fromSeq: "${whole[0].seq}"}
      - assert: reply.success
      - do: read_transcript
        conn: b
      - assert: transcript == whole.slice(1, size(whole))

  core.subagent.follows:
    text: A watch goes on as the transcript grows, and `unwatch_subagent` for another call does not end it.
    scenario:
      - do: start_subagent
      - send: watch_subagent
        with: {callId: "${parent.callId}", fromSeq: 0}
      - assume: reply.success
      - send: unwatch_subagent
        with: {callId: "${parent.callId}-other"}
      - do: finish_run
      - send: watch_subagent
        conn: b
        with: {callId: "${parent.callId}", fromSeq: 0}
      - assume: reply.success
      - do: read_transcript
        conn: b
      - let: {whole: "${transcript}"}
      - expect: subagent_events where frame.events.exists(e, e.seq == whole[size(whole) - 1].seq)
        since: prompt
      - do: read_transcript
      - assert: transcript == whole

  core.subagent.watcher_only:
    text: "`subagent_events` come only while the connection watches that call."
    needs: [spends, subagent_prompt]
    remember:
      watched:
        initially: []
        watch_subagent: ${watched + [frame.callId]}
        response to watch_subagent where alone && frame.success: ["${request.callId}"]
        response to unwatch_subagent where alone: ${watched.filter(id, id != request.callId)}
        response to attach where alone && frame.success: []
    on: subagent_events
    assert: frame.callId in watched

  core.subagent.ends:
    text: "`unwatch_subagent` ends a watch, and so does an attach."
    scenario:
      - do: start_subagent
      - {send: watch_subagent, conn: b, with: {callId: "${parent.callId}", fromSeq: 0}}
      - assume: reply.success
      - {send: watch_subagent, with: {callId: "${parent.callId}", fromSeq: 0}}
      - {send: unwatch_subagent, with: {callId: "${parent.callId}"}}
      - {await: "response where frame.id == reply.id", as: unwatched}
      - do: join_a
        conn: b
      - {await: "response where frame.id == reply.id", conn: b, as: rejoined}
      - assume: "!b.received.exists(e, e.type == 'tool_end' && e.callId == parent.callId)"
      - do: finish_run
      - {never: subagent_events, since: unwatched}
      - {never: subagent_events, conn: b, since: rejoined}

  core.subagent.own_session:
    text: A watch is refused unless it names the attached session, and a call of that session.
    scenario:
      - do: start_session
      - do: run_subagent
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
      # A server may let a watch begin before its call does, but must not show another session's.
      - send: watch_subagent
        conn: b
        with: {sessionId: "${b.session}", callId: "${parent.callId}", fromSeq: 0}
      - never: subagent_events where frame.events != []
        conn: b

  core.subagent.unlisted:
    text: A subagent's transcript is not listed as a session.
    scenario:
      - do: start_session
      - do: run_subagent
      - send: watch_subagent
        with: {callId: "${parent.callId}", fromSeq: 0}
      - do: read_transcript
      - let: {task: "${transcript.filter(e, e.type == 'message' && e.role == 'user')[0].text.trim()}"}
      - send: list_sessions
        with: {limit: 200}
      - assert: "!reply.sessions.exists(s, s.sessionId != session && has(s.title) && s.title == task)"

routines:
  run_subagent:
    - do: whole_run
      with: {say: "${params.subagent_prompt}"}
    - await: tool_result where frame.name == params.subagent_tool
      since: prompt
      as: parent

  # With connection b in the same session. The subagent may need a moment to begin its transcript.
  start_subagent:
    - do: start_session
    - do: join_a
      conn: b
    - do: start_run
      with: {say: "${params.subagent_prompt}"}
    - await: tool_call where frame.name == params.subagent_tool
      since: prompt
      within: ${params.turn_timeout}
      unless: session_state where frame.status == 'idle' && last_seq > 0
      as: parent
    - pause: 10ms

  read_transcript:
    - let:
        transcript: ${received.filter(e, e.type == 'subagent_events').map(e, e.events).flatten().filter(e, has(e.seq))}
