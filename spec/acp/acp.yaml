sessionwire: 1
name: acp
version: 1.0.0
description: >-
  Version 1 of the Agent Client Protocol, between an editor (the client) and a coding agent (the server):
  every stable method. The methods that are marked unstable, and the `_meta` field that most objects may carry, pass unjudged.
transport:
  kind: stdio
  envelope: jsonrpc

commands:
  initialize:
    description: Agree on a version, and say what each side can do. It comes first.
    fields:
      protocolVersion: Version
      clientCapabilities?: ClientCapabilities
      clientInfo?: Product | null
    result:
      fields:
        protocolVersion: Version
        agentCapabilities?: AgentCapabilities
        authMethods?: AuthMethod[]
        agentInfo?: Product | null
  authenticate:
    description: Log in by one of the methods that `initialize` listed.
    fields:
      methodId: string
    result: map<any>
  logout:
    description: End the login. What becomes of open sessions is up to the agent.
    effect: disrupts
    fields: {}
    result: map<any>
  session/new:
    description: Begin a conversation.
    extends: Workplace
    result:
      extends: Loaded
      fields:
        sessionId: string
  session/load:
    description: Take up an earlier conversation. The agent sends all of it as updates, and then answers.
    extends: [InSession, Workplace]
    result: Loaded | null
  session/resume:
    description: Take up an earlier conversation, without having it sent again.
    extends: [InSession, Workplace]
    fields:
      mcpServers?: McpServer[]
    result: Loaded
  session/list:
    description: Get one page of the conversations that the agent has kept.
    fields:
      cwd?:
        type: string | null
        description: Only those that work in this folder.
      cursor?:
        type: string | null
        description: The `nextCursor` of the page before.
    result:
      fields:
        sessions: SessionSummary[]
        nextCursor?: string | null
  session/close:
    description: Cancel the session's turn, and stop using the session on this connection.
    extends: InSession
    result: map<any>
  session/delete:
    description: Take a conversation out of `session/list`.
    effect: disrupts
    extends: InSession
    result: map<any>
  session/prompt:
    description: Run one turn. The answer comes when the turn is over.
    effect: spends
    extends: InSession
    fields:
      prompt: Content[]
    result:
      fields:
        stopReason:
          enum: [end_turn, max_tokens, max_turn_requests, refusal, cancelled]
  session/cancel:
    description: Stop the session's turn.
    extends: InSession
  session/set_mode:
    description: Change to one of the session's modes.
    extends: InSession
    fields:
      modeId: string
    result: map<any>
  session/set_config_option:
    description: Change one of the session's options. The answer has them all, since others may change with it.
    extends: InSession
    fields:
      configId: string
      type?:
        type: string
        description: "`boolean`, for a value that is one."
      value: string | boolean
    result:
      fields:
        configOptions: ConfigOption[]
  $/cancel_request: &cancel_request
    description: Ask the other side to give up a request. That is still answered, perhaps with error -32800.
    fields:
      requestId: string | integer | null
  _sessionwire/probe:
    description: >-
      Not part of the protocol: a custom request, which every agent has to answer, if only with an error.
      The suite sends it to learn that the agent has read all that came before.
    fields: {}
    result: any

events:
  session/update:
    description: Something has happened in a session.
    extends: InSession
    fields:
      update: Update
  session/request_permission:
    description: Ask the user whether a tool may run.
    extends: InSession
    fields:
      toolCall: ToolChange
      options: PermissionOption[]
    result:
      fields:
        outcome: PermissionOutcome
  elicitation/create:
    description: Ask the user to fill in a form, or to visit a URL.
    fields:
      mode: string
      message: string
      sessionId?: string
      toolCallId?: string | null
      requestId?: string | integer | null
      requestedSchema?: map<any>
      elicitationId?: string
      url?: string
    result:
      fields:
        action: string
        content?: map<any> | null
  elicitation/complete:
    description: What the user was sent to a URL for is done.
    fields:
      elicitationId: string
  $/cancel_request: *cancel_request
  fs/read_text_file:
    description: Read a file as the editor has it, unsaved changes included.
    extends: InSession
    fields:
      path: string
      line?: Count | null
      limit?: Count | null
    result:
      fields:
        content: string
  fs/write_text_file:
    description: Replace a file's text.
    extends: InSession
    fields:
      path: string
      content: string
    result: map<any> | null
  terminal/create:
    description: Start a command, without waiting for it.
    extends: InSession
    fields:
      command: string
      args?: string[]
      env?: Setting[]
      cwd?: string | null
      outputByteLimit?: Count | null
    result:
      fields:
        terminalId: string
  terminal/output:
    description: Read what the command has printed so far.
    extends: InTerminal
    result:
      fields:
        output: string
        truncated: boolean
        exitStatus?: Exit | null
  terminal/wait_for_exit:
    description: Wait until the command ends.
    extends: InTerminal
    result: Exit
  terminal/kill:
    description: End the command, and keep its output.
    extends: InTerminal
    result: map<any> | null
  terminal/release:
    description: End the command if it is running, and forget the terminal.
    extends: InTerminal
    result: map<any> | null
