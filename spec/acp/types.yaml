types:
  Version:
    description: A major version of the protocol.
    type: integer
    minimum: 0
    maximum: 65535
  Count:
    description: A number of things.
    type: integer
    minimum: 0
  Product:
    description: The program on one side.
    fields:
      name: string
      version: string
      title?: string | null
  ClientCapabilities:
    description: What the agent may ask of the client. Whatever is absent is not offered.
    fields:
      fs?:
        fields:
          readTextFile?: boolean
          writeTextFile?: boolean
      terminal?: boolean
      plan?: map<any> | null
      session?: map<any> | null
  AgentCapabilities:
    description: What the client may ask of the agent. Whatever is absent is not offered.
    fields:
      loadSession?: boolean
      promptCapabilities?:
        fields:
          image?: boolean
          audio?: boolean
          embeddedContext?: boolean
      mcpCapabilities?:
        fields:
          http?: boolean
          sse?: boolean
  AuthMethod:
    description: A way to log in.
    fields:
      id: string
      name: string
      description?: string | null

  InSession:
    description: Whatever concerns one session.
    fields:
      sessionId: string
  InTerminal:
    description: Whatever concerns one terminal.
    extends: InSession
    fields:
      terminalId: string
  Workplace:
    description: Where a session works, and with which tools.
    fields:
      cwd: string
      mcpServers: McpServer[]
  McpServer:
    description: A server of tools, which the agent starts as a `command` or reaches at a `url`.
    fields:
      name: string
      type?: string
      command?: string
      args?: string[]
      env?: Setting[]
      url?: string
      headers?: Setting[]
  Setting:
    description: An environment variable or an HTTP header.
    fields:
      name: string
      value: string
  Loaded:
    description: The state of a session that was loaded.
    fields:
      modes?: Modes | null
  Modes:
    description: The ways in which a session can work, and the one in force.
    fields:
      currentModeId: string
      availableModes: Mode[]
  Mode:
    description: One way of working, such as asking before each change.
    fields:
      id: string
      name: string
      description?: string | null
  Exit:
    description: How a command ended.
    fields:
      exitCode?: Count | null
      signal?: string | null

  Content:
    description: One part of a message.
    discriminator: type
    variants:
      text:
        fields:
          text: string
      image: &encoded
        fields:
          data: {type: string, contentEncoding: base64}
          mimeType: string
      audio: *encoded
      resource_link:
        fields:
          uri: string
          name: string
      resource:
        fields:
          resource: TextResource | BinaryResource
  TextResource:
    description: A text file, carried whole.
    fields:
      uri: string
      text: string
  BinaryResource:
    description: Any other file, carried whole.
    fields:
      uri: string
      blob: {type: string, contentEncoding: base64}

  Update:
    description: What has happened in a session.
    discriminator: sessionUpdate
    variants:
      user_message_chunk: &chunk
        fields:
          content: Content
          messageId?: string | null
      agent_message_chunk: *chunk
      agent_thought_chunk: *chunk
      tool_call:
        fields:
          toolCallId: string
          title: string
          kind?: ToolKind
          status?: ToolStatus
          content?: ToolOutput[]
          locations?: Place[]
      tool_call_update:
        extends: ToolChange
      plan:
        fields:
          entries: PlanEntry[]
      available_commands_update:
        fields:
          availableCommands: SlashCommand[]
      current_mode_update:
        fields:
          currentModeId: string
      config_option_update:
        fields:
          configOptions: map<any>[]
      session_info_update:
        fields:
          title?: string | null
          updatedAt?: string | null
      usage_update:
        fields:
          used: Count
          size: Count
      # Only for a client that asked for them. Their fields pass unjudged.
      plan_update: {}
      plan_removed: {}
      notice: {}
      compaction_update: {}
      compaction_summary_chunk: {}
      subagent_update: {}
      session_message: {}
      session_message_chunk: {}
  PlanEntry:
    description: One thing that the agent means to do.
    fields:
      content: string
      priority: {enum: [high, medium, low]}
      status: {enum: [pending, in_progress, completed]}
  SlashCommand:
    description: A command that a prompt may begin with.
    fields:
      name: string
      description: string

  ToolChange:
    description: What is new about a tool call. A field that is absent or null stays as it was.
    fields:
      toolCallId: string
      title?: string | null
      kind?: ToolKind | null
      status?: ToolStatus | null
      content?: ToolOutput[] | null
      locations?: Place[] | null
  ToolKind:
    description: What sort of thing a tool does.
    enum: [read, edit, delete, move, search, execute, think, fetch, switch_mode, other]
  ToolStatus:
    description: How far a tool call has got.
    enum: [pending, in_progress, completed, failed]
  ToolOutput:
    description: Something that a tool has to show.
    discriminator: type
    variants:
      content:
        fields:
          content: Content
      diff:
        fields:
          path: string
          oldText?: string | null
          newText: string
      terminal:
        fields:
          terminalId: string
  Place:
    description: A file that a tool touches.
    fields:
      path: string
      line?: Count | null
  PermissionOption:
    description: One answer that the user may give.
    fields:
      optionId: string
      name: string
      kind: {enum: [allow_once, allow_always, reject_once, reject_always]}
  PermissionOutcome:
    description: The user's answer, or word that the turn was cancelled first.
    discriminator: outcome
    variants:
      selected:
        fields:
          optionId: string
      cancelled: {}
