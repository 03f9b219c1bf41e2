capability: core

types:
  ProtocolVersion:
    description: The version of the wire protocol, as a JSON number. There has only been one.
    type: integer
    const: 1

  Request:
    description: What every command carries.
    fields:
      id:
        type: string
        description: Chosen by the client, and repeated in the `response` that answers the command.

  SessionRequest:
    description: What every command on the attached session carries.
    extends: Request
    fields:
      sessionId:
        type: string
        description: >-
          The attached session. Servers act on the session that the connection is attached to,
          whatever this says.

  SessionStatus:
    description: >-
      What a session is doing: nothing, waiting on the model, receiving its text, or running a tool.
    enum: [idle, thinking, streaming, tool]

  NoticeSeverity:
    description: How serious a notice is. The middle value is `warn` here, but `warning` in `Tone`.
    enum: [info, warn, error]

  TurnStats:
    description: What one step used. A step is one model call and the tools that it asked for.
    fields:
      inputTokens:
        type: integer
        description: Tokens that the model read in this step.
      outputTokens:
        type: integer
        description: Tokens that the model wrote in this step.
      costUsd:
        type: number
        description: The price of this step, in US dollars.
      durationMs:
        type: number
        description: Milliseconds since the run began, so earlier steps are included.

  ToolCallView:
    description: A tool call that an assistant message asked for.
    fields:
      callId:
        type: string
        description: Shared by the call's live events and its `tool_result`.
      name:
        type: string
        description: The tool's name.
      view: ToolView

  AttachmentRef:
    description: A file to send with a message, uploaded beforehand.
    fields:
      id:
        type: string
        description: The `id` that `POST /upload` gave. It works once, in the session it was uploaded for.

  AttachmentView:
    description: A file that came with a user message.
    fields:
      name:
        type: string
        description: A name to show, with no directories in it.
      url:
        type: string
        description: Where to fetch the file, relative to the server.
      isImage:
        type: boolean
        description: Whether the agent was given it as a picture.

  PickerItem:
    description: One suggestion for completing a file name or a slash command.
    fields:
      value:
        type: string
        description: The text to insert. For a file, its path relative to the session's directory.
      label:
        type: string
        description: The text to show in the list.
      description?:
        type: string
        description: A further line of explanation.

  DirectoryEntry:
    description: A directory inside the one that was listed.
    fields:
      name:
        type: string
        description: The last part of its path.
      path:
        type: string
        description: Its absolute path on the server.

  DirectoryListing:
    description: The directories inside one directory of the server.
    fields:
      path:
        type: string
        description: The absolute path that was listed.
      parent?:
        type: string
        description: The directory above. Absent at the top of what the server shows.
      entries:
        type: DirectoryEntry[]
        description: Sorted by name, in an order of the server's choice for case and accents. Hidden directories are included, and files are not.

  ModelView:
    description: A model that a session can use.
    fields:
      id:
        type: string
        description: "`<provider>/<model>`, and the value to give to `set_model`."
      label:
        type: string
        description: A name to show.
      provider:
        type: string
        description: The part of `id` before the slash.

  SessionSummaryView:
    description: One session, as `list_sessions` shows it.
    fields:
      sessionId:
        type: string
        description: The id to attach with.
      cwd:
        type: string
        description: The directory that the session works in.
      createdAt:
        type: number
        description: When the session began, in milliseconds since the Unix epoch.
      settledAt:
        type: number
        description: >-
          When its last run ended, or `createdAt` before any has. It holds still during a run, and the
          list is sorted by it, newest first.
      title?:
        type: string
        description: >-
          The first user message, trimmed and possibly shortened, or the names of its files if it had no
          text. Absent until there is one.
      unread?:
        type: boolean
        description: True when a run has ended since anyone was last attached. Absent otherwise.
      status?:
        type: SessionStatus
        description: Present only while the session is busy on this server.

  LeaseFrontend:
    description: The kind of program that holds a session, a terminal interface or a server.
    enum: [tui, daemon]

  LeaseHolder:
    description: Another process that has the sole right to write to a session for now.
    fields:
      frontend: LeaseFrontend
      pid:
        type: integer
        description: Its process id.

  UpdateSkip:
    description: A part of an update that was left out.
    fields:
      label:
        type: string
        description: The part's name.
      reason:
        type: string
        description: Why it was left out.
      blocking:
        type: boolean
        description: True when leaving it out means that the update did less than was asked.

  DurableEvent:
    description: >-
      An event that is stored in the session's history. It has a `seq`, and every reader gets the same
      ones in the same order.
    type: events.message | events.tool_result | events.notice

  EphemeralEvent:
    description: An event about the present moment. It has no `seq`, and is not sent again on a resume.
    type: >-
      events.attached | events.replay | events.message_start | events.message_retire | events.text_delta |
      events.thinking_delta | events.tool_call | events.tool_update | events.tool_end |
      events.picker_invalidate | events.subagent_events | events.turn_end | events.session_activity |
      events.session_read | events.sessions_changed | events.update_state | events.session_state |
      events.error

  StreamEvent:
    description: Any event but a `response`.
    type: >-
      events.message | events.tool_result | events.notice |
      events.attached | events.replay | events.message_start | events.message_retire | events.text_delta |
      events.thinking_delta | events.tool_call | events.tool_update | events.tool_end |
      events.picker_invalidate | events.subagent_events | events.turn_end | events.session_activity |
      events.session_read | events.sessions_changed | events.update_state | events.session_state |
      events.error
