capability: journal

types:
  JournalName:
    description: An id, a type or a key. Its limits are our decision.
    type: string
    minLength: 1
    maxBytes: 256
    pattern: ^[^\x00-\x1f]*$

  JournalInteger:
    description: A whole number that JavaScript holds exactly.
    type: integer
    minimum: 0
    maximum: 9007199254740991

  JournalEvent:
    description: >-
      Something that happened, as stored. It never changes. A field with no value is left out, and is never
      null. An imported event may have a known type and a payload that does not fit it.
    fields:
      sequence:
        type: integer
        description: Its place in the journal. Sequences rise in the order of storing, and may have gaps.
      event_id:
        type: string
        description: No other event in the journal has it.
      workspace_id: string
      runtime_id: string
      actor_id:
        type: string
        description: Who did it, such as `user`, `coder_agent`, `runtime` or `compactor`.
      timestamp:
        type: integer
        description: Milliseconds since the Unix epoch.
      type:
        type: string
        description: One of the types of `JournalTypedEvent`, or any other.
      payload: any
      caused_by?:
        type: string
        description: >-
          The id of the event that led to this one. It counts as a cause only if it has a lower `sequence`,
          so causes never form a cycle. That is our decision.
      correlation_id?: string
      thread_id?:
        type: string
        description: For an event of one of the server's sessions, the id of that session.
      schema_version: integer
      idempotency_key?: string

  JournalInput:
    description: >-
      An event to be stored. The server gives it its `sequence` and `workspace_id`. That a client cannot
      choose the sequence is our decision: an event put into a gap would be missed by subscribers.
    strict: true
    fields:
      type: JournalName
      payload:
        type: any
        description: >-
          For a known type it must fit `JournalTypedEvent`. It may be 1 MiB as compact JSON in ASCII, and 64
          levels deep.
      actor_id: JournalName
      event_id?:
        type: JournalName
        description: The default is a new UUID of version 7.
      runtime_id?: {type: JournalName, default: local_runtime}
      timestamp?:
        type: JournalInteger
        description: The default is the present.
      caused_by?:
        type: JournalName
        description: It need not be in the journal.
      correlation_id?: JournalName
      thread_id?: JournalName
      schema_version?: {type: JournalInteger, default: 1}
      idempotency_key?:
        type: JournalName
        description: If an event with this key is stored, that one is the answer, however this one differs.

  JournalFilter:
    description: Which events are wanted. An event must meet every condition.
    fields:
      after?:
        type: JournalName
        description: Only events later than the one with this id.
      after_sequence?:
        type: JournalInteger
        description: Only events with a higher sequence.
      types?:
        type: JournalName[]
        maxItems: 128
        description: Only events of one of these types. An empty list is no condition.
      actor_ids?:
        type: JournalName[]
        maxItems: 128
        description: Only events by one of these actors. An empty list is no condition.
      thread_id?:
        type: JournalName
        description: Only events of this thread.

  JournalErrorCode:
    description: |
      Why a command failed. The codes are our decision.

      - `invalid_payload`: a payload does not fit its known type, or is too deep.
      - `too_large`: a payload is over 1 MiB, or those of a batch or of its answer are over 4 MiB.
      - `duplicate_event`: the `event_id` is taken.
      - `session_owned`: the event would pass for part of one of the server's sessions.
      - `unknown_event`: `after` or `before` names no event.
      - `too_many_descendants`: the event in `caused_by` has more than 100,000.
      - `already_subscribed`: the connection has a subscription with this id.
      - `too_many_subscriptions`: the connection has 16.
      - `store_failed`: the store could not be read or written. The command may be sent again.
    enum:
      - invalid_payload
      - too_large
      - duplicate_event
      - session_owned
      - unknown_event
      - too_many_descendants
      - already_subscribed
      - too_many_subscriptions
      - store_failed

  JournalContentBlock:
    description: A part of a message. Its other fields depend on its type, such as `text` for a text.
    fields:
      type: {enum: [text, image, thinking, tool_call]}

  JournalImage:
    description: A picture, with its bytes in base64.
    fields:
      type: {const: image}
      data: string
      mime_type: string

  JournalModel:
    description: A model, and who provides it.
    fields:
      provider: string
      model_id: string

  JournalTokenUsage:
    description: The tokens of one call to the model, and what they cost.
    fields:
      input: number
      output: number
      cache_read: number
      cache_write: number
      total: number
      cost: number

  JournalFileOperation:
    description: What was done to a file.
    enum: [create, modify, delete]

  JournalFileMutation:
    description: A change to one file.
    fields:
      path: string
      operation: JournalFileOperation
      diff?: string

  JournalMemoryNode:
    description: Something that a compaction set aside to be remembered.
    fields:
      node_id: string
      type: string

  JournalIntentClassification:
    description: How much harm a tool call could do.
    fields:
      risk: {enum: [safe, moderate, dangerous]}
      requires_approval: boolean
      category:
        enum: [file_read, file_write, file_delete, shell_safe, shell_moderate, shell_dangerous, network, unknown]
      affected_files?: string[]
      description: string
