capability: journal

commands:
  journal.append:
    description: >-
      Store one event. The answer comes once it would survive a crash. Only the server writes the events of
      its sessions: it fails with `session_owned` if `thread_id` is the id of a session, or that id with a
      dot and more after it, or if `caused_by` or `correlation_id` is the id of a session's event.
    extends: Request
    fields:
      event: JournalInput
    examples:
      - type: journal.append
        id: j1
        event: {type: USER_MESSAGE, actor_id: user, payload: {content: Ship it.}, idempotency_key: order-17}

  journal.append_batch:
    description: >-
      Store all of these events, in order and with no other between them, or none. Each is treated as by
      `journal.append`, so a key that comes twice gives the same event twice.
    extends: Request
    fields:
      events:
        type: JournalInput[]
        maxItems: 1000
    examples:
      - type: journal.append_batch
        id: j2
        events:
          - {type: DEPLOY_STARTED, actor_id: ci, event_id: deploy-9, payload: {}}
          - {type: DEPLOY_ENDED, actor_id: ci, caused_by: deploy-9, payload: {ok: true}}

  journal.get:
    description: Read one event. The page is empty if no event has the id.
    extends: Request
    fields:
      event_id: JournalName
    examples:
      - {type: journal.get, id: j3, event_id: deploy-9}

  journal.query:
    description: >-
      Read events in order of sequence. While the page says `more`, ask again with the sequence of its last
      event as `after_sequence`, or in reverse as `before_sequence`. That an unknown `after` or `before`
      fails, and is not ignored, is our decision.
    extends: [Request, JournalFilter]
    fields:
      before?:
        type: JournalName
        description: Only events earlier than the one with this id.
      before_sequence?:
        type: JournalInteger
        description: Only events with a lower sequence.
      caused_by?:
        type: JournalName
        description: Only what this event led to, at any remove. The event itself is left out.
      reverse?:
        type: boolean
        default: false
        description: The newest first.
      limit?:
        type: integer
        description: The most events to give, counted after ordering. With 0 or less, only the page limits them.
    examples:
      - {type: journal.query, id: j4, types: [FILE_MUTATION_APPLIED], reverse: true, limit: 20}

  journal.latest:
    description: >-
      Read the newest events, the oldest of them first. `more` says that there are older ones, which
      `journal.query` can read.
    extends: Request
    fields:
      count:
        type: JournalInteger
        description: The most events to give. With 0, only the page limits them.
    examples:
      - {type: journal.latest, id: j5, count: 10}

  journal.causal_chain:
    description: >-
      Read why an event happened: its causes, the root first and the event itself last. The chain stops at
      a cause that is not in the journal, and is empty for an unknown id. A long one comes from its end:
      while the page says `more`, ask again for the `caused_by` of its first event.
    extends: Request
    fields:
      event_id: JournalName
      limit?:
        type: integer
        description: The most events to give. With 0 or less, only the page limits them.
    examples:
      - {type: journal.causal_chain, id: j6, event_id: deploy-9}

  journal.head:
    description: Ask how far the journal reaches.
    extends: Request
    examples:
      - {type: journal.head, id: j7}

  journal.subscribe:
    description: >-
      Follow the journal. After `journal.subscribed` come the stored events past `after` or `after_sequence`,
      then `journal.caught_up`, then each new event, with none missed or repeated. With neither field only
      new events come. The command's `id` names the subscription, and an attach does not end it. The replay
      is our decision.
    extends: [Request, JournalFilter]
    examples:
      - {type: journal.subscribe, id: j8, after_sequence: 0, types: [USER_MESSAGE]}

  journal.unsubscribe:
    description: End a subscription. Nothing of it follows the answer. It succeeds for an unknown one too.
    extends: Request
    fields:
      subscription_id: string
    examples:
      - {type: journal.unsubscribe, id: j9, subscription_id: j8}

events:
  journal.appended:
    description: The answer to an append.
    fields:
      id: string
      events:
        type: JournalEvent[]
        description: The stored event for each one that was sent, in the same order.

  journal.page:
    description: >-
      The answer to a read. It has at most 1,000 events, whose payloads come to at most 1 MiB, except that a
      larger event comes alone. Pages are our decision.
    fields:
      id: string
      events:
        type: JournalEvent[]
        maxItems: 1000
      more:
        type: boolean
        description: Whether a limit left events out. An empty page never says so.

  journal.status:
    description: The answer to `journal.head`.
    fields:
      id: string
      head?:
        type: string
        description: The id of the newest event, if there is one.
      head_sequence:
        type: integer
        description: Its sequence, or 0.
      size:
        type: integer
        description: How many events there are.

  journal.subscribed:
    description: The answer to `journal.subscribe`.
    fields:
      id: string
      head_sequence:
        type: integer
        description: How far the journal reached when the subscription began.

  journal.unsubscribed:
    description: The answer to `journal.unsubscribe`.
    fields:
      id: string

  journal.error:
    description: >-
      The answer to a command that failed, and changed nothing. A frame that does not have the shape of its
      command gets the failed `response` of `core` instead.
    fields:
      id: string
      code: JournalErrorCode
      message:
        type: string
        description: The cause, for a person to read.
      index?:
        type: integer
        description: For an append, which of its events is at fault, counted from 0.

  journal.delivery:
    description: The next events of a subscription, in order, and no more than a page of them.
    fields:
      subscription_id: string
      events:
        type: JournalEvent[]
        minItems: 1
        maxItems: 1000

  journal.caught_up:
    description: >-
      A subscription has been sent all that was stored when it began. It comes once, and newer events may
      come before it.
    fields:
      subscription_id: string
