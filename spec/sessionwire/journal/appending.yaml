capability: journal

rules:
  journal.append.typed:
    text: An event of a known type whose payload fits it is stored, with that payload.
    given:
      typed: JournalTypedEvent
    scenario:
      - send: journal.append
        with: {event: {type: "${typed.type}", payload: "${typed.payload}", actor_id: suite}}
      - assert: reply.type == 'journal.appended' && reply.events[0].type == typed.type
      - assert: reply.events[0].payload == typed.payload

  journal.append.kept:
    text: An event of any type is stored with all that it was given, and any connection reads it back the same.
    scenario:
      - let:
          sent:
            type: SUITE_${tag}
            payload: {text: "${awkward}", list: [1, 2.5, null, {deep: true}], nothing: null}
            actor_id: suite
            event_id: ${tag}
            runtime_id: suite_runtime
            timestamp: 1700000000000
            caused_by: missing-${tag}
            correlation_id: ${tag}
            thread_id: ${tag}
            schema_version: 2
            idempotency_key: ${tag}
      - send: journal.append
        with: {event: "${sent}"}
      - assert: reply.type == 'journal.appended' && sent.all(field, reply.events[0][field] == sent[field])
      - let: {stored: "${reply.events}"}
      - send: journal.get
        conn: b
        with: {event_id: "${sent.event_id}"}
      - assert: reply.type == 'journal.page' && reply.events == stored

  journal.append.answers_each:
    text: The answer to an append has one event for each that was sent.
    on: journal.appended
    assert: "size(frame.events) == (request.type == 'journal.append' ? 1 : size(request.events))"

  journal.append.invalid_payload:
    text: A payload that does not fit its known type fails with `invalid_payload`, and is not stored.
    scenario:
      - let: {t: "${tag}"}
      - send: journal.append
        with: {event: {type: USER_APPROVAL, actor_id: suite, thread_id: "${t}", payload: {intent_event_id: 7}}}
      - do: journal_refused
        with: {code: invalid_payload}
      - do: journal_thread_is
        with: {payloads: []}

  journal.append.idempotent:
    text: An append with a known idempotency key gives the first event, whoever sends it, and stores nothing.
    scenario:
      - let: {t: "${tag}"}
      - send: journal.append
        with: {event: {type: SUITE_A, actor_id: suite, thread_id: "${t}", idempotency_key: "${t}", payload: 1}}
      - assume: reply.type == 'journal.appended'
      - let: {first: "${reply.events}"}
      - send: journal.append
        conn: b
        with: {event: {type: SUITE_B, actor_id: suite, thread_id: "${t}", idempotency_key: "${t}", payload: 2}}
      - assert: reply.type == 'journal.appended' && reply.events == first
      - do: journal_thread_is
        with: {payloads: [1]}

  journal.batch.in_order:
    text: A batch is stored in its order, and a key that it repeats gives the same event again.
    scenario:
      - let: {t: "${tag}"}
      - send: journal.append_batch
        with:
          events:
            - {type: SUITE_A, actor_id: suite, thread_id: "${t}", idempotency_key: "${t}", payload: 0}
            - {type: SUITE_A, actor_id: suite, thread_id: "${t}", payload: 1}
            - {type: SUITE_A, actor_id: suite, thread_id: "${t}", idempotency_key: "${t}", payload: 2}
      - assert: reply.type == 'journal.appended' && reply.events.map(e, e.payload) == [0, 1, 0]
      - do: journal_thread_is
        with: {payloads: [0, 1]}

  journal.batch.all_or_nothing:
    text: A batch with an `event_id` that is taken fails with `duplicate_event`, and none of it is stored.
    scenario:
      - do: journal_tree
      - send: journal.append_batch
        with:
          events:
            - {type: SUITE_A, actor_id: suite, thread_id: "${t}", payload: 5}
            - {type: SUITE_A, actor_id: suite, thread_id: "${t}", event_id: "${t}-0", payload: 6}
      - do: journal_refused
        with: {code: duplicate_event}
      - do: journal_thread_is
        with: {payloads: [0, 1, 2, 3, 4]}

  journal.session.thread_owned:
    text: An append to the thread of a session, or of a subagent that it may start, fails with `session_owned`.
    scenario:
      - do: start_session
      - do: journal_forgery
        with: {forged: {type: USER_MESSAGE, actor_id: user, thread_id: "${session}", payload: {content: forged}}}
      - do: journal_forgery
        with: {forged: {type: SUITE_A, actor_id: suite, thread_id: "${session}.call_1", payload: 0}}

  journal.session.causes_owned:
    text: An append whose cause or correlation is a session's event fails with `session_owned`.
    needs: spends
    scenario:
      - do: journal_run
        with: {say: "${params.prompt}"}
      - do: journal_forgery
        with: {forged: {type: SUITE_A, actor_id: suite, caused_by: "${said.event_id}", payload: 0}}
      - do: journal_forgery
        with: {forged: {type: SUITE_A, actor_id: suite, correlation_id: "${said.event_id}", payload: 0}}

  journal.session.turn_recorded:
    text: A turn of `core` is in its session's thread, with the answer among the descendants of the user's message.
    needs: spends
    scenario:
      - do: journal_run
        with: {say: "${params.prompt}"}
      - assert: >-
          type(said.payload.content) == string ? said.payload.content == prompt.text
          : said.payload.content.exists(block, block.type == 'text' && block.text == prompt.text)
      - send: journal.query
        with: {thread_id: "${session}", caused_by: "${said.event_id}", types: [AGENT_MESSAGE_END]}
      - assert: reply.type == 'journal.page' && size(reply.events) > 0

  journal.session.why_a_file_changed:
    text: The causal chain of a file that a turn changed leads through the tool call back to the user's message.
    needs: spends
    scenario:
      - do: journal_run
        with: {say: "${params.file_change_prompt}"}
      - send: journal.query
        with: {thread_id: "${session}", types: [FILE_MUTATION_APPLIED]}
      - assert: reply.type == 'journal.page' && size(reply.events) > 0
      - send: journal.causal_chain
        with: {event_id: "${reply.events[0].event_id}"}
      - assert: reply.type == 'journal.page' && said in reply.events
      - assert: reply.events.exists(e, e.type == 'INTENT_TOOL_CALL')
