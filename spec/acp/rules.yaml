# Levels follow the protocol's own MUST and SHOULD. What it states without either is a SHOULD here.
x-content: &content >-
  session/update where frame.params.update.sessionUpdate in
  ['agent_message_chunk', 'agent_thought_chunk', 'tool_call', 'tool_call_update']
x-session: &session "${request != null ? request.params.sessionId : frame.params.sessionId}"

rules:
  initialize.same_version:
    text: An agent that is asked for a version that it has answers with that version.
    scenario:
      - send: initialize
      - assert: reply.result.protocolVersion == 1

  initialize.latest_version:
    text: An agent that is asked for a version that it lacks answers with the latest that it has.
    scenario:
      - send: initialize
        with: {params: {protocolVersion: 65535}}
      - assert: reply.result.protocolVersion < 65535

  capabilities.methods:
    text: The agent calls the client's file and terminal methods only if the client offered them.
    on: server any except response
    assert: >-
      frame.method == 'fs/read_text_file' ? client_offers.fs.readTextFile
      : frame.method == 'fs/write_text_file' ? client_offers.fs.writeTextFile
      : frame.method.startsWith('terminal/') ? client_offers.terminal
      : true

  capabilities.updates:
    text: Notices, compactions and named plans go only to a client that asked for them.
    on: session/update
    assert: >-
      frame.params.update.sessionUpdate == 'notice' ? client_offers.session.notices != null
      : frame.params.update.sessionUpdate.startsWith('compaction_') ? client_offers.session.compaction != null
      : frame.params.update.sessionUpdate.startsWith('plan_') ? client_offers.plan != null
      : true

  session.created:
    text: Unless it wants a login first, the agent answers each `session/new` with a session.
    scenario:
      - do: connect
      - send: session/new
      - assume: has(reply.result) || reply.error.code != -32000
      - assert: has(reply.result)
      - send: session/new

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

  prompt.text:
    text: Every agent takes a prompt of text, and another once that turn is over.
    scenario:
      - do: begin
      - send: session/prompt
      - assert: has(reply.result) || !(reply.error.code in [-32601, -32602])
      - assume: has(reply.result)
      - send: session/prompt
      - assert: has(reply.result) || !(reply.error.code in [-32601, -32602])

  prompt.link:
    text: Every agent takes a prompt that links to a resource.
    scenario:
      - do: begin
      - send: session/prompt
        with:
          params:
            prompt:
              - {type: text, text: "${params.prompt}"}
              - {type: resource_link, name: file, uri: "file://${params.file}"}
      - assert: has(reply.result) || !(reply.error.code in [-32601, -32602])

  prompt.own_session:
    text: A turn's output carries the id of the session that was prompted.
    scenario:
      - do: begin
      - let: {prompted: "${session}"}
      - send: session/new
      - assume: reply.result.sessionId != prompted
      - pause: 300ms
      - send: session/prompt
        with: {params: {sessionId: "${prompted}"}}
      - await: *content
        unless: response to session/prompt
      - assert: >-
          received.exists(each, has(each.method) && each.method == 'session/update'
          && each.params.sessionId == prompted)

  cancel.stop_reason:
    text: A turn that is cancelled ends with the stop reason `cancelled`, not with another or with an error.
    scenario:
      - do: begin
      - {send: session/prompt, wait: false, as: turn}
      - pause: 300ms
      - assume: session in busy
      - send: session/cancel
      - send: _sessionwire/probe
      - {await: response, since: turn, as: first}
      - {await: response to session/prompt, since: turn, as: end, within: "${params.turn_time}"}
      # The turn may have ended before the agent read the cancel, unless the probe was answered first.
      - assume: first.id != turn.id || end.result.stopReason == 'cancelled'
      - assert: end.result.stopReason == 'cancelled'
      - pause: 1200ms

  cancel.while_asking:
    text: A turn that is cancelled while it waits for permission ends with the stop reason `cancelled`.
    scenario:
      - do: begin
      # The suite leaves this turn's permission request for the steps below to answer.
      - {send: session/prompt, with: {id: held}, wait: false, as: turn}
      - await: session/request_permission
        unless: response to session/prompt
        within: ${params.turn_time}
        as: asked
      - send: session/cancel
      - send: _sessionwire/probe
      - send: response
        with: {id: "${asked.id}", result: {outcome: {outcome: cancelled}}}
      - {await: response to session/prompt, since: turn, as: end, within: "${params.turn_time}"}
      - assert: end.result.stopReason == 'cancelled'

  cancel.then_silence:
    text: A cancelled turn sends all its content and tool updates before its answer, and none after.
    needs: spends
    per: *session
    flow:
      open:
        response to session/prompt where request.params.sessionId in cancelled: over
        session/prompt | session/load: open
        *content : open
      over:
        session/prompt | session/load: open

  cancel.when_idle:
    text: A cancel that finds no turn running does not cancel the next one.
    scenario:
      - do: begin
      - send: session/cancel
      - send: _sessionwire/probe
      - pause: 300ms
      - send: session/prompt
      # Some agents call a turn cancelled when a permission is refused.
      - assume: >-
          reply.result.stopReason != 'cancelled'
          || !received.exists(each, has(each.method) && each.method == 'session/request_permission')
      - assert: reply.result.stopReason != 'cancelled'

  load.replays:
    text: Loading a session replays the whole conversation, what the user said included.
    scenario:
      - do: reload
      - pause: 500ms
      - conn: b
        let:
          said: >-
            ${received.filter(each, has(each.method) && each.method == 'session/update')
            .map(each, each.params.update)
            .filter(update, update.sessionUpdate == 'user_message_chunk' && update.content.type == 'text')
            .map(update, update.content.text)}
      - assert: join(said).contains(tag)

  load.answers_last:
    text: The answer to `session/load` comes only when the whole conversation has been replayed.
    scenario:
      - do: reload
      - never: >-
          session/update where frame.params.update.sessionUpdate in ['user_message_chunk', 'agent_message_chunk']
          && a.received.exists(each, has(each.params) && each.params == frame.params)
          || frame.params.update.content.text.contains(tag)
        conn: b
        since: loaded
        for: 500ms

  modes.current_is_listed:
    text: A session's current mode is one of those that it lists.
    level: SHOULD
    on: response to session/new | session/load where frame.result.modes != null
    assert: frame.result.modes.availableModes.exists(each, each.id == frame.result.modes.currentModeId)

  modes.set:
    text: An agent that lists modes accepts a listed one, and answers any other with error -32602.
    level: SHOULD
    scenario:
      - do: begin
      - assume: mode != null
      - send: session/set_mode
      - assert: has(reply.result)
      - send: session/set_mode
        with: {params: {modeId: no-such-mode}}
      - assert: reply.error.code == -32602

  tools.lifecycle:
    text: A tool call is announced before it is updated, and does not run again once it has ended.
    level: SHOULD
    needs: spends
    per: >-
      ${[frame.params.sessionId,
      has(frame.params.toolCall) ? frame.params.toolCall.toolCallId : frame.params.update.toolCallId]}
    flow:
      unknown:
        &announced "session/update where frame.params.update.sessionUpdate == 'tool_call'": open
        session/request_permission: open
      open:
        ? &ends >-
          session/update where frame.params.update.sessionUpdate == 'tool_call_update'
          && frame.params.update.status in ['completed', 'failed']
        : ended
        session/update where has(frame.params.update.toolCallId): open
        session/request_permission: open
      ended:
        *announced : open
        *ends : ended
        ? >-
          session/update where has(frame.params.update.toolCallId)
          && (!has(frame.params.update.status) || frame.params.update.status == null)
        : ended
        session/request_permission: open

  tools.unique_ids:
    text: A tool call's id is not used again in a later turn of the session.
    level: SHOULD
    needs: spends
    per: *session
    on: >-
      session/update where frame.params.update.sessionUpdate == 'tool_call'
      && size(earlier) > 0 && !('session/load' in pending)
    assert: "!(frame.params.update.toolCallId in earlier)"
    remember:
      announced:
        initially: []
        *announced : ${distinct(announced + [frame.params.update.toolCallId])}
        session/load: []
      earlier:
        initially: []
        session/prompt: ${announced}
        session/load: []

  permission.unique_options:
    text: The options of a permission request have different ids.
    level: SHOULD
    needs: spends
    on: session/request_permission
    assert: size(distinct(frame.params.options.map(option, option.optionId))) == size(frame.params.options)

  paths.of_tools:
    text: The files that a tool call names have absolute paths.
    needs: spends
    on: session/update where size(frame.params.update.locations) > 0
    assert: frame.params.update.locations.all(place, place.path.matches('^(/|[A-Za-z]:|\\\\)'))

  paths.of_files:
    text: The files that the agent reads and writes through the client have absolute paths.
    on: fs/read_text_file | fs/write_text_file
    assert: frame.params.path.matches('^(/|[A-Za-z]:|\\\\)')

  client.absolute_cwd:
    text: A session's folder is an absolute path.
    on: session/new | session/load
    assert: frame.params.cwd.matches('^(/|[A-Za-z]:|\\\\)')

  client.load_if_offered:
    text: The client loads a session only if the agent offered that.
    on: session/load
    assert: agent_offers.loadSession

  client.content_if_offered:
    text: A prompt holds images, audio and whole resources only if the agent offered to take them.
    on: session/prompt
    assert: >-
      frame.params.prompt.all(part, part.type in ['text', 'resource_link']
      || agent_offers.promptCapabilities[part.type == 'resource' ? 'embeddedContext' : part.type])

  client.one_turn_at_a_time:
    text: The client prompts a session again only when its turn is over.
    level: SHOULD
    on: session/prompt
    assert: "!(frame.params.sessionId in busy)"

  client.offered_option:
    text: The client answers a permission request with one of its options.
    level: SHOULD
    on: response to session/request_permission where frame.result.outcome.outcome == 'selected'
    assert: request.params.options.exists(option, option.optionId == frame.result.outcome.optionId)

  client.cancels_permissions:
    text: Once it has cancelled a turn, the client answers that turn's permission requests with `cancelled`.
    on: response to session/request_permission where request.params.sessionId in cancelled
    assert: frame.result.outcome.outcome == 'cancelled'
