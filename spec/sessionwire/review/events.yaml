capability: review

types:
  ReviewAnswer:
    description: What every answer to a command carries.
    fields:
      id: {type: string, description: The `id` of the command.}

  ReviewErrorCode:
    description: |
      Why a command was refused. The refusals of the `agent` commands are cueloop's, and the names are our decision.

      - `not_found`: no such thread, revision, session or comment.
      - `bad_workspace`: the server cannot work in that directory.
      - `thread_resolved`: the review is over.
      - `revision_limit`: it would be the 129th revision.
      - `disabled`: the server has no agent for threads, or has it switched off.
      - `harness_mismatch`: the thread belongs to another agent than the server now has.
      - `not_retryable`: `retry` names no failed submission.
      - `message_limit`: the messages and the queued or running submissions already number more than 126.
      - `input_too_large`: a body or quote has more than 320,000 bytes.
      - `transcript_full`: the text of all messages would pass 2 MiB.
      - `state_too_large`: the state, or the thread, would pass 8 MiB as compact JSON.
      - `busy`: it must wait until the agent has finished.
      - `not_configurable`: the agent offers no such setting or value.
      - `message_incomplete`: the message is unknown, or is not complete.
      - `anchor_unresolved`: the quote is not in the text.
      - `bad_reply`: `replyTo` is unknown, is on another message, or leads back to the remark itself.
      - `immutable`: the remark was sent, is the agent's or claims to be, or has the id of one on something else.
      - `comment_too_large`: the comment has more than 32,768 bytes as compact JSON.
      - `comment_limit`: it would be the 129th comment, or the 129th annotation.
      - `not_pending`: the phase shows no such request.
      - `option_not_offered`: the request has no such option.
    enum:
      - not_found
      - bad_workspace
      - thread_resolved
      - revision_limit
      - disabled
      - harness_mismatch
      - not_retryable
      - message_limit
      - input_too_large
      - transcript_full
      - state_too_large
      - busy
      - not_configurable
      - message_incomplete
      - anchor_unresolved
      - bad_reply
      - immutable
      - comment_too_large
      - comment_limit
      - not_pending
      - option_not_offered

# `response` is core's failed one. A command gets it if it does not fit its shape, if the server lacks it, or for
# trouble that has nothing to do with review, such as a full disk.
replies:
  review_thread:
    to: thread.create | thread.get | thread.revise | thread.annotate | thread.resolve
    by: review.thread | review.error | response
    match: id
  review_threads:
    to: thread.list
    by: review.threads | review.error | response
    match: id
  review_done:
    to: thread.watch | thread.unwatch | thread.delete
    by: review.done | review.error | response
    match: id
  review_state:
    to: agent.get | agent.prompt | agent.configure | agent.comment | agent.uncomment | agent.cancel | agent.permission
    by: review.state | review.error | response
    match: id
  review_diagnostics:
    to: agent.diagnostics
    by: review.diagnostics | review.error | response
    match: id

events:
  # Answers. What they show is stored.

  review.thread:
    description: The thread, as the command left it.
    extends: ReviewAnswer
    fields:
      thread: ReviewThread
    examples:
      - id: r1
        thread:
          id: t1
          status: pending
          sessionId: 019b54a0-7c1e-7d52-9f3a-5b8e2c41d7a6
          workspace: {repoRoot: /home/dev/shop}
          artifact: {content: "# Plan\n\nRound each total once.", meta: {title: Rounding}}
          revisions: [{revision: 1, createdAt: 1766651400000}]
          annotations: []

  review.threads:
    description: One page of threads.
    extends: ReviewAnswer
    fields:
      threads: {type: "ReviewThreadSummary[]", maxItems: 200}
      more: {type: boolean, description: Whether another page follows.}
    examples:
      - {id: r4, threads: [], more: false}

  review.state:
    description: The agent's whole state, as the command left it or later.
    extends: ReviewAnswer
    fields:
      state: ReviewState
    examples:
      - {id: a1, state: {threadId: t1, phase: {kind: idle}, turn: {kind: idle}, messages: [], tools: [], comments: []}}

  review.diagnostics:
    description: A thread's diagnostics.
    extends: ReviewAnswer
    fields:
      diagnostics: ReviewDiagnostic[]
    examples:
      - id: a7
        diagnostics: [{at: 1766651403900, severity: error, title: The turn failed, text: rate limited, source: protocol}]

  review.done:
    description: The command succeeded, and has nothing to show.
    extends: ReviewAnswer
    examples:
      - {id: r9}

  review.error:
    description: The command was refused, and changed nothing.
    extends: ReviewAnswer
    fields:
      code: ReviewErrorCode
      message: {type: string, description: For a person to read.}
    examples:
      - {id: a2, code: thread_resolved, message: thread t1 is resolved}

  # For the connections that watch a thread.

  thread.updated:
    description: What `thread.get` would answer has changed. One of these may stand for several changes.
    fields:
      threadId: ReviewId
    examples:
      - {threadId: t1}

  agent.updated:
    description: What `agent.get` would answer has changed. One of these may stand for several changes.
    fields:
      threadId: ReviewId
    examples:
      - {threadId: t1}

  agent.submission:
    description: A submission has moved. Every move is told, once and in order, from `queued` on.
    fields:
      threadId: ReviewId
      submissionId: ReviewId
      status: ReviewSubmissionStatus
    examples:
      - {threadId: t1, submissionId: s1, status: running}

  agent.turn:
    description: The turn has moved. Every move is told, once and in order.
    fields:
      threadId: ReviewId
      turn: ReviewTurn
    examples:
      - {threadId: t1, turn: {kind: starting, cancelled: false}}
