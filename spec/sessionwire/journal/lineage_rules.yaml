capability: journal

routines:
  say_kept:
    - do: start_session
    - do: whole_run
      with: {say: "${params.prompt} kept-words"}
    - let: {kept: "${last_message}"}

  say_later:
    - do: whole_run
      with: {say: "${params.prompt} later-words"}

  # An agent need not allow these, and then the scenario is given up.
  must_be_done:
    - assume: reply.type != 'journal.refused' || reply.code != 'unsupported'
    - assert: reply.type != 'journal.refused'

  must_be_refused:
    - assume: reply.type != 'journal.refused' || reply.code != 'unsupported'
    - assert: reply.type == 'journal.refused' && reply.code == code

  # The answer at hand names an event of the type `kind`, which is then `recorded`.
  mark_is_recorded:
    - let: {marked: "${reply}"}
    - {send: journal.get, with: {event_id: "${marked.event_id}"}}
    - assert: reply.type == 'journal.page' && reply.events.map(e, [e.type, e.sequence]) == [[kind, marked.sequence]]
    - let: {recorded: "${reply.events[0]}"}

  join_fork:
    - assume: reply.type == 'journal.forked'
    - send: attach
      conn: b
      with: {sessionId: "${reply.session_id}", fromSeq: 0}

  mark_then_go_on:
    - do: say_kept
    - send: journal.checkpoint
    - assume: reply.type == 'journal.marked'
    - let: {mark: "${reply.event_id}"}
    - do: say_later

  recalls_only_kept:
    - do: whole_run
      with: {say: "${params.recall_prompt}"}
    - assert: last_message.text.contains('kept-words') && !last_message.text.contains('later-words')

  history_is_whole:
    - do: join_a
      conn: c
    - expect: message where frame.role == 'user' && frame.text.contains('later-words')
      conn: c
      since: prompt
    - expect: notice
      conn: c
      since: prompt

