# What the client must do. The suite keeps these rules, and `verify` and `watch` judge them.

rules:
  client.absolute_cwd:
    text: A session's folders are absolute paths.
    on: session/new | session/load | session/resume
    assert: >-
      ([frame.params.cwd] + (has(frame.params.additionalDirectories) ? frame.params.additionalDirectories : []))
      .all(path, path.matches('^(/|[A-Za-z]:|\\\\)'))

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

  client.method_if_offered:
    text: The client lists, resumes, closes or deletes sessions, or logs out, only if the agent offered that.
    on: session/list | session/resume | session/close | session/delete | logout
    assert: >-
      frame.method == 'logout' ? agent_offers.auth.logout != null
      : agent_offers.sessionCapabilities[frame.method.split('/')[1]] != null

  client.setup_if_offered:
    text: A session gets more folders, a system prompt, or tool servers over HTTP only if the agent offered that.
    on: session/new | session/load | session/resume
    assert: >-
      (!has(frame.params.additionalDirectories) || agent_offers.sessionCapabilities.additionalDirectories != null)
      && (!has(frame.params.systemPrompt) || frame.params.systemPrompt == null
      || agent_offers.sessionCapabilities.systemPrompt != null)
      && (!has(frame.params.mcpServers) || frame.params.mcpServers.all(server,
      !has(server.type) || !(server.type in ['http', 'sse']) || agent_offers.mcpCapabilities[server.type]))

  client.listed_login:
    text: The client authenticates only by a method that the agent listed, and not by one for a terminal.
    remember:
      ways:
        initially: []
        response to initialize: ${frame.result.authMethods}
    on: authenticate where state == 'ready'
    assert: ways.exists(way, way.id == frame.params.methodId && !(has(way.type) && way.type == 'terminal'))

  client.options_if_listed:
    text: The client sets a config option only if the agent has listed any.
    level: SHOULD
    remember:
      listed:
        initially: false
        server response where size(frame.result.configOptions) > 0: true
        session/update where size(frame.params.update.configOptions) > 0: true
    on: session/set_config_option
    assert: listed
