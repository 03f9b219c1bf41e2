capability: core

events:
  # The answer to a command.

  response:
    description: >-
      The answer to one command. Commands may be answered out of order. A failure has `error` and no other
      payload; a success has the payload that its command names, if any.
    fields:
      id:
        type: string
        description: The `id` of the command.
      success: boolean
      error?:
        type: string
        description: Why the command failed, for a person to read. There are no error codes.
      items?:
        type: PickerItem[]
        description: For `pick_files` and `pick_commands`.
      sessions?:
        type: SessionSummaryView[]
        description: For `list_sessions`.
      models?:
        type: ModelView[]
        description: For `list_models`.
      thinkingLevels?:
        type: string[]
        description: For `list_models`, the levels that the attached session's model offers.
      directory?:
        type: DirectoryListing
        description: For `list_dirs`.
      restored?:
        type: string[]
        description: >-
          For `cancel` and `dequeue`, the text taken out of the queue. The server has let go of it, so a
          client should put it back in the user's editor.
    examples:
      - {type: response, id: c4, success: true, restored: [Look at the tax rounding too.]}
      - {type: response, id: c4, success: false, error: nothing to cancel}

  # Durable events: the history.

  message:
    description: A finished message from the user or the assistant. It is durable.
    fields:
      seq:
        type: integer
        description: Its place in the session's history. The numbers rise, with gaps, and need not start at 1.
      messageId:
        type: string
        description: Its lasting id, which need not be the id that it had while it was streaming.
      role:
        enum: [user, assistant]
        description: Who wrote it.
      text:
        type: string
        description: The whole text, which may be empty.
      timestamp:
        type: integer
        description: When it was stored, in milliseconds since the Unix epoch.
      thinking?:
        type: string
        description: The assistant's reasoning before it answered.
      attachments?:
        type: AttachmentView[]
        description: The files that came with a user message.
      toolCalls?:
        type: ToolCallView[]
        description: >-
          The calls that an assistant message asked for. Each is also announced by a `tool_call`, before or
          after this event, so match them by `callId`.
      error?:
        type: string
        description: On an assistant message, why the model call failed. A cancelled message has none.
    examples:
      - {type: message, seq: 4, messageId: 3fa81c07, role: user, text: "Why does the checkout test fail?", timestamp: 1766651400000}
      - type: message
        seq: 5
        messageId: 9b20e6d4
        role: assistant
        text: I will read the test first.
        timestamp: 1766651401250
        toolCalls:
          - callId: call_7f2a
            name: read
            view: {title: [{kind: file, path: tests/test_checkout.py}], icon: file}

  tool_result:
    description: The outcome of a tool call. It is durable, and replaces whatever was shown live for the call.
    fields:
      seq:
        type: integer
        description: Its place in the session's history.
      callId:
        type: string
        description: The call, as an earlier assistant message listed it.
      name:
        type: string
        description: The tool's name.
      view: ToolView
      isError:
        type: boolean
        description: Whether the tool failed.
    examples:
      - type: tool_result
        seq: 6
        callId: call_7f2a
        name: read
        isError: false
        view:
          title: [{kind: file, path: tests/test_checkout.py, range: [1, null]}]
          body: [{kind: code, lang: python, text: "assert total == 1999", startLine: 1}]

  notice:
    description: A remark from the server that belongs in the history. It is durable.
    fields:
      seq:
        type: integer
        description: Its place in the session's history.
      severity: NoticeSeverity
      text: string
    examples:
      - {type: notice, seq: 41, severity: info, text: Older messages were summarised to make room.}

  # Joining a session.

  attached:
    description: The connection has joined a session. A `replay` follows, and nothing more of any earlier session.
    fields:
      protocolVersion: ProtocolVersion
      sessionId:
        type: string
        description: The session's id, to attach with next time.
      cwd:
        type: string
        description: The directory that the session works in.
      head:
        type: integer
        description: >-
          How far the history reaches at this moment; 0 in a new session. It may be higher than the last
          event's `seq`, so do not wait for an event that has it.
      pimVersion:
        type: string
        description: The version of the server program.
      piVersion:
        type: string
        description: The version of the agent behind it.
    examples:
      - type: attached
        protocolVersion: 1
        sessionId: 019b54a0-7c1e-7d52-9f3a-5b8e2c41d7a6
        cwd: /home/dev/shop
        head: 17
        pimVersion: 0.9.0
        piVersion: 0.85.1

  replay:
    description: >-
      Several events in one frame, to be applied in order as if each had come alone. It carries the
      history after an attach, and new durable events as they happen, so it does not imply old news.
    unpack: events
    fields:
      events: StreamEvent[]
    examples:
      - type: replay
        events:
          - {type: message, seq: 7, messageId: c41d9e02, role: assistant, text: The total is rounded twice., timestamp: 1766651403900}
          - {type: message_retire, messageId: "019b54a0-7c1e-7d52-9f3a-5b8e2c41d7a6:live:2"}

  session_state:
    description: >-
      The attached session's settings and status, in full. It may come at any moment. A run has ended when
      the status goes from busy to `idle`. A setting stays as it was last set, but an agent that was never
      given a model or a thinking level may pick its own when it first runs. The figures for speed, context
      and git are for display: their accuracy is not promised.
    fields:
      cwd:
        type: string
        description: The directory that the session works in.
      model:
        type: string
        description: The id of its model.
      modelLabel?:
        type: string
        description: A name to show for the model, once one is known.
      thinking:
        type: string
        description: Its thinking level.
      cost:
        type: number
        description: What the session has cost so far, in US dollars.
      status: SessionStatus
      writable:
        type: boolean
        description: False while another process is running a turn in this session.
      heldBy?:
        type: LeaseHolder
        description: That process, when the server can tell which it is.
      tps?:
        type: number
        description: The model's speed, in output tokens a second.
      turnElapsedMs?:
        type: number
        description: How long the run has lasted, by the server's clock. Absent when idle.
      contextPercent?:
        type: number
        description: How full the model's context is, as a percentage, once the server can tell.
      contextWindow?:
        type: integer
        description: The size of the model's context, in tokens.
      branch?:
        type: string
        description: The git branch of `cwd`. Outside a repository, this and the next three are absent.
      dirtyCount?:
        type: integer
        description: How many paths have uncommitted changes.
      ahead?:
        type: integer
        description: Commits on the branch that its upstream lacks.
      behind?:
        type: integer
        description: Commits on the upstream that the branch lacks.
    examples:
      - type: session_state
        cwd: /home/dev/shop
        model: scripted/quick
        modelLabel: Scripted Quick
        thinking: medium
        cost: 0.0125
        status: thinking
        writable: true
        turnElapsedMs: 840
        branch: main
        dirtyCount: 2
        ahead: 1
        behind: 0

  # The run in flight.

  message_start:
    description: >-
      The assistant has begun a live message, which deltas and tool calls then refer to. If the id is
      already known, start that message afresh. Drop any live message that is left when the session goes idle.
    fields:
      role:
        type: string
        const: assistant
      messageId:
        type: string
        description: The id of the live message.
    examples:
      - {type: message_start, role: assistant, messageId: "019b54a0-7c1e-7d52-9f3a-5b8e2c41d7a6:live:2"}

  text_delta:
    description: More text for a live message. After an attach in mid-run, the first holds all the text so far.
    fields:
      messageId:
        type: string
        description: The id from `message_start`.
      delta:
        type: string
        description: The text to append.
    examples:
      - {type: text_delta, messageId: "019b54a0-7c1e-7d52-9f3a-5b8e2c41d7a6:live:2", delta: "The total is "}

  thinking_delta:
    description: More reasoning for a live message. After an attach in mid-run, the first holds all of it so far.
    fields:
      messageId:
        type: string
        description: The id from `message_start`.
      delta:
        type: string
        description: The text to append.
    examples:
      - {type: thinking_delta, messageId: "019b54a0-7c1e-7d52-9f3a-5b8e2c41d7a6:live:2", delta: "1999 against 2000, so "}

  message_retire:
    description: >-
      Drop a live message. The durable `message` that replaces it is the event just before this one, and has
      the text that its deltas add up to.
    fields:
      messageId:
        type: string
        description: The id from `message_start`.
    examples:
      - {type: message_retire, messageId: "019b54a0-7c1e-7d52-9f3a-5b8e2c41d7a6:live:2"}

  tool_call:
    description: A tool has started.
    fields:
      callId:
        type: string
        description: Shared by the call's later events, and by its entry in a durable message's `toolCalls`.
      name:
        type: string
        description: The tool's name.
      messageId:
        type: string
        description: The live message that the call belongs to, which may have been retired already.
      view: ToolView
    examples:
      - type: tool_call
        callId: call_91c3
        name: bash
        messageId: "019b54a0-7c1e-7d52-9f3a-5b8e2c41d7a6:live:1"
        view: {title: [{kind: text, text: pytest -x}], icon: terminal}

  tool_update:
    description: A running tool has a new view, which replaces the last one whole.
    fields:
      callId:
        type: string
        description: The id from `tool_call`.
      view: ToolView
    examples:
      - type: tool_update
        callId: call_91c3
        view: {title: [{kind: text, text: pytest -x}], summary: [{kind: text, text: 12 of 40 passed, tone: muted}]}

  tool_end:
    description: A tool has finished. Show this view until the call's durable `tool_result` arrives.
    fields:
      callId:
        type: string
        description: The id from `tool_call`.
      view: ToolView
      isError:
        type: boolean
        description: Whether the tool failed.
    examples:
      - type: tool_end
        callId: call_91c3
        isError: true
        view: {title: [{kind: text, text: pytest -x}], body: [{kind: notice, severity: error, text: exit status 1}]}

  turn_end:
    description: >-
      A step has ended: one model call and its tools. A run may have many steps, so this does not mean
      that the session is idle.
    fields:
      stats: TurnStats
    examples:
      - {type: turn_end, stats: {inputTokens: 1820, outputTokens: 64, costUsd: 0.0064, durationMs: 3900}}

  picker_invalidate:
    description: Suggestions that a client has kept for a directory are out of date, and should be asked for again.
    fields:
      scope:
        enum: [files, commands, all]
        description: Which suggestions.
      cwd:
        type: string
        description: The directory.
    examples:
      - {type: picker_invalidate, scope: files, cwd: /home/dev/shop}

  subagent_events:
    description: >-
      Events of a watched subagent, for the watching connection alone. They belong to the subagent's
      transcript, which has its own `seq`, and never to the session's.
    fields:
      callId:
        type: string
        description: The call that was given to `watch_subagent`.
      events: StreamEvent[]
    examples:
      - type: subagent_events
        callId: call_7f2a
        events:
          - {type: message, seq: 2, messageId: 5d07b3e9, role: user, text: Find where totals are rounded., timestamp: 1766651402000}

  error:
    description: >-
      A problem that no response can carry: a frame that was not a command, or a run that could not go on.
      The connection stays open.
    fields:
      message:
        type: string
        description: What went wrong, for a person to read.
    examples:
      - {type: error, message: malformed frame}

  # Broadcasts: every connection gets these, attached or not.

  session_activity:
    description: Some session's status has changed. Every connection is told, and may be told twice.
    fields:
      sessionId: string
      status: SessionStatus
    examples:
      - {type: session_activity, sessionId: 019b54a0-7c1e-7d52-9f3a-5b8e2c41d7a6, status: tool}

  session_read:
    description: >-
      Some session is no longer unread. There is one mark for all clients, and every connection is told.
      A server may send it on every attach; that it may also keep quiet when the mark does not change is
      our decision.
    fields:
      sessionId: string
    examples:
      - {type: session_read, sessionId: 019b54a0-7c1e-7d52-9f3a-5b8e2c41d7a6}

  sessions_changed:
    description: What `list_sessions` would answer may have changed. Every connection is told.
    fields: {}
    examples:
      - {type: sessions_changed}

  update_state:
    description: >-
      The progress of a `reload`: any number of steps, and then how it came out. Every connection is told.
    discriminator: phase
    variants:
      step:
        description: The update has reached a new stage.
        fields:
          label:
            type: string
            description: What is being done.
      restarting:
        description: The server is about to drop every connection and start again. Reconnect and resume.
        fields:
          from:
            type: string
            description: The version that is running.
          to:
            type: string
            description: The version that will run.
          skipped: UpdateSkip[]
      stranded:
        description: >-
          The update is in place, but nothing would start the server again if it stopped, so it goes on
          running the old version.
        fields:
          from:
            type: string
            description: The version that is running.
          to:
            type: string
            description: The version that would run after a restart.
          skipped: UpdateSkip[]
      failed:
        description: The update or the restart did not work, and the server is still serving.
        fields:
          error:
            type: string
            description: What went wrong.
    examples:
      - {type: update_state, phase: step, label: Checking the installed version}
      - {type: update_state, phase: restarting, from: 0.1.0, to: 0.2.0, skipped: []}
