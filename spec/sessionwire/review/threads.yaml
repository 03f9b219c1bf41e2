capability: review

# A thread, and what is done to it without an agent. The fields of a thread are cueloop's, except for
# `sessionId` and the times. The commands and their limits are our decision.

types:
  ReviewId:
    description: Names a thread, or something in one.
    type: string
    minLength: 1
    maxLength: 256

  ReviewTarget:
    description: What every command on one thread carries in its `params`.
    fields:
      id: {type: ReviewId, description: The thread.}

  ReviewThreadStatus:
    description: Whether a thread is still open. One that is resolved stays so.
    enum: [pending, resolved]

  ReviewContent:
    description: The text under review, as Markdown.
    type: string
    maxBytes: 1048576

  ReviewArtifact:
    description: What a thread is about. Only `thread.revise` changes it.
    fields:
      content: ReviewContent
      meta?:
        fields:
          title?: {type: string, maxLength: 256, description: A name to show in lists.}
          cwd?: {type: string, maxLength: 4096, description: "The directory of a new session, if not `repoRoot`."}

  ReviewWorkspace:
    description: Where a thread's files are.
    fields:
      repoRoot: {type: string, maxLength: 4096, description: A directory on the server.}

  ReviewRevision:
    description: One version of an artifact.
    fields:
      revision: {type: integer, minimum: 1, description: "1 for the first, and one more for each after it."}
      createdAt: {type: integer, description: In milliseconds since the Unix epoch.}

  ReviewAnchor:
    description: >-
      A place in a Markdown text. The quote decides: one that the text holds exactly resolves, and one that
      has nothing to do with the text does not. A server may accept a near match, such as the quote as it
      reads once rendered. The other fields only help a client choose between matches, and are kept as sent.
    fields:
      quote: {type: string, minLength: 1, description: The text that was selected.}
      prefix: {type: string, description: "What stands just before it; 24 characters are enough."}
      suffix: {type: string, description: What stands just after it.}
      blockIndex: {type: integer, description: "The block in which it starts, counted from 0."}
      start: {type: integer, description: Where it starts in that block.}
      end: {type: integer, description: Where it ends in its last block.}
      endBlockIndex?: {type: integer, description: "Its last block, if that is another."}

  ReviewAnnotation:
    description: A remark on the artifact. It outlives the revision that it quotes.
    fields:
      id: {type: ReviewId, description: Chosen by the client. Annotations and comments share one set of ids.}
      kind:
        enum: [comment, note]
        description: The next `agent.prompt` submits a `comment` that has no `author`. A `note` is never submitted.
      anchor: ReviewAnchor
      body: {type: string, minLength: 1}
      replyTo?: {type: ReviewId, description: The annotation that it answers.}
      author?: {type: ReviewId, description: "Absent for the reviewer, and `embedded-agent` for the thread's agent."}
      target?: {type: any, description: "The client's own. It is kept, and goes into a submission's `context`."}

  ReviewThread:
    description: An artifact under review, with its history and the remarks on it.
    fields:
      id: ReviewId
      status: ReviewThreadStatus
      sessionId:
        type: string
        description: The `core` session in which its agent works. Attach to it to see an answer stream in.
      workspace: ReviewWorkspace
      artifact: ReviewArtifact
      revisions: {type: "ReviewRevision[]", minItems: 1, maxItems: 128, description: Oldest first.}
      annotations: {type: "ReviewAnnotation[]", maxItems: 128, description: Oldest first.}

  ReviewThreadSummary:
    description: A thread, as a list shows it.
    fields:
      id: ReviewId
      status: ReviewThreadStatus
      sessionId: string
      title?: {type: string, description: That of its artifact.}
      revision: {type: integer, minimum: 1, description: The latest.}
      createdAt: {type: integer, description: In milliseconds since the Unix epoch.}

commands:
  thread.create:
    description: >-
      Open a thread at revision 1, with a new session or on one that exists. It starts no turn. If the session
      already has a pending thread, the answer is that thread, unchanged. Refusals: `not_found` for the
      session, `bad_workspace`, `state_too_large`.
    extends: Request
    fields:
      params:
        fields:
          artifact?: {type: ReviewArtifact, description: Leave it out for one with no content.}
          workspace?: {type: ReviewWorkspace, description: The default is the server's directory.}
          sessionId?:
            type: string
            description: >-
              A session to put the thread on, so that its answers can be commented on. It keeps its own
              directory, which is then the thread's `repoRoot`.
    examples:
      - {id: r1, params: {artifact: {content: "# Plan\n\nRound each total once.", meta: {title: Rounding}}}}
      - {id: r2, params: {sessionId: 019b54a0-7c1e-7d52-9f3a-5b8e2c41d7a6}}

  thread.get:
    description: "Read a thread. Refusal: `not_found`, for the thread or the revision."
    extends: Request
    fields:
      params:
        extends: ReviewTarget
        fields:
          revision?: {type: integer, minimum: 1, description: The one whose content to give. The default is the latest.}
    examples:
      - {id: r3, params: {id: t1}}

  thread.list:
    description: "List threads, newest first, a page at a time. Refusal: `not_found`, for `before`."
    extends: Request
    fields:
      params:
        fields:
          status?: ReviewThreadStatus
          sessionId?: {type: string, description: Only the threads on this session.}
          before?: {type: ReviewId, description: The last thread of the page before.}
          limit?: {type: integer, minimum: 1, maximum: 200, default: 50}
    examples:
      - {id: r4, params: {status: pending}}

  thread.revise:
    description: >-
      Give the artifact new content, as its next revision. Refusals: `not_found`, `thread_resolved`,
      `revision_limit`, `state_too_large`.
    extends: Request
    fields:
      params:
        extends: ReviewTarget
        fields:
          content: ReviewContent
    examples:
      - {id: r5, params: {id: t1, content: "# Plan\n\nRound each total once, after tax."}}

  thread.annotate:
    description: >-
      Add a remark on the latest revision, or replace the one with its id. The anchor of a reply need not
      resolve, since the text may have been revised. Refusals: `not_found`, `thread_resolved`,
      `input_too_large`, `anchor_unresolved`, `bad_reply`, `immutable`, `comment_limit`, `state_too_large`.
    extends: Request
    fields:
      params:
        extends: ReviewTarget
        fields:
          annotation: ReviewAnnotation
    examples:
      - id: r6
        params:
          id: t1
          annotation:
            id: n1
            kind: comment
            anchor: {quote: once, prefix: "Round each total ", suffix: ".", blockIndex: 1, start: 17, end: 21}
            body: Before or after tax?

  thread.resolve:
    description: >-
      End the review. The thread can still be read. Refusals: `not_found`, `thread_resolved`, and `busy` while
      a submission is queued or running.
    extends: Request
    fields:
      params: ReviewTarget
    examples:
      - {id: r7, params: {id: t1}}

  thread.delete:
    description: >-
      Stop the thread's turn, and remove the thread with its agent's state and diagnostics. Its session stays.
      Refusal: `not_found`.
    effect: disrupts
    extends: Request
    fields:
      params: ReviewTarget
    examples:
      - {id: r8, params: {id: t1}}

  thread.watch:
    description: >-
      Hear of every change to a thread that is made after the answer; so watch first, and then read. A
      connection has one watch, which a new one replaces and an `attach` does not end. Refusal: `not_found`,
      which leaves the earlier watch in place.
    extends: Request
    fields:
      params: ReviewTarget
    examples:
      - {id: r9, params: {id: t1}}

  thread.unwatch:
    description: End the connection's watch, if it has one. It always succeeds.
    extends: Request
    examples:
      - {id: r10}
