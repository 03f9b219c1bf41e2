sessionwire: 1
name: acp
version: 1.0.0
description: >-
  Version 1 of the Agent Client Protocol, between an editor (the client) and a coding agent (the server):
  initialisation, sessions, prompt turns, cancellation, permissions, and the client's files and terminals.
  Its other methods, and the `_meta` field that most objects may carry, pass unjudged.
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
  session/new:
    description: Begin a conversation.
    extends: Workplace
    result:
      fields:
        sessionId: string
        modes?: Modes | null
  session/load:
    description: Take up an earlier conversation. The agent sends all of it as updates, and then answers.
    extends: [InSession, Workplace]
    result: Loaded | null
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
