capability: review

# Each command lists its refusals in the order that they are checked, after `not_found`.

commands:
  agent.get:
    description: Read the agent's state. It starts nothing. That of a new thread is idle and empty.
    extends: Request
    fields:
      params: ReviewTarget
    examples:
      - {id: a1, params: {id: t1}}

  agent.prompt:
    description: >-
      Queue a submission for each of these, in order: the annotations that await the agent, the unsent
      comments, and the text. It is all or nothing, and having nothing to queue is no error. Submissions run
      one at a time, the first that is queued first, so the answer already shows one running. The agent may
      reply to a comment or annotation: the reply has the author `embedded-agent`, and is never submitted.
      Refusals: `disabled`, `thread_resolved`, `harness_mismatch`, `not_retryable`, `message_limit`,
      `transcript_full`, `state_too_large`.
    effect: spends
    extends: Request
    fields:
      params:
        extends: ReviewTarget
        fields:
          text: {type: string, maxLength: 65536, description: "Trimmed, and not submitted if that leaves nothing."}
          context?: {type: string, maxLength: 32768, description: What the text is about. It becomes the `quote`.}
          retry?:
            type: ReviewId
            description: A failed submission to queue again, in its old place. Nothing else is queued or added.
    examples:
      - {id: a2, params: {id: t1, text: Is the plan safe for refunds?}}

  agent.configure:
    description: >-
      Choose a value for one of `configOptions`, or with either field left out, only find what they are. It
      calls no model. Refusals: `disabled`, `harness_mismatch`, `busy`, `not_configurable`.
    extends: Request
    fields:
      params:
        extends: ReviewTarget
        fields:
          configId?: {type: string, minLength: 1}
          value?: {type: string, minLength: 1}
    examples:
      - {id: a3, params: {id: t1, configId: thinking, value: low}}

  agent.comment:
    description: >-
      Add a comment on a complete message, or replace the unsent one with its id. It waits for the next
      `agent.prompt`. Refusals: `message_incomplete`, `anchor_unresolved`, `bad_reply`, `immutable`,
      `comment_too_large`, `comment_limit`, `state_too_large`.
    extends: Request
    fields:
      params:
        extends: ReviewTarget
        fields:
          comment: ReviewComment
    examples:
      - id: a4
        params:
          id: t1
          comment:
            id: c1
            messageId: c41d9e02
            anchor: {quote: rounded twice, prefix: "The total is ", suffix: ".", blockIndex: 0, start: 13, end: 26}
            body: Where is the second time?
            sent: false

  agent.uncomment:
    description: >-
      Remove an unsent comment, and the unsent replies to it. This command is our decision. Refusals:
      `not_found` for the comment too, `immutable`.
    extends: Request
    fields:
      params:
        extends: ReviewTarget
        fields:
          commentId: ReviewId
    examples:
      - {id: a8, params: {id: t1, commentId: c1}}

  agent.cancel:
    description: >-
      Stop the running submission, which then fails. What it wrote stays, incomplete, and the queue goes on.
      The phase is `running` until the agent has stopped. With nothing running it succeeds, and does nothing.
    extends: Request
    fields:
      params: ReviewTarget
    examples:
      - {id: a5, params: {id: t1}}

  agent.permission:
    description: "Answer the request that the phase shows. Refusals: `not_pending`, `option_not_offered`."
    extends: Request
    fields:
      params:
        extends: ReviewTarget
        fields:
          requestId: {type: string, minLength: 1, description: The `id` of the permission.}
          optionId: {type: string, minLength: 1, description: One of its options.}
    examples:
      - {id: a6, params: {id: t1, requestId: 019b54a1-02d4-7b10-8c55-1e9f3a7d6b20, optionId: allow}}

  agent.diagnostics:
    description: >-
      Read what has been said about the agent itself, oldest first. A server may drop old entries.
      That clients can read it, and that a turn which meets an error adds to it,
      are our decisions.
    extends: Request
    fields:
      params: ReviewTarget
    examples:
      - {id: a7, params: {id: t1}}
