capability: permissions

commands:
  watch_permissions:
    description: >-
      Offer to answer requests for permission. Each one that is pending comes as a `permission_request`
      before the response, oldest first, and new ones follow. It needs no attach, and an attach does not end
      it. A connection has one watch: a new one replaces it, so a client then forgets the requests that it
      knew. It fails for an unknown session, and leaves the earlier watch in place.
    extends: Request
    fields:
      sessionId?:
        type: string
        description: >-
          The session to watch, with its subagents. Leave it out to watch every session, which also shows
          a session list which ones are waiting.
    examples:
      - {type: watch_permissions, id: p1}
      - {type: watch_permissions, id: p2, sessionId: 019b54a0-7c1e-7d52-9f3a-5b8e2c41d7a6}

  unwatch_permissions:
    description: End the connection's watch, if it has one. It always succeeds, and requests stay pending.
    extends: Request
    examples:
      - {type: unwatch_permissions, id: p3}

  answer_permission:
    description: >-
      Choose an option. The first answer wins. It needs no attach and no watch. A failure changes nothing. Its
      `error` starts with `not_pending` if the request is unknown or has ended, and with `option_not_offered`
      if the request has no such option.
    extends: Request
    fields:
      requestId:
        type: string
        minLength: 1
        description: The `id` of the permission.
      optionId:
        type: string
        minLength: 1
        description: One of its options.
    examples:
      - {type: answer_permission, id: p4, requestId: 019b54a1-02d4-7b10-8c55-1e9f3a7d6b20, optionId: allow}

events:
  permission_request:
    description: >-
      A tool is waiting for an answer. The request does not depend on any connection.
      Several may be pending in one session, whose status stays `tool` meanwhile.
    fields:
      sessionId:
        type: string
        description: The session that waits. For a subagent's request, it is the session that clients attach to.
      callId:
        type: string
        description: >-
          The tool call of that session that waits. For a subagent's request, it is the call that started
          the subagent.
      subagent?:
        type: boolean
        description: True when it is a subagent that asks.
      permission: Permission
      view?:
        type: ToolView
        description: The call that asks, as it looked then, such as the diff that it wants to apply.
      expiresAt?:
        type: integer
        description: When the server will stop waiting and deny it, in milliseconds since the Unix epoch.
    examples:
      - type: permission_request
        sessionId: 019b54a0-7c1e-7d52-9f3a-5b8e2c41d7a6
        callId: call_5d1c
        permission:
          id: 019b54a1-02d4-7b10-8c55-1e9f3a7d6b20
          title: Run npm install
          options:
            - {optionId: allow, name: Allow, kind: allow_once}
            - {optionId: reject, name: Reject, kind: reject_once}
        expiresAt: 1766655000000

  permission_resolved:
    description: A request has ended. Every watcher is told, the one that answered too.
    fields:
      sessionId:
        type: string
        description: As in the request.
      requestId:
        type: string
        description: The `id` of the permission.
      outcome: PermissionOutcome
      optionId?:
        type: string
        description: The option that was chosen. It is there when the outcome is `answered`, and only then.
    examples:
      - type: permission_resolved
        sessionId: 019b54a0-7c1e-7d52-9f3a-5b8e2c41d7a6
        requestId: 019b54a1-02d4-7b10-8c55-1e9f3a7d6b20
        outcome: answered
        optionId: allow
