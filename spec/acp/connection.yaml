parameters:
  cwd:
    description: The absolute path of the folder in which sessions work. An empty one is best.
    type: &absolute {type: string, pattern: '^(/|[A-Za-z]:)'}
    default: /tmp
  prompt:
    description: A harmless prompt. One that makes the agent ask permission for a tool exercises more rules.
    default: Reply with one short sentence, and use no tools.
  file:
    description: The absolute path of a harmless file that a prompt may link to.
    type: *absolute
  auth_method:
    description: >-
      The id of a way to log in that needs no person. Without it, `authenticate` and `logout` are never sent.
  option:
    description: The id of a `select` config option that is harmless to change. No other is ever changed.
  patience:
    description: Seconds allowed for an answer, the agent's start included. The protocol gives no figure.
    type: number
    default: 30
    check_only: true
  turn_time:
    description: Seconds allowed for a turn. The protocol gives no figure.
    type: number
    default: 90
    check_only: true

patience: ${params.patience}

remember:
  client_offers:
    initially: {}
    initialize: "${has(frame.params.clientCapabilities) ? frame.params.clientCapabilities : {}}"
  agent_offers:
    initially: {}
    response to initialize: ${frame.result.agentCapabilities}
  session:
    response to session/new: ${frame.result.sessionId}
  mode:
    response to session/new: ${frame.result.modes.currentModeId}
  options:
    initially: []
    response to session/new: "${has(frame.result.configOptions) && frame.result.configOptions != null ? frame.result.configOptions : []}"
  cursor:
    response to session/list: "${has(frame.result.nextCursor) ? frame.result.nextCursor : null}"
  active:
    initially: []
    response to session/new: ${active + [frame.result.sessionId]}
    response to session/load | session/resume where has(frame.result) && !('session/close' in pending): >-
      ${active + [request.params.sessionId]}
    session/close | session/delete: ${active.filter(id, id != frame.params.sessionId)}
    logout: []
  busy:
    initially: []
    session/prompt: ${busy + [frame.params.sessionId]}
    response to session/prompt: ${busy.filter(id, id != request.params.sessionId)}
  cancelled:
    initially: []
    session/cancel | session/close where frame.params.sessionId in busy: >-
      ${distinct(cancelled + [frame.params.sessionId])}
    session/prompt: ${cancelled.filter(id, id != frame.params.sessionId)}
  holding:
    initially: false
    session/prompt: ${frame.id == 'held'}
    session/cancel | session/close: false

# Every field of every command has a link, so nothing that an agent acts on is ever generated.
links:
  initialize.params.protocolVersion: 1
  initialize.params.clientCapabilities:
    - {}
    - {fs: {readTextFile: false, writeTextFile: false}, terminal: false, auth: {terminal: false}}
    - {plan: null, subagents: null, session: {notices: null, configOptions: {}}, elicitation: {}}
    - {plan: {}, session: {notices: {}, compaction: {}, configOptions: {boolean: {}}}}
  initialize.params.clientInfo: [{name: sessionwire, version: "1"}, null]
  authenticate.params.methodId: ${params.auth_method}
  logout.id: ${params.auth_method + tag}
  $/cancel_request.params.requestId: no-such-request
  _sessionwire/probe.params: {always: {}}
  "*.params.cwd": ${params.cwd}
  "*.params.mcpServers": [[]]
  "*.params.additionalDirectories": []
  "*.params.systemPrompt": []
  # Only sessions that the suite made, and never one from a listing.
  "*.params.sessionId": ["${session}", "${session}", "${session}", "${'no-such-' + session}"]
  session/prompt.params.sessionId: ${session}
  session/list.params: {always: {cwd: "${params.cwd}", cursor: "${cursor}"}}
  session/list.params.cwd: {always: "${params.cwd}"}
  session/list.params.cursor: ${cursor}
  # Only the mode and the values in force: others might run tools without asking.
  session/set_config_option.params.configId: ${options.filter(each, each.type == 'select')[0].id}
  session/set_config_option.params.value:
    - ${options.filter(each, each.type == 'select')[0].currentValue}
    - no-such-value
  session/set_config_option.params.type: []
  session/set_mode.params.modeId: ["${mode}", "no-such-mode"]
  # `string()` mends half a surrogate pair, which a JSON parser is free to refuse.
  session/prompt.params.prompt: [[{type: text, text: "${params.prompt} ${tag}${string(awkward)}"}]]

