capability: review

# What a thread's agent has been asked and has done. The shapes are cueloop's. Its lengths count UTF-16
# units; that ours count code points is our decision.

types:
  ReviewState:
    description: All that a thread's agent has been asked and has done. As compact JSON it has at most 8 MiB.
    fields:
      threadId: ReviewId
      harness?:
        description: The agent that the thread belongs to, from its first submission on.
        fields:
          id: string
          label: string
          sessionId?: {type: string, description: The thread's session.}
      phase: ReviewPhase
      turn: ReviewTurn
      messages:
        type: ReviewMessage[]
        description: >-
          The submissions and their answers. A server may leave out an answer that is still being written. The
          session's other messages are here too, as many of the latest as fit, and count towards no limit.
      tools: {type: "ReviewTool[]", maxItems: 128, description: A turn that makes a 129th call fails.}
      comments: {type: "ReviewComment[]", maxItems: 128}
      submissions?: {type: "ReviewSubmission[]", description: Oldest first. Absent means none.}
      configOptions?: {type: "ReviewConfigOption[]", description: Sure to be there after `agent.configure`.}

  ReviewPhase:
    description: What a person should be told that the agent is doing.
    discriminator: kind
    variants:
      idle: {description: Nothing is running.}
      running: {description: A submission is running.}
      permission:
        description: A submission is running, and a tool waits for `agent.permission`.
        fields:
          permission: Permission
      failed:
        description: The last turn met an error, or the server stopped during it. A new turn ends this phase.
        fields:
          error: string

  ReviewTurn:
    description: Where the running submission's turn has got to. That clients can see it is our decision.
    discriminator: kind
    variants:
      idle: {description: There is no turn.}
      starting:
        description: The agent is not ready yet, as when the session is busy with a message from elsewhere.
        fields:
          cancelled: {type: boolean, description: "If so, the model will not be called."}
      running: {description: The agent has the submission.}
      stopping: {description: "The turn was cancelled, and the agent has not stopped yet."}

  ReviewSubmissionStatus:
    description: Where a submission has got to. One that was cancelled or interrupted has `failed`.
    enum: [queued, running, completed, failed]

  ReviewSubmission:
    description: One input for the agent, which gets a turn of its own.
    fields:
      id: {type: ReviewId, description: Also the id of its user message.}
      commentId?: {type: ReviewId, description: "The comment or annotation that it was made from, or else `id`."}
      messageId?: {type: ReviewId, description: The message that its comment is on.}
      prompt: {type: string, maxBytes: 320000}
      quote?: {type: string, maxBytes: 320000, description: "Its discussion's quote, or the `context` of its prompt."}
      context?:
        type: string
        description: >-
          For a comment or annotation, JSON text: `discussion` lists the `id` and `body` of each remark in its
          discussion at that moment, and `target` is that of the annotation that began it.
      status: ReviewSubmissionStatus

  ReviewMessage:
    description: A submission's text, or what the agent wrote in one step.
    fields:
      id:
        type: ReviewId
        description: >-
          For a submission's text, the submission's id. For any other, the `messageId` of the durable `message`
          in the thread's session, which is our decision.
      role: {enum: [user, agent]}
      text:
        type: string
        maxBytes: 320000
        description: An answer is cut, between characters, to this size and to 2 MiB for all messages together.
      complete: {type: boolean, description: False for an answer whose turn has not completed.}
      revision: {type: integer, minimum: 1, description: The artifact's when the message was added or its turn began.}
      submissionId?: ReviewId

  ReviewTool:
    description: A tool call. What is too long for these limits is cut.
    fields:
      id: {type: string, description: Its `callId` in the session.}
      turnId: {type: ReviewId, description: The submission in whose turn it was made.}
      title: {type: string, maxLength: 256}
      kind: {type: string, description: "What sort of tool it is, or `other`."}
      status:
        enum: [pending, in_progress, completed, failed, cancelled]
        description: A call that is open when its turn is cancelled or ends becomes `cancelled`.
      output: {type: string, maxLength: 8192}
      locations: {type: "ReviewLocation[]", maxItems: 8}

  ReviewLocation:
    description: A file that a tool touched.
    fields:
      path: {type: string, maxLength: 512}
      line?: integer

  ReviewComment:
    description: A remark on a message. A client's has at most 32,768 bytes as compact JSON.
    fields:
      id: {type: ReviewId, description: Chosen by the client. Annotations and comments share one set of ids.}
      messageId: {type: ReviewId, description: "One of `messages`, or any durable `message` of the thread's session."}
      anchor: ReviewAnchor
      body: {type: string, minLength: 1, maxLength: 32768}
      sent: {type: boolean, description: Whether the agent has been given it. What a client says here is ignored.}
      replyTo?:
        type: ReviewId
        description: >-
          The comment that it answers. It may also be a submission that was typed and not made from
          a comment, when `messageId` is that submission too.
      author?: {type: ReviewId, description: "Absent for the reviewer, and `embedded-agent` for the thread's agent."}

  ReviewConfigOption:
    description: A setting that the agent offers.
    fields:
      id: string
      name: string
      category?: string
      currentValue: string
      options:
        type: array
        items:
          fields:
            value: string
            name: string

  ReviewDiagnostic:
    description: A remark about the agent itself, which is no part of any answer. What is too long is cut.
    fields:
      at: {type: integer, description: In milliseconds since the Unix epoch.}
      severity: {type: string, maxLength: 128}
      title: {type: string, maxLength: 512}
      text: {type: string, maxLength: 16384}
      source: {enum: [protocol, legacy-text], description: "Whether the agent reported it as such, or only printed it."}
