capability: journal

# A server without this capability answers with a failed `response`, and so may any to a malformed command.
replies:
  appended:
    to: journal.append | journal.append_batch
    by: journal.appended | journal.error | response
    match: id
  page:
    to: journal.get | journal.query | journal.latest | journal.causal_chain
    by: journal.page | journal.error | response
    match: id
  status:
    to: journal.head
    by: journal.status | journal.error | response
    match: id
  subscribed:
    to: journal.subscribe
    by: journal.subscribed | journal.error | response
    match: id
  unsubscribed:
    to: journal.unsubscribe
    by: journal.unsubscribed | response
    match: id

parameters:
  file_change_prompt:
    description: A harmless message whose turn is recorded as changing a file.

# A journal is never emptied, so the suite writes only types and actors of its own, and replays only its own threads.
links:
  journal.append.event:
    - {type: SUITE_A, actor_id: suite, thread_id: "${journal_thread}", payload: {text: "${awkward}"}}
    - {type: SUITE_A, actor_id: suite, thread_id: "${tag}", event_id: "${tag}", payload: null}
    - {type: SUITE_AB, actor_id: suite_2, thread_id: "${journal_thread}", caused_by: "${journal_event}", payload: [0.5]}
    - {type: SUITE_B, actor_id: suite, thread_id: "${journal_thread}-1", timestamp: 0, schema_version: 0, payload: ""}
    - {type: SUITE_B, actor_id: suite_2, idempotency_key: "${tag}", correlation_id: "${tag}", payload: {}}
    - {type: SUITE_A, actor_id: suite, idempotency_key: "${journal_key}", payload: "${tag}"}
    - {type: SUITE_A, actor_id: suite, event_id: "${journal_event}", payload: "${tag}"}
  journal.append_batch.events:
    - []
    - - {type: SUITE_A, actor_id: suite, thread_id: "${journal_thread}", event_id: "${tag}", payload: 1}
      - {type: SUITE_B, actor_id: suite_2, thread_id: "${journal_thread}", caused_by: "${tag}", payload: 2}
    - - {type: SUITE_AB, actor_id: suite, idempotency_key: "${tag}", payload: 1}
      - {type: SUITE_AB, actor_id: suite, idempotency_key: "${tag}", payload: 2}
  journal.get.event_id: &journal_events ["${journal_event}", "${tag}", {one_of: "${seen.journal_event}"}]
  journal.causal_chain.event_id: *journal_events
  journal.causal_chain.limit: &journal_limits [1, 2, 10, 0, -1]
  journal.latest.count: [1, 2, 10, 0]
  journal.query.after: *journal_events
  journal.query.before: *journal_events
  journal.query.caused_by: *journal_events
  journal.query.after_sequence: &journal_sequences [0, {one_of: "${seen.journal_sequence}"}]
  journal.query.before_sequence: *journal_sequences
  journal.query.types: &journal_types [[SUITE_A], [], [SUITE_B, SUITE_AB], [SUITE], [suite_a]]
  journal.query.actor_ids: &journal_actors [[suite], [], [suite_2, suite], [suite_]]
  journal.query.thread_id: ["${journal_thread}", {one_of: "${seen.journal_thread}"}]
  journal.query.limit: *journal_limits
  journal.subscribe.thread_id: {always: "${journal_thread}"}
  journal.subscribe.after: *journal_events
  journal.subscribe.after_sequence: *journal_sequences
  journal.subscribe.types: *journal_types
  journal.subscribe.actor_ids: *journal_actors
  journal.unsubscribe.subscription_id: ["${journal_subscription}", "${tag}", {one_of: "${seen.journal_subscription}"}]

remember:
  journal_alone:  # At an answer: no other command of the journal overlapped with the one that it answers.
    client any: ${size(pending) == 0}
  journal_event:
    journal.appended where size(frame.events) > 0: ${frame.events[0].event_id}
  journal_sequence:
    journal.appended where size(frame.events) > 0: ${frame.events[size(frame.events) - 1].sequence}
  journal_key:
    journal.appended: ${frame.events[0].idempotency_key}
  journal_thread:
    initially: suite
    journal.appended where size(frame.events[0].thread_id) < 100: ${frame.events[0].thread_id}
  journal_subscription:
    journal.subscribed: ${frame.id}

routines:
  # Five events in the new thread `t`, whose payloads are 0 to 4. 0 causes 1 and 3, and 1 causes 2.
  journal_tree:
    - let: {t: "${tag}"}
    - send: journal.append_batch
      with:
        events:
          - {type: SUITE_A, actor_id: suite, thread_id: "${t}", event_id: "${t}-0", payload: 0}
          - {type: SUITE_B, actor_id: suite, thread_id: "${t}", event_id: "${t}-1", payload: 1, caused_by: "${t}-0"}
          - {type: SUITE_A, actor_id: suite_2, thread_id: "${t}", event_id: "${t}-2", payload: 2, caused_by: "${t}-1"}
          - {type: SUITE_C, actor_id: suite_2, thread_id: "${t}", event_id: "${t}-3", payload: 3, caused_by: "${t}-0"}
          - {type: SUITE_B, actor_id: suite, thread_id: "${t}", event_id: "${t}-4", payload: 4}
    - assert: reply.type == 'journal.appended'
    - assume: size(reply.events) == 5
    - let: {tree: "${reply.events}"}

  # One more event in `t`, with the payload `n`.
  journal_note:
    - send: journal.append
      with: {event: {type: SUITE_A, actor_id: suite, thread_id: "${t}", payload: "${n}"}}
    - assume: reply.type == 'journal.appended'

  journal_page_is:
    - assert: reply.type == 'journal.page' && reply.events.map(e, e.payload) == payloads

  journal_thread_is:
    - send: journal.query
      with: {thread_id: "${t}"}
    - do: journal_page_is

  journal_refused:
    - assert: reply.type == 'journal.error' && reply.code == code

  journal_subscribe_four:
    - &subscribe {send: journal.subscribe, with: {thread_id: "${t}"}}
    - *subscribe
    - *subscribe
    - *subscribe

  # Puts `nested` inside 16 more lists.
  journal_nest:
    - let: {nested: "${[[[[nested]]]]}"}
    - let: {nested: "${[[[[nested]]]]}"}
    - let: {nested: "${[[[[nested]]]]}"}
    - let: {nested: "${[[[[nested]]]]}"}

  # Sets `said` to the user's message of a whole run in a new session.
  journal_run:
    - do: start_session
    - do: whole_run
    - send: journal.query
      with: {thread_id: "${session}", types: [USER_MESSAGE]}
    - assert: reply.type == 'journal.page' && size(reply.events) == 1
    - let: {said: "${reply.events[0]}"}

  journal_forgery:
    - send: journal.append
      with: {event: "${forged}"}
    - do: journal_refused
      with: {code: session_owned}

  journal_delivered:
    - assert: >-
        received.filter(e, e.type == 'journal.delivery' && e.subscription_id == sub.id)
        .map(e, e.events.map(x, string(x.payload)).join(' ')).join(' ') == payloads
