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
      - assert: reply.success && b.session != a.session
      - expect: message where frame == kept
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
    text: What is said in a fork does not show in its source.
    scenario:
      - do: say_kept
      - send: journal.fork
      - do: join_fork
      - assume: reply.success
      - do: say_later
        conn: b
      - do: join_a
        conn: c
      - never: message where frame.text.contains('later-words')
        conn: c
        since: prompt

  journal.fork.unknown:
    text: A fork of an unknown session fails with `unknown_session`, and one at another's event with `unknown_event`.
    scenario:
      - send: journal.fork
        with: {session_id: "no-such-session-${tag}"}
      - assume: reply.type != 'journal.refused' || reply.code != 'unsupported'
      - assert: reply.type == 'journal.refused' && reply.code == 'unknown_session'
      - do: say_kept
      - do: start_session
        conn: b
      - send: journal.fork
        conn: b
        with: {at_event_id: "${kept.messageId}"}
      - assume: reply.type != 'journal.refused' || reply.code != 'unsupported'
      - assert: reply.type == 'journal.refused' && reply.code == 'unknown_event'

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
      - assume: reply.type != 'journal.refused' || reply.code != 'unsupported'
      - assert: reply.type == 'journal.refused' && reply.code == 'open_tool_calls'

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
