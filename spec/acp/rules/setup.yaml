# Levels follow the protocol's own MUST and SHOULD. What it states without either is a SHOULD, in every file.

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

  initialize.names_agent:
    text: The agent gives its name and version.
    level: SHOULD
    on: response to initialize where has(frame.result)
    assert: has(frame.result.agentInfo) && frame.result.agentInfo != null

  capabilities.methods:
    text: The agent calls the client's file, terminal and elicitation methods only if the client offered them.
    on: server any except response
    assert: >-
      frame.method == 'fs/read_text_file' ? client_offers.fs.readTextFile
      : frame.method == 'fs/write_text_file' ? client_offers.fs.writeTextFile
      : frame.method.startsWith('terminal/') ? client_offers.terminal
      : frame.method == 'elicitation/create' ? client_offers.elicitation[frame.params.mode] != null
      : true

  capabilities.updates:
    text: Notices, compactions, named plans and subagents go only to a client that asked for them.
    on: session/update
    assert: >-
      frame.params.update.sessionUpdate == 'notice' ? client_offers.session.notices != null
      : frame.params.update.sessionUpdate.startsWith('compaction_') ? client_offers.session.compaction != null
      : frame.params.update.sessionUpdate.startsWith('plan_') ? client_offers.plan != null
      : frame.params.update.sessionUpdate.matches('^(subagent_|session_message)') ? client_offers.subagents != null
      : true

  auth.terminal_if_offered:
    text: The agent lists a login in a terminal only if the client offered that.
    on: response to initialize where has(frame.result.authMethods)
    assert: frame.result.authMethods.all(way, !has(way.type) || way.type != 'terminal' || client_offers.auth.terminal)

  auth.unlocks:
    text: Once `authenticate` has succeeded, a new session needs no further login.
    level: SHOULD
    scenario:
      - do: connect
      - send: authenticate
        with: {params: {methodId: "${params.auth_method}"}}
      - assert: has(reply.result)
      - send: session/new
      - assert: has(reply.result) || reply.error.code != -32000

  extensions.unknown_request:
    text: A custom request that the agent does not know gets error -32601.
    level: SHOULD
    on: response to _sessionwire/probe where state == 'ready'
    assert: frame.error.code == -32601
