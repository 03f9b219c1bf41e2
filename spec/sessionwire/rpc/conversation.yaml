capability: rpc

types:
  TextContent:
    description: Text in a message.
    strict: true
    fields:
      type: {const: text}
      text: string
      textSignature?: string

  ImageContent:
    description: A picture in a message.
    strict: true
    fields:
      type: {const: image}
      data: {type: string, description: Its bytes in base64.}
      mimeType: {type: string, minLength: 1}

  ThinkingContent:
    description: The model's reasoning.
    strict: true
    fields:
      type: {const: thinking}
      thinking: string
      thinkingSignature?: string
      redacted?: boolean

  ToolCallContent:
    description: A tool that the model asks for.
    strict: true
    fields:
      type: {const: toolCall}
      id: string
      name: string
      arguments: map<any>
      thoughtSignature?: string
      namespace?: string

  Cost:
    description: What each kind of token cost.
    strict: true
    fields:
      input: number
      output: number
      cacheRead: number
      cacheWrite: number
      total: number

  Usage:
    description: The tokens that one model call used.
    strict: true
    fields:
      input: number
      output: number
      cacheRead: number
      cacheWrite: number
      cacheWrite1h?: number
      reasoning?: number
      totalTokens: number
      cost: Cost

  Deferred:
    description: A model call whose answer is to be fetched later.
    strict: true
    fields:
      provider: string
      modelId: string
      api: string
      id: string
      expiresAt?: number
      pollAfterMs?: number
      data?: any

  DiagnosticError:
    description: An exception that a model call met.
    strict: true
    fields:
      name?: string
      message: string
      stack?: string
      code?: string | number

  Diagnostic:
    description: Something that happened during a model call, and is no part of its answer.
    strict: true
    fields:
      type: string
      timestamp: Timestamp
      error?: DiagnosticError
      details?: map<any>

  Message:
    description: One entry of a conversation, told apart by `role`.
    type: >-
      UserMessage | AssistantMessage | ToolResultMessage | BashExecutionMessage | CustomMessage
      | BranchSummaryMessage | CompactionSummaryMessage

  UserMessage:
    description: What a person said.
    strict: true
    fields:
      role: {const: user}
      content: string | (TextContent | ImageContent)[]
      timestamp: Timestamp

  AssistantMessage:
    description: What one model call gave.
    strict: true
    fields:
      role: {const: assistant}
      content: (TextContent | ThinkingContent | ToolCallContent)[]
      api: string
      provider: string
      model: string
      usage: Usage
      stopReason: {enum: [pending, stop, length, toolUse, error, aborted, deferred]}
      responseModel?: string
      responseId?: string
      diagnostics?: Diagnostic[]
      deferred?: Deferred
      errorMessage?: string
      rawStopReason?: string
      endTurn?: boolean
      timestamp: Timestamp

  ToolResultMessage:
    description: What a tool gave.
    strict: true
    fields:
      role: {const: toolResult}
      toolCallId: string
      toolName: string
      content: (TextContent | ImageContent)[]
      isError: boolean
      details?: any
      usage?: Usage
      addedToolNames?: string[]
      timestamp: Timestamp

  BashExecutionMessage:
    description: A shell command that a person ran, and its output.
    strict: true
    fields:
      role: {const: bashExecution}
      command: string
      output: string
      cancelled: boolean
      truncated: boolean
      exitCode?: number
      fullOutputPath?: string
      excludeFromContext?: boolean
      timestamp: Timestamp

  CustomMessage:
    description: A message of an extension's own kind.
    strict: true
    fields:
      role: {const: custom}
      customType: string
      content: string | (TextContent | ImageContent)[]
      display: boolean
      details?: any
      timestamp: Timestamp

  BranchSummaryMessage:
    description: What happened on a branch that the conversation has left.
    strict: true
    fields:
      role: {const: branchSummary}
      summary: string
      fromId: string
      timestamp: Timestamp

  CompactionSummaryMessage:
    description: What stands for the earlier part of a long conversation.
    strict: true
    fields:
      role: {const: compactionSummary}
      summary: string
      tokensBefore: number
      timestamp: Timestamp
