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
    text: An event of any type is stored with all that it was given.
    scenario:
      - let:
          sent:
            type: SUITE_${tag}
            payload: {text: "é😀\0\n", list: [1, 2.5, null, {deep: true}], nothing: null}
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
      - send: journal.get
        conn: b
        with: {event_id: "${sent.event_id}"}
      - assert: reply.type == 'journal.page'

  journal.append.answers_each:
    text: The answer to an append has one event for each that was sent.
    on: journal.appended
    assert: "size(frame.events) == (request.type == 'journal.append' ? 1 : size(request.events))"

  journal.append.as_sent:
    text: An event with no idempotency key is stored as it was sent, with the default for each field that it lacks.
    on: journal.appended to journal.append where !has(request.event.idempotency_key)
    # Half a surrogate pair cannot be stored as UTF-8, so U+FFFD may stand for it in a payload's text.
    assert: >-
      frame.events.all(e,
      ['type', 'actor_id', 'event_id', 'runtime_id', 'timestamp', 'schema_version', 'caused_by', 'correlation_id', 'thread_id']
      .all(field, field in request.event ? e[field] == request.event[field]
        : field == 'event_id' ? e.event_id.matches('(?i)^[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$')
        : field == 'runtime_id' ? e.runtime_id == 'local_runtime'
        : field == 'timestamp' ? e.timestamp > 1e11
        : field == 'schema_version' ? e.schema_version == 1
        : !(field in e))
      && (e.payload == request.event.payload || e.payload.text.contains('\ufffd')))

  journal.append.rises:
    text: A new event's sequence is higher than any that was given out before it was sent.
    on: journal.appended to journal.append | journal.append_batch where journal_alone && journal_sequence != null
    assert: frame.events.all(e, has(e.idempotency_key) || e.sequence > journal_sequence)

  journal.append.durable:
    text: After a crash the journal has each event that was acknowledged, and knows its idempotency key.
    scenario:
      - do: journal_tree
      - &keyed
        send: journal.append
        with: {event: {type: SUITE_A, actor_id: suite, thread_id: "${t}", idempotency_key: "${t}", payload: 5}}
      - assume: reply.type == 'journal.appended'
      - let: {stored: "${tree + reply.events}"}
      - restart: abruptly
      - *keyed
      - send: journal.query
        with: {thread_id: "${t}"}
      - assert: reply.type == 'journal.page' && reply.events == stored

  journal.append.limits:
    text: A payload that is over 64 levels deep fails with `invalid_payload`, and one over 1 MiB in ASCII with `too_large`.
    scenario:
      - let: {t: "${tag}", nested: 0}
      - &nest {do: journal_nest}
      - *nest
      - *nest
      - *nest
      - {send: journal.append, with: {event: {type: SUITE_A, actor_id: suite, payload: "${nested[0]}"}}}
      - assert: reply.type == 'journal.appended'
      - {send: journal.append, with: {event: {type: SUITE_A, actor_id: suite, thread_id: "${t}", payload: "${[[nested]]}"}}}
      - {do: journal_refused, with: {code: invalid_payload}}
      # 56 cubed is 175,616 characters, each of which takes 6 bytes in ASCII.
      - let: {row: éééééééééééééééééééééééééééééééééééééééééééééééééééééééé}
      - let: {large: "${row.split('é').join(row.split('é').join(row))}"}
      - {send: journal.append, with: {event: {type: SUITE_A, actor_id: suite, thread_id: "${t}", payload: "${large}"}}}
      - {do: journal_refused, with: {code: too_large}}
      - {do: journal_thread_is, with: {payloads: []}}

  journal.error.has_cause:
    text: A command fails only with a code whose cause it can have.
    on: journal.error where frame.code != 'store_failed'
    assert: >-
      request.type in ['journal.append', 'journal.append_batch']
      ? frame.code in ['invalid_payload', 'too_large', 'session_owned'] || (frame.code == 'duplicate_event'
        && (has(request.event) ? [request.event] : request.events).exists(e, has(e.event_id)))
      : frame.code == 'unknown_event' ? ['after', 'before'].exists(bound, bound in request && !(journal_alone && request[bound] == journal_event))
      : frame.code == 'too_many_descendants' ? has(request.caused_by)
      : frame.code in ['already_subscribed', 'too_many_subscriptions'] && request.type == 'journal.subscribe'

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
    text: An idempotency key gives one event, whoever sends it, and no other stored event has the key.
    model:
      - report: journal.appended to journal.append where has(request.event.idempotency_key)
        per: ${request.event.idempotency_key}
        value: ${frame.events[0].event_id}
      - report: journal.appended | journal.page
        each: ${frame.events.filter(e, has(e.idempotency_key))}
        per: ${item.idempotency_key}
        value: ${item.event_id}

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
      - assert: reply.events[0].sequence < reply.events[1].sequence
      - send: journal.append
        conn: b
        with: {event: {type: SUITE_B, actor_id: suite, thread_id: "${t}", idempotency_key: "${t}", payload: 3}}
      - assert: reply.type == 'journal.appended'
      - assume: reply.events[0].payload == 0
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
      - assert: "!has(reply.index) || reply.index == 1"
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
