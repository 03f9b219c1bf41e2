x-session: &session "${request != null ? request.params.sessionId : frame.params.sessionId}"

rules:
  session.created:
    text: Unless it wants a login first, the agent answers each `session/new` with a session.
    scenario:
      - do: connect
      - send: session/new
      - assume: has(reply.result) || reply.error.code != -32000
      - assert: has(reply.result)
      - send: session/new
      - assert: has(reply.result)

  session.unique_ids:
    text: No two sessions get the same id.
    on: response to session/new where has(frame.result) && size(given) > 0
    assert: "!(frame.result.sessionId in given)"
    remember:
      given:
        initially: []
        response to session/new: ${given + [frame.result.sessionId]}

  session.unknown:
    text: A prompt for a session that does not exist gets error -32002.
    level: SHOULD
    scenario:
      - do: begin
      - send: session/prompt
        with: {params: {sessionId: "no-such-session-${tag}"}}
      - assert: reply.error.code == -32002

  session.unknown_to_others:
    text: Loading, resuming or configuring a session that does not exist gets error -32002.
    level: SHOULD
    on: >-
      response to session/load | session/resume | session/set_mode | session/set_config_option
      where request.params.sessionId.startsWith('no-such-')
      && !request.params.exists(key, request.params[key] in ['no-such-mode', 'no-such-value'])
      && (request.method != 'session/set_mode' || mode != null)
      && (request.method != 'session/set_config_option' || options.exists(each, each.type == 'select'))
    assert: frame.error.code in [-32002, -32000]

  session.unknown_is_named:
    text: The error for a session that does not exist has its id as `data.sessionId`.
    level: SHOULD
    on: server response where frame.error.code == -32002 && request.params.sessionId.startsWith('no-such-')
    assert: frame.error.data.sessionId == request.params.sessionId

  session.known_to_client:
    text: The agent speaks only of sessions that the client has named, been given, or been told of as subagents.
    level: SHOULD
    remember:
      known:
        initially: []
        client any where !(frame.params.sessionId in known): ${known + [frame.params.sessionId]}
        server response: ${known + [frame.result.sessionId]}
        session/update where frame.params.update.sessionUpdate == 'subagent_update': >-
          ${distinct(known + [frame.params.update.sessionId])}
    # Updates for a new session may come ahead of its id, and the unstable `session/fork` makes sessions too.
    # A prompt that was sent too early is pending, but not among the `busy`.
    on: >-
      session/update | session/request_permission where !('session/new' in pending)
      && state == 'ready' && size(pending.filter(name, name == 'session/prompt')) <= size(busy)
      && !(has(agent_offers.sessionCapabilities) && 'fork' in agent_offers.sessionCapabilities)
    assert: frame.params.sessionId in known

  session.system_prompt:
    text: An agent that offers system prompts takes text to `append`, and refuses a mode that it does not have.
    scenario:
      - do: connect
      - assume: agent_offers.sessionCapabilities.systemPrompt != null
      - do: open
      - send: session/new
        with: {params: {systemPrompt: {mode: append, content: &brevity [{type: text, text: Be brief.}]}}}
      - assert: has(reply.result)
      - send: session/new
        with: {params: {systemPrompt: {mode: _no-such-mode, content: *brevity}}}
      - assert: has(reply.error)

  load.replays:
    text: Loading a session replays the whole conversation in order, what the user said included.
    scenario:
      - do: reload
      - assume: has(reply.result)
      - pause: 500ms
      - let:
          updates: >-
            ${[a.received, b.received].map(frames,
            frames.filter(each, has(each.method) && each.method == 'session/update').map(each, each.params.update))}
      - let:
          said: >-
            ${join(updates[1].filter(update, update.sessionUpdate == 'user_message_chunk' && update.content.type == 'text')
            .map(update, update.content.text))}
          answered: ${updates.map(all, all.exists(update, update.sessionUpdate == 'agent_message_chunk'))}
      - assert: said.contains(' ' + tag) && said.indexOf(' ' + tag) < said.indexOf('again' + tag)
      - assert: answered[1] || !answered[0]

  load.answers_last:
    text: The answer to `session/load` comes only when the whole conversation has been replayed.
    scenario:
      - do: reload
      - assume: has(reply.result)
      - {await: response to session/load, conn: b, as: loaded}
      - never: >-
          session/update where frame.params.update.sessionUpdate in ['user_message_chunk', 'agent_message_chunk']
          && a.received.exists(each, has(each.params) && each.params == frame.params)
          || frame.params.update.content.text.contains(tag)
        conn: b
        since: loaded
        for: 500ms

  load.continues:
    text: A conversation can be loaded by a later process of the agent, and then goes on.
    level: SHOULD
    scenario:
      - do: reload
      - assert: has(reply.result)
      - send: session/prompt
        conn: b
        with: {params: {sessionId: "${a.session}"}}
      - assert: has(reply.result) || reply.error.code != -32002

  resume.continues:
    text: A conversation can be resumed by a later process of the agent, and then goes on.
    level: SHOULD
    scenario:
      - do: connect
      - assume: agent_offers.sessionCapabilities.resume != null
      - do: leave_a_conversation
      - send: session/resume
        conn: b
        with: {params: {sessionId: "${a.session}"}}
      - assert: has(reply.result)
      - send: session/prompt
        conn: b
        with: {params: {sessionId: "${a.session}"}}
      - assert: has(reply.result) || reply.error.code != -32002

  resume.no_replay:
    text: Resuming a session replays nothing of its conversation.
    per: *session
    flow:
      other:
        session/resume where !(frame.params.sessionId in busy) && !('session/load' in pending): resuming
        session/prompt | session/load: other
        response to session/resume: other
        ? >-
          session/update where frame.params.update.sessionUpdate in
          ['user_message_chunk', 'agent_message_chunk', 'agent_thought_chunk', 'tool_call']
        : other
      resuming:
        response to session/resume: other
        session/resume: resuming
        session/prompt | session/load: other

  close.cancels:
    text: Closing a session ends its turn with the stop reason `cancelled`.
    scenario:
      - do: connect
      - assume: agent_offers.sessionCapabilities.close != null
      - do: open
      - do: hold_a_turn
      - {send: session/close, wait: false}
      # The close may be handled after a later request, so the permission is held back a little.
      - pause: 500ms
      - do: release_the_turn
      - assert: end.result.stopReason == 'cancelled'

  close.deactivates:
    text: An active session can be closed, and a prompt for it then gets error -32002.
    level: SHOULD
    scenario:
      - do: connect
      - assume: agent_offers.sessionCapabilities.close != null
      - do: open
      - send: session/close
      - assert: has(reply.result)
      - send: session/prompt
      - assert: reply.error.code == -32002

  list.answers:
    text: An agent that offers `session/list` answers it with a list, unless it wants a login first.
    on: response to session/list where !(has(request.params) && has(request.params.cursor) && request.params.cursor != null)
    assert: has(frame.result) || frame.error.code in [-32000, -32800]

  list.holds_session:
    text: A conversation is listed under its folder, by a later process of the agent too.
    level: SHOULD
    scenario:
      - do: connect
      - assume: agent_offers.sessionCapabilities.list != null
      - do: leave_a_conversation
      - {send: session/list, conn: b}
      - let: {listed: "${reply.result.sessions.map(each, each.sessionId)}"}
      - assume: a.session in listed || b.cursor == null
      - assert: a.session in listed

  list.filter:
    text: A listing for a folder in which no session works is empty.
    scenario:
      - do: connect
      - assume: agent_offers.sessionCapabilities.list != null
      - do: open
      - send: session/list
        with: {params: {cwd: "${params.cwd}/${tag}"}}
      - assume: has(reply.result)
      - assert: reply.result.sessions == []

  list.one_folder:
    text: A listing for a folder holds only sessions that work there.
    level: SHOULD
    # The agent may spell the folder in its own way, as when it resolves a link.
    on: response to session/list where request.params.cwd != null && size(frame.result.sessions) > 0
    assert: size(distinct(frame.result.sessions.map(each, each.cwd).filter(cwd, cwd != request.params.cwd))) <= 1

  list.unique_ids:
    text: A page lists no session twice.
    level: SHOULD
    on: response to session/list where size(frame.result.sessions) > 0
    assert: size(distinct(frame.result.sessions.map(each, each.sessionId))) == size(frame.result.sessions)

  list.times:
    text: A session's `updatedAt` is a time in ISO 8601.
    level: SHOULD
    on: response to session/list where frame.result.sessions.exists(each, each.updatedAt != null)
    assert: >-
      frame.result.sessions.all(each, !has(each.updatedAt) || each.updatedAt == null
      || each.updatedAt.matches('^[0-9]{4}-?[0-9]{2}-?[0-9]{2}(T|$)'))

  list.bad_cursor:
    text: A cursor that the agent did not give gets error -32602.
    level: SHOULD
    scenario:
      - do: connect
      - assume: agent_offers.sessionCapabilities.list != null
      - send: session/list
        with: {params: {cursor: no-such-cursor}}
      - assert: reply.error.code in [-32602, -32000]

  delete.unlists:
    text: A conversation that is deleted is no longer listed.
    level: SHOULD
    scenario:
      - do: connect
      - assume: agent_offers.sessionCapabilities.delete != null && agent_offers.sessionCapabilities.list != null
      - do: leave_a_conversation
      - send: session/delete
        conn: b
        with: {params: {sessionId: "${a.session}"}}
      - assert: has(reply.result)
      - {send: session/list, conn: b}
      - assert: reply.result.sessions.all(each, each.sessionId != a.session)

  delete.unknown:
    text: Deleting a session that does not exist succeeds.
    level: SHOULD
    scenario:
      - do: connect
      - assume: agent_offers.sessionCapabilities.delete != null
      - send: session/delete
        with: {params: {sessionId: "no-such-${tag}"}}
      - assert: has(reply.result) || reply.error.code == -32000
