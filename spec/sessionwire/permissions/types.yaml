capability: permissions

types:
  PermissionOptionKind:
    description: >-
      What choosing an option means. It is the agent that remembers an `always`, and that decides how far
      it reaches.
    enum: [allow_once, allow_always, reject_once, reject_always]

  PermissionOption:
    description: One answer that a person may give.
    fields:
      optionId:
        type: string
        minLength: 1
        maxLength: 256
        description: What to send in `answer_permission`.
      name:
        type: string
        maxLength: 256
        description: The label of its button, as plain text.
      kind: PermissionOptionKind

  Permission:
    description: A question that a tool waits on.
    fields:
      id:
        type: string
        minLength: 1
        maxLength: 256
        description: Never used for another request on this server. Other frames call it `requestId`.
      title:
        type: string
        maxLength: 4096
        description: What the tool wants to do, as plain text.
      options:
        type: PermissionOption[]
        minItems: 1
        maxItems: 32
        description: The answers on offer, in the order to show them. No two have the same `optionId`.

  PermissionOutcome:
    description: >-
      How a request ended: a client chose an option, its tool call ended or was cancelled first, or nobody
      answered in time. Only `answered` can grant anything.
    enum: [answered, withdrawn, expired]