cleanup:
  sessions:
    description: They stay in the history of an agent that keeps one.
    made: >-
      response to session/new where has(frame.result)
      && (agent_offers.loadSession || agent_offers.sessionCapabilities.list != null)

replies:
  prompt:
    to: session/prompt
    by: response
    match: id
    within: ${params.turn_time}
  agent_requests:
    to: server any except session/update | elicitation/complete | $/cancel_request | response
    by: response
    match: id
    # The suite never grants a permission, and answers anything else with "method not found".
    suite_answers:
      session/request_permission where holding: null
      ? >-
        session/request_permission where !(frame.params.sessionId in cancelled)
        && frame.params.options.exists(option, option.kind == 'reject_once')
      : result:
          outcome:
            outcome: selected
            optionId: ${frame.params.options.filter(option, option.kind == 'reject_once')[0].optionId}
      session/request_permission:
        result: {outcome: {outcome: cancelled}}

connection:
  barrier: _sessionwire/probe
  extensions: >-
    ^(_|\$/|(auth|providers|mcp|nes|document|proxy)/|session/(fork|archive|unarchive|options|status|set_title|set_model)$)
  states:
    new:
      description: The agent has started.
      commands: initialize | response
      on:
        initialize: initialising
    initialising:
      description: The client has sent `initialize`, and has no answer yet.
      commands: initialize | response
      on:
        response to initialize where has(frame.result): ready
        response to initialize: new
    ready:
      description: Sessions may be made and used.

  refusals:
    not_json:
      text: A line that is not JSON gets error -32700.
      level: SHOULD
      when: malformed syntax
      gets: response where frame.error.code == -32700
    unknown_method:
      text: A request for a method that the agent does not have gets error -32601.
      level: SHOULD
      in: ready
      when: malformed unknown where has(frame.id)
      gets: response where frame.error.code == -32601
    bad_params:
      text: A `session/new` whose `cwd` is missing or not text gets error -32602.
      level: SHOULD
      in: ready
      when: >-
        malformed fields where frame.method == 'session/new' && has(frame.id)
        && (!has(frame.params.cwd) || type(frame.params.cwd) != string)
      gets: response where frame.error.code == -32602
    bad_request:
      text: A request with the wrong parameters is still answered.
      when: >-
        malformed fields where frame.jsonrpc == '2.0' && type(frame.id) in [int, string]
        && (!has(frame.params) || type(frame.params) == map)
        && !(frame.method in ['session/prompt', 'session/cancel', '$/cancel_request'])
      gets: response
    uninitialised:
      text: A request that comes before `initialize` gets error -32600.
      level: SHOULD
      in: new
      when: any except initialize | session/cancel | $/cancel_request | response
      gets: response where frame.error.code == -32600

    # The client has broken the protocol, so the agent is free to give up on it.
    gives_up:
      when: malformed syntax
      may_get: close

# `initialize.same_version`, `session.created` and `prompt.succeeds` demand what these assume.
routines:
  connect:
    - send: initialize
    - assume: has(reply.result)
  open:
    - send: session/new
    - assume: has(reply.result)
  begin:
    - do: connect
    - do: open
  leave_a_conversation:
    # Connection `b` is then a new process of the agent.
    - do: open
    - send: session/prompt
    - assume: has(reply.result)
    - send: session/prompt
      with: {params: {prompt: [{type: text, text: "${params.prompt} again${tag}"}]}}
    - assume: reply.result.stopReason == 'end_turn'
    - pause: 300ms
    - drop: cleanly
    - do: connect
      conn: b
  reload:
    - do: connect
    - assume: agent_offers.loadSession
    - do: leave_a_conversation
    - send: session/load
      conn: b
      with: {params: {sessionId: "${a.session}"}}
  hold_a_turn:
    # The suite leaves this turn's permission request for later steps to answer.
    - {send: session/prompt, with: {id: held}, wait: false, as: turn}
    - await: session/request_permission
      unless: response to session/prompt
      within: ${params.turn_time}
      as: asked
  release_the_turn:
    - send: _sessionwire/probe
    - send: response
      with: {id: "${asked.id}", result: {outcome: {outcome: cancelled}}}
    - {await: response to session/prompt, since: turn, as: end, within: "${params.turn_time}"}
