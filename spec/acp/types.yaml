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
      plan?: Offer
      subagents?: Offer
      session?: map<any> | null
      auth?:
        fields:
          terminal?: boolean
      elicitation?: map<any> | null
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
      sessionCapabilities?:
        fields:
          list?: Offer
          resume?: Offer
          close?: Offer
          delete?: Offer
          additionalDirectories?: Offer
          systemPrompt?: Offer
      auth?:
        fields:
          logout?: Offer
  Offer:
    description: A capability. Any object offers it, and null does not.
    type: map<any> | null
  AuthMethod:
    description: A way to log in. For the type `terminal`, the client runs the agent again with `args` and `env`.
    fields:
      id: string
      name: string
      description?: string | null
      type?: string
      args?: string[]
      env?: map<string>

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
      additionalDirectories?: string[]
      systemPrompt?: SystemPrompt | null
  SystemPrompt:
    description: Instructions that the agent adds to its own (`append`) or takes in their place (`override`).
    fields:
      mode: string
      content: Content[]
  SessionSummary:
    description: A conversation that the agent has kept.
    fields:
      sessionId: string
      cwd: string
      additionalDirectories?: string[]
      title?: string | null
      updatedAt?: string | null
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
    description: The state of a session that was made or taken up.
    fields:
      modes?: Modes | null
      configOptions?: ConfigOption[] | null
  ConfigOption:
    description: A setting of a session. A client ignores one whose `type` it does not know.
    fields:
      id: string
      name: string
      description?: string | null
      category?: string | null
      type: string
      currentValue: any
      options?: ConfigValue[] | ConfigGroup[]
    checks:
      - expr: self.type != 'select' || has(self.options) && type(self.currentValue) == string
        message: a `select` has `options`, and text as its value
      - expr: self.type != 'boolean' || type(self.currentValue) == bool
        message: a `boolean` has true or false as its value
  ConfigValue:
    description: One value that a `select` may have.
    fields:
      value: string
      name: string
      description?: string | null
  ConfigGroup:
    description: Values under one heading.
    fields:
      group: string
      name: string
      options: ConfigValue[]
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
          name?: string | null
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
          configOptions: ConfigOption[]
      session_info_update:
        fields:
          title?: string | null
          updatedAt?: string | null
      usage_update:
        fields:
          used: Count
          size: Count
          cost?: Cost | null
      # Only for a client that asked for them.
      plan_update:
        fields:
          plan: NamedPlan
      plan_removed:
        fields:
          planId: string
      notice:
        fields:
          severity: string
          title: string
          description?: string | null
      compaction_update:
        fields:
          compactionId: string
          status: string
          summary?: Content[] | null
          error?: string | null
      compaction_summary_chunk:
        fields:
          compactionId: string
          content: Content
      subagent_update:
        fields:
          sessionId: string
          title?: string | null
          description?: string | null
          state?: map<any> | null
      session_message:
        fields:
          messageId: string
          senderSessionId?: string | null
          recipientSessionId?: string | null
          content?: Content[] | null
      session_message_chunk:
        fields:
          messageId: string
          content: Content
  Cost:
    description: What a session has cost so far.
    fields:
      amount: number
      currency: string
  NamedPlan:
    description: One of a session's plans, whole.
    discriminator: type
    fields:
      planId: string
    variants:
      items:
        fields:
          entries: PlanEntry[]
      markdown:
        fields:
          content: string
          path?: string | null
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
      input?: CommandInput | null
  CommandInput:
    description: The text that may follow a command.
    fields:
      hint: string

  ToolChange:
    description: What is new about a tool call. A field that is absent or null stays as it was.
    fields:
      toolCallId: string
      title?: string | null
      name?: string | null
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
      session:
        fields:
          sessionId: string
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