rules:
  journal.fork.history:
    text: A fork is a new session whose history is its source's, unchanged, up to the chosen event and no further.
    scenario:
      - do: say_kept
      - do: say_later
      - send: journal.fork
        with: {at_event_id: "${kept.messageId}"}
      - do: must_be_done
      - do: join_fork
      - assert: reply.success
      - expect: >-
          message where ['seq', 'messageId', 'role', 'text', 'timestamp', 'thinking', 'attachments', 'toolCalls', 'error']
          .all(name, name in kept ? name in frame && frame[name] == kept[name] : !(name in frame))
        conn: b
        since: prompt
      - never: message where frame.seq > kept.seq
        conn: b
        since: prompt

  journal.fork.context:
    text: In a fork the agent is given what was said up to the chosen event, and nothing later.
    scenario:
      - do: say_kept
      - do: say_later
      - send: journal.fork
        with: {at_event_id: "${kept.messageId}"}
      - do: join_fork
      - assume: reply.success
      - do: recalls_only_kept
        conn: b

  journal.fork.apart:
    text: A fork of a session as it stands has all its history. What is then said in one does not show in the other.
    scenario:
      - do: say_kept
      - send: journal.fork
      - do: must_be_done
      - do: join_fork
      - assert: reply.success && b.last_seq >= kept.seq
      - do: say_later
        conn: b
      - do: whole_run
        with: {say: "${params.prompt} source-words"}
      - do: join_a
        conn: c
      - {never: "message where frame.text.contains('later-words')", conn: c, since: prompt}
      - {send: attach, conn: d, with: {sessionId: "${b.session}", fromSeq: 0}}
      - {never: "message where frame.text.contains('source-words')", conn: d, since: prompt}

  journal.fork.settings:
    text: A fork has its source's present settings and directory, and the title that it was given or else the source's.
    scenario:
      - do: say_kept
      - do: change_settings
      - {send: journal.fork, with: {at_event_id: "${kept.messageId}", name: "${tag}"}}
      - do: join_fork
      - assume: reply.success
      - assert: b.model == new_model && b.thinking == new_level && b.cwd == a.cwd
      - send: journal.fork
      - assume: reply.type == 'journal.forked'
      - let: {unnamed: "${reply.session_id}"}
      - do: look_up_a
      - assume: size(row) == 1
      - assert: reply.sessions.all(s, s.sessionId != b.session || s.title == tag)
      - assert: reply.sessions.all(s, s.sessionId != unnamed || s.title == row[0].title)

  journal.fork.point:
    text: A fork is a session other than its source, made at the event that was asked for.
    on: journal.forked to journal.fork
    assert: >-
      frame.session_id != request.session_id
      && (!has(request.at_event_id) || frame.fork_at_event_id == request.at_event_id)

  journal.fork.unknown:
    text: A fork of an unknown session fails with `unknown_session`, and one at another's event with `unknown_event`.
    scenario:
      - send: journal.fork
        with: {session_id: "no-such-session-${tag}"}
      - {do: must_be_refused, with: {code: unknown_session}}
      - do: say_kept
      - do: start_session
        conn: b
      - send: journal.fork
        conn: b
        with: {at_event_id: "${kept.messageId}"}
      - {do: must_be_refused, with: {code: unknown_event}}

  journal.fork.open_tool_calls:
    text: A fork between a tool call and its result fails with `open_tool_calls`.
    scenario:
      - do: start_session
      - do: whole_run
        with: {say: "${params.tool_prompt}"}
      - await: message where size(frame.toolCalls) > 0
        since: prompt
        as: calling
      - send: journal.fork
        with: {at_event_id: "${calling.messageId}"}
      - {do: must_be_refused, with: {code: open_tool_calls}}

  journal.checkpoint.fork:
    text: A fork at a checkpoint has what was said before the checkpoint, and nothing later.
    scenario:
      - do: mark_then_go_on
      - send: journal.fork
        with: {at_event_id: "${mark}"}
      - do: must_be_done
      - do: join_fork
      - assume: reply.success
      - assert: b.last_seq == kept.seq

  journal.checkpoint.recorded:
    text: A checkpoint, a restore and a compaction are each in the journal, as the event that the answer names.
    scenario:
      - do: say_kept
      - {send: journal.checkpoint, with: {label: "${tag}"}}
      - do: must_be_done
      - {do: mark_is_recorded, with: {kind: CHECKPOINT_CREATED}}
      - let: {created: "${recorded}"}
      - {send: journal.restore, with: {checkpoint_id: "${created.event_id}"}}
      - do: must_be_done
      - {do: mark_is_recorded, with: {kind: CHECKPOINT_RESTORED}}
      - assert: recorded.payload == created.payload
      - send: journal.compact
      - do: must_be_done
      - {do: mark_is_recorded, with: {kind: COMPACTION_END}}
      - let: {steps: [COMPACTION_REQUESTED, COMPACTION_START, COMPACTION_END]}
      - {send: journal.query, with: {thread_id: "${session}", types: "${steps}"}}
      - assert: reply.type == 'journal.page' && reply.events.map(e, e.type) == steps

  journal.checkpoint.busy:
    text: A checkpoint of a session that is running fails with `busy`.
    scenario:
      - do: start_session
      - do: start_writing
      - send: journal.checkpoint
      - let: {outcome: "${reply}"}
      - do: still_writing
      - send: cancel
      - assert: outcome.type == 'journal.refused' && outcome.code in ['busy', 'unsupported']

  journal.restore.unknown:
    text: A restore to another session's checkpoint fails with `unknown_event`, and one of no session with `unknown_session`.
    scenario:
      - do: say_kept
      - send: journal.checkpoint
      - assume: reply.type == 'journal.marked'
      - let: {mark: "${reply.event_id}"}
      - do: start_session
      - {send: journal.restore, with: {checkpoint_id: "${mark}"}}
      - {do: must_be_refused, with: {code: unknown_event}}
      - {send: journal.restore, with: {session_id: "no-such-session-${tag}", checkpoint_id: "${mark}"}}
      - {do: must_be_refused, with: {code: unknown_session}}

  journal.compact.empty:
    text: A compaction of a session with no messages fails with `nothing_to_compact`.
    scenario:
      - do: start_session
      - send: journal.compact
      - {do: must_be_refused, with: {code: nothing_to_compact}}

  journal.restore.context:
    text: After a restore the agent is given what was said before the checkpoint, and not what came between.
    scenario:
      - do: mark_then_go_on
      - send: journal.restore
        with: {checkpoint_id: "${mark}"}
      - do: must_be_done
      - do: recalls_only_kept

  journal.restore.history:
    text: A restore takes nothing from the history, and adds a `notice` to it.
    scenario:
      - do: mark_then_go_on
      - send: journal.restore
        with: {checkpoint_id: "${mark}"}
      - assume: reply.type == 'journal.marked'
      - do: history_is_whole

  journal.compact.context:
    text: After a compaction the agent is given the summary, and not what was said before.
    scenario:
      - do: start_session
      - do: say_later
      - send: journal.compact
        with: {summary: The user said kept-words.}
      - do: must_be_done
      - do: recalls_only_kept

  journal.compact.history:
    text: A compaction takes nothing from the history, and adds a `notice` to it.
    scenario:
      - do: start_session
      - do: say_later
      - send: journal.compact
      - assume: reply.type == 'journal.marked'
      - do: history_is_whole
