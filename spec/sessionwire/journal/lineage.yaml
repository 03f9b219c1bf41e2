capability: journal

# The event types of forks, checkpoints and compaction are pizza's. These commands are our decision.

commands:
  journal.fork:
    description: >-
      Make a new session that has this one's history up to an event, with the same `seq` and ids, and its
      present settings. The agent is given what it would have been given there. `attach` joins the fork, and
      from then on neither session shows in the other. Both work on the same files.
    extends: Request
    fields:
      session_id: string
      at_event_id?:
        type: string
        description: >-
          The last event to keep, such as the `messageId` of a durable message, or a checkpoint. The session
          may be running. Leave it out to fork an idle session as it stands.
      name?:
        type: string
        minLength: 1
        maxLength: 120
        description: The fork's title. The default is the session's.
    examples:
      - {type: journal.fork, id: f1, session_id: 019b54a0-7c1e-7d52-9f3a-5b8e2c41d7a6}

  journal.checkpoint:
    description: >-
      Mark the present in an idle session, with a `CHECKPOINT_CREATED` event whose id is the checkpoint's.
    extends: Request
    fields:
      session_id: string
      label?: {type: string, minLength: 1, maxLength: 120}
    examples:
      - {type: journal.checkpoint, id: f2, session_id: 019b54a0-7c1e-7d52-9f3a-5b8e2c41d7a6, label: Tests pass}

  journal.restore:
    description: >-
      Take an idle session's agent back to a checkpoint: it is given what it would have been given there,
      and what is said from now on. Clients keep the whole history, and get a `notice`. No file is put back.
      The event is a `CHECKPOINT_RESTORED`, with the checkpoint's payload.
    extends: Request
    fields:
      session_id: string
      checkpoint_id:
        type: string
        description: One of the session's own, or one that it inherited.
    examples:
      - type: journal.restore
        id: f3
        session_id: 019b54a0-7c1e-7d52-9f3a-5b8e2c41d7a6
        checkpoint_id: 019b54a1-02d4-7b10-8c55-1e9f3a7d6b20

  journal.compact:
    description: >-
      Give an idle session's agent a summary in place of everything so far. Clients keep the whole history,
      and get a `notice`. The events are `COMPACTION_REQUESTED`, `COMPACTION_START` and `COMPACTION_END`.
      If the agent was asked for a summary and none is put to use, the last is `COMPACTION_ABORTED`.
    effect: spends
    extends: Request
    fields:
      session_id: string
      summary?:
        type: string
        minLength: 1
        maxLength: 16000
        description: Leave it out to have the agent write one. The answer then waits for the agent.
    examples:
      - {type: journal.compact, id: f4, session_id: 019b54a0-7c1e-7d52-9f3a-5b8e2c41d7a6}

events:
  journal.forked:
    description: The answer to `journal.fork`.
    fields:
      id: string
      session_id:
        type: string
        description: The new session.
      fork_at_event_id:
        type: string
        description: The last event that it inherits.

  journal.marked:
    description: The answer to `journal.checkpoint`, `journal.restore` or `journal.compact`.
    fields:
      id: string
      event_id:
        type: string
        description: That of the `CHECKPOINT_CREATED`, `CHECKPOINT_RESTORED` or `COMPACTION_END`.
      sequence: integer

  journal.refused:
    description: A fork, checkpoint, restore or compaction failed. No history or context has changed.
    fields:
      id: string
      code: JournalRefusalCode
      message:
        type: string
        description: The cause, for a person to read.

types:
  JournalRefusalCode:
    description: |
      Why a fork, checkpoint, restore or compaction failed.

      - `unknown_session`: there is no such session.
      - `unknown_event`: the event or checkpoint is not in the session's history.
      - `open_tool_calls`: at that event a tool call has no result yet.
      - `busy`: the session is running, or went on while it was being summarised.
      - `nothing_to_compact`: the session has no messages.
      - `too_deep`: the fork would have more than 50 ancestors.
      - `unsupported`: the agent's context cannot be changed, or it writes no summaries.
      - `agent_failed`: the agent was asked for a summary, and gave none.
      - `store_failed`: the store could not be read or written.
    enum:
      - unknown_session
      - unknown_event
      - open_tool_calls
      - busy
      - nothing_to_compact
      - too_deep
      - unsupported
      - agent_failed
      - store_failed

replies:
  forked:
    to: journal.fork
    by: journal.forked | journal.refused
    match: id
  marked:
    to: journal.checkpoint | journal.restore | journal.compact
    by: journal.marked | journal.refused
    match: id
    within:
      journal.compact: ${params.turn_timeout}

parameters:
  recall_prompt:
    description: A message that makes the agent repeat, word for word, each user message or summary that it was given.

remember:
  journal_checkpoint:
    journal.marked to journal.checkpoint: ${frame.event_id}

links:
  journal.fork.session_id: ["${session}", "no-such-session-${tag}"]
  journal.fork.at_event_id: ["${last_message.messageId}", "${journal_checkpoint}", "${tag}"]
  journal.checkpoint.session_id: ${session}
  journal.restore.session_id: ${session}
  journal.restore.checkpoint_id: ["${tag}", "${journal_checkpoint}"]
  journal.compact.session_id: ${session}
  journal.compact.summary: {always: "Nothing of note has been said. ${tag}"}
