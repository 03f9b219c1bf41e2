capability: core

commands:
  attach:
    description: >-
      Join a session, or start one. The server sends `attached`, then the history, the run in flight and
      the state in one or more `replay` frames, and then the response. Attaching again on the same
      connection leaves the earlier session; a refused attach leaves it in place.
    extends: Request
    fields:
      protocolVersion: ProtocolVersion
      sessionId?:
        type: string
        description: The session to join. Leave it out to start a new one.
      cwd?:
        type: string
        description: >-
          The directory of a new session, which must exist, and be one that the server lets clients use. The default is that of `like`, or else the
          server's own. Ignored when joining.
      like?:
        type: string
        description: >-
          A session whose model, thinking level and directory a new session starts with. Ignored when
          joining, and when the server does not know it.
      fromSeq:
        type: integer
        minimum: 0
        description: >-
          The last `seq` that the client already has, or 0 for the whole history. No event up to it is sent,
          even if it is past `head`.
    examples:
      - {type: attach, id: c1, protocolVersion: 1, cwd: /home/dev/shop, fromSeq: 0}
      - {type: attach, id: c2, protocolVersion: 1, sessionId: 019b54a0-7c1e-7d52-9f3a-5b8e2c41d7a6, fromSeq: 17}

  user_message:
    description: >-
      Say something to the agent. Success means that the message was accepted, not that it was answered.
      In an idle session it starts a run. During a run it steers: it waits in the session's queue, and all
      that is waiting becomes one user message, the parts separated by a blank line, before the next
      model call.
    effect: spends
    extends: SessionRequest
    fields:
      text:
        type: string
        description: >-
          What the user wrote. Spaces, tabs and line ends at either end are dropped, and other white space
          there may be. It may be empty, and may then be left out of a merged message. The rest is kept as it
          is, except that U+FFFD may replace half a surrogate pair.
      attachments?:
        type: AttachmentRef[]
        description: Uploads to send with it. An id that is unknown or already used is passed over.
    examples:
      - type: user_message
        id: c3
        sessionId: 019b54a0-7c1e-7d52-9f3a-5b8e2c41d7a6
        text: Why does the checkout test fail?
        attachments: [{id: trace-1766651400000.txt}]

  cancel:
    description: >-
      Stop the run and empty the queue. The response comes once the agent has stopped, with the queued
      text in `restored`. What the agent had already written stays in the history. It fails when the
      session is idle.
    extends: SessionRequest
    examples:
      - {type: cancel, id: c4, sessionId: 019b54a0-7c1e-7d52-9f3a-5b8e2c41d7a6}

  dequeue:
    description: >-
      Empty the queue and let the run go on. The queued text comes back in `restored`, to whichever client
      asked. It succeeds when the session is idle too.
    extends: SessionRequest
    examples:
      - {type: dequeue, id: c5, sessionId: 019b54a0-7c1e-7d52-9f3a-5b8e2c41d7a6}

  pick_files:
    description: Suggest files in the session's directory. They come in `items`, best match first.
    extends: SessionRequest
    fields:
      query:
        type: string
        description: What the user has typed so far. How it is matched is up to the server.
      limit:
        type: integer
        minimum: 0
        description: The most items to return.
    examples:
      - {type: pick_files, id: c6, sessionId: 019b54a0-7c1e-7d52-9f3a-5b8e2c41d7a6, query: checkout, limit: 10}

  pick_commands:
    description: Suggest the agent's slash commands. They come in `items`, best match first.
    extends: SessionRequest
    fields:
      query:
        type: string
        description: What the user has typed so far. How it is matched is up to the server.
      limit?:
        type: integer
        minimum: 0
        description: The most items to return; 50 if absent.
    examples:
      - {type: pick_commands, id: c7, sessionId: 019b54a0-7c1e-7d52-9f3a-5b8e2c41d7a6, query: rev}

  set_cwd:
    description: >-
      Move the session to another directory. A `session_state` and a `picker_invalidate` for `all` come
      before the response, and the session's other clients get the state too. It fails, and changes nothing,
      if the path is not a directory. During a run, the server may hold the command until the run ends.
    extends: SessionRequest
    fields:
      value:
        type: string
        description: >-
          The path of a directory on the server. The server may tidy it, but keeps as it is a path that it
          has given as a `cwd`, or as the `path` of a listing.
    examples:
      - {type: set_cwd, id: c8, sessionId: 019b54a0-7c1e-7d52-9f3a-5b8e2c41d7a6, value: /home/dev/shop/api}

  set_model:
    description: >-
      Choose the session's model, which may change its thinking level too. A `session_state` comes before
      the response, and the session's other clients get it too. It fails, and changes nothing, when the
      value matches no model, or several. During a run, the server may hold the command until the run ends.
    extends: SessionRequest
    fields:
      value:
        type: string
        description: An `id` from `list_models`, or enough of one to single it out.
    examples:
      - {type: set_model, id: c9, sessionId: 019b54a0-7c1e-7d52-9f3a-5b8e2c41d7a6, value: scripted/careful}

  set_thinking:
    description: >-
      Choose how much the model thinks before it answers. A `session_state` comes before the response,
      and the session's other clients get it too. During a run, the server may hold the command until the run ends.
    extends: SessionRequest
    fields:
      value:
        type: string
        description: One of the `thinkingLevels` from `list_models`. Servers need not check that it is.
    examples:
      - {type: set_thinking, id: c10, sessionId: 019b54a0-7c1e-7d52-9f3a-5b8e2c41d7a6, value: high}

  list_sessions:
    description: >-
      List the stored sessions, in `sessions`. It needs no attach. A session may be left out until its
      first answer, and a subagent's transcript is never listed.
    extends: Request
    fields:
      cwd?:
        type: string
        description: Only sessions whose directory is exactly this.
      limit?:
        type: integer
        minimum: 0
        description: The most sessions to return; 50 if absent.
    examples:
      - {type: list_sessions, id: c11, cwd: /home/dev/shop, limit: 20}

  list_models:
    description: >-
      List the server's models, in `models`, and the `thinkingLevels` of the attached session's model. It
      needs no attach; without one, `thinkingLevels` is empty.
    extends: Request
    examples:
      - {type: list_models, id: c12}

  list_dirs:
    description: >-
      List the directories inside one, in `directory`. It needs no attach. It fails for a relative path,
      a missing one or a file, and may fail for one that the server keeps its clients out of.
    extends: Request
    fields:
      path:
        type: string
        description: >-
          An absolute path on the server, or one that starts with `~`, which stands for a home
          directory of the server's choice.
    examples:
      - {type: list_dirs, id: c13, path: /home/dev}

  watch_subagent:
    description: >-
      Follow the transcript of an agent that one of the session's tool calls started. What it already
      holds comes in one or more `subagent_events` before the response, and more follows as it grows. A
      connection has one watch: a new watch replaces it, and an attach ends it.
    extends: Request
    fields:
      sessionId:
        type: string
        description: The attached session. Any other is refused.
      callId:
        type: string
        description: The tool call that started the subagent.
      fromSeq:
        type: integer
        minimum: 0
        description: The last `seq` of the subagent's own transcript that the client has, or 0.
    examples:
      - {type: watch_subagent, id: c14, sessionId: 019b54a0-7c1e-7d52-9f3a-5b8e2c41d7a6, callId: call_7f2a, fromSeq: 0}

  unwatch_subagent:
    description: >-
      End the connection's watch, if it is on this call. It always succeeds, and needs no attach.
    extends: Request
    fields:
      callId:
        type: string
        description: The call that was given to `watch_subagent`.
    examples:
      - {type: unwatch_subagent, id: c15, callId: call_7f2a}

  reload:
    description: >-
      Update the server and restart it. The response comes first, and then every connection gets the
      progress as `update_state`. It needs no attach, and fails while any session has a run in flight.
    effect: disrupts
    extends: Request
    fields:
      force?:
        type: boolean
        description: Go ahead even if that interrupts a run.
    examples:
      - {type: reload, id: c16, force: false}
