x-session: &session "${request != null ? request.params.sessionId : frame.params.sessionId}"

rules:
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

  tools.lines_from_one:
    text: The lines that a tool call names are counted from 1.
    level: SHOULD
    needs: spends
    on: session/update where frame.params.update.locations.exists(place, place.line != null)
    assert: frame.params.update.locations.all(place, !has(place.line) || place.line != 0)

  permission.unique_options:
    text: The options of a permission request have different ids.
    level: SHOULD
    needs: spends
    on: session/request_permission
    assert: size(distinct(frame.params.options.map(option, option.optionId))) == size(frame.params.options)

  terminals.lifecycle:
    text: The agent uses a terminal, or shows it in a tool call for the first time, only until it releases it.
    remember:
      open:
        initially: []
        response to terminal/create: ${open + [frame.result.terminalId]}
        terminal/release: ${open.filter(id, id != frame.params.terminalId)}
      unshown:
        initially: []
        response to terminal/create: ${unshown + [frame.result.terminalId]}
        session/update: >-
          ${unshown.filter(id, !frame.params.update.content.exists(part, part.type == 'terminal' && part.terminalId == id))}
    on: >-
      terminal/output | terminal/wait_for_exit | terminal/kill | session/update where has(frame.params.terminalId)
      || has(frame.params.update.toolCallId) && frame.params.update.content.exists(part, part.terminalId in unshown)
    assert: >-
      has(frame.params.terminalId) ? frame.params.terminalId in open
      : frame.params.update.content.all(part, part.type != 'terminal' || part.terminalId in open || !(part.terminalId in unshown))

  elicitation.complete:
    text: The agent completes only an elicitation that it began, by URL, on this connection.
    remember:
      begun:
        initially: []
        elicitation/create where frame.params.mode == 'url': ${begun + [frame.params.elicitationId]}
    on: elicitation/complete
    assert: frame.params.elicitationId in begun

  elicitation.fields:
    text: An elicitation names a session or a request, and has a schema for a form, or else an id and a URL.
    on: elicitation/create
    assert: >-
      (has(frame.params.sessionId) || has(frame.params.requestId))
      && (frame.params.mode != 'form' || has(frame.params.requestedSchema))
      && (frame.params.mode != 'url' || has(frame.params.elicitationId) && has(frame.params.url))

  paths.of_tools:
    text: The files that a tool call names have absolute paths.
    needs: spends
    on: session/update where size(frame.params.update.locations) > 0
    assert: frame.params.update.locations.all(place, place.path.matches('^(/|[A-Za-z]:|\\\\)'))

  paths.of_files:
    text: The files that the agent reads and writes through the client have absolute paths.
    on: fs/read_text_file | fs/write_text_file
    assert: frame.params.path.matches('^(/|[A-Za-z]:|\\\\)')

  paths.of_diffs:
    text: The file that a diff changes has an absolute path.
    needs: spends
    on: session/update where has(frame.params.update.toolCallId) && frame.params.update.content.exists(part, part.type == 'diff')
    assert: frame.params.update.content.all(part, part.type != 'diff' || part.path.matches('^(/|[A-Za-z]:|\\\\)'))

  paths.of_terminals:
    text: The folder in which a terminal starts has an absolute path.
    on: terminal/create where frame.params.cwd != null
    assert: frame.params.cwd.matches('^(/|[A-Za-z]:|\\\\)')

  paths.of_sessions:
    text: The folders of a listed session have absolute paths.
    on: response to session/list where size(frame.result.sessions) > 0
    assert: >-
      frame.result.sessions.all(each, ([each.cwd] + (has(each.additionalDirectories) ? each.additionalDirectories : []))
      .all(path, path.matches('^(/|[A-Za-z]:|\\\\)')))
