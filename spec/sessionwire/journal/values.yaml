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

# A journal is never emptied, so the suite writes little, all as the actor `suite`, and replays only its own.
links:
  journal.append.event:
    - {type: SUITE_NOTE, actor_id: suite, thread_id: "${journal_thread}", payload: {text: "${awkward}"}}
    - {type: SUITE_NOTE, actor_id: suite, idempotency_key: "${tag}", payload: {}}
  journal.append_batch.events:
    - []
    - [{type: SUITE_NOTE, actor_id: suite, payload: 1}, {type: SUITE_NOTE, actor_id: suite, payload: 2}]
  journal.subscribe.thread_id: {always: "${journal_thread}"}
  journal.subscribe.after: []
  journal.get.event_id: ["${tag}", {one_of: "${seen.journal_event}"}]
  journal.causal_chain.event_id: ["${tag}", {one_of: "${seen.journal_event}"}]
  journal.query.caused_by: {one_of: "${seen.journal_event}"}

remember:
  journal_event:
    journal.appended where size(frame.events) > 0: ${frame.events[0].event_id}
  journal_thread:
    initially: suite
    journal.append where has(frame.event.thread_id): ${frame.event.thread_id}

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
    - assume: reply.type == 'journal.appended' && size(reply.events) == 5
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
