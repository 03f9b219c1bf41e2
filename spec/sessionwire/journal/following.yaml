capability: journal

rules:
  journal.subscribe.lifecycle:
    text: Nothing of a subscription comes before `journal.subscribed`, and it catches up once.
    per: "${frame.type == 'journal.subscribed' ? frame.id : frame.subscription_id}"
    flow:
      unknown: {journal.subscribed: replaying}
      replaying: {journal.subscribed: replaying, journal.delivery: replaying, journal.caught_up: live}
      live: {journal.subscribed: replaying, journal.delivery: live}

  journal.subscribe.ordered:
    text: A subscription's events come in rising sequence, and none comes twice.
    per: "${frame.type == 'journal.subscribed' ? frame.id : frame.subscription_id}"
    remember:
      reached:
        initially: 0
        journal.subscribed: 0
        journal.delivery: ${frame.events[size(frame.events) - 1].sequence}
    on: journal.delivery
    assert: >-
      frame.events[0].sequence > reached
      && frame.events.map(e, e.sequence) == frame.events.map(e, e.sequence).distinct().sort()

  journal.subscribe.replays:
    text: A subscription is sent all the stored events past its bound before `journal.caught_up`.
    scenario:
      - do: journal_tree
      - let: {digits: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10]}
      - let: {many: "${digits.map(i, digits.map(j, string(i) + '.' + string(j)).join(' ')).join(' ')}"}
      - send: journal.append_batch
        with:
          events: "${many.split(' ').map(n, {'type': 'SUITE_C', 'actor_id': 'suite', 'thread_id': t, 'payload': n})}"
      - assert: reply.type == 'journal.appended'
      - send: journal.subscribe
        with: {thread_id: "${t}", after: "${t}-1"}
        as: sub
      - expect: journal.caught_up where frame.subscription_id == sub.id
        since: sub
      - do: journal_delivered
        with: {payloads: "2 3 4 ${many}"}

  journal.subscribe.no_gap:
    text: Events that another client appends while a subscription begins, and afterwards, all follow its replay.
    scenario:
      - do: journal_tree
        conn: b
      - send: journal.subscribe
        with: {thread_id: "${t}", after_sequence: "${tree[2].sequence}"}
        wait: false
        as: sub
      - do: journal_note
        conn: b
        with: {n: 5}
      - expect: journal.caught_up where frame.subscription_id == sub.id
        since: sub
      - do: journal_note
        conn: b
        with: {n: 6}
      - expect: journal.delivery where frame.events.exists(e, e.payload == 6)
        since: sub
      - do: journal_delivered
        with: {payloads: 3 4 5 6}

  journal.subscribe.filtered:
    text: A subscription gets only events that meet its conditions, and with no bound only new ones.
    per: "${frame.type == 'journal.subscribed' ? frame.id : frame.subscription_id}"
    remember:
      wanted:
        journal.subscribed: ${request}
      past:
        journal.subscribed: >-
          ${has(request.after_sequence) ? request.after_sequence : has(request.after) ? 0 : frame.head_sequence}
    on: journal.delivery where wanted != null
    assert: >-
      frame.events.all(e, e.sequence > past
      && (!has(wanted.after) || e.event_id != wanted.after)
      && (!has(wanted.types) || wanted.types == [] || e.type in wanted.types)
      && (!has(wanted.actor_ids) || wanted.actor_ids == [] || e.actor_id in wanted.actor_ids)
      && (!has(wanted.thread_id) || e.thread_id == wanted.thread_id))

  journal.subscribe.ends:
    text: Nothing of a subscription follows `journal.unsubscribed`.
    per: >-
      ${frame.type == 'journal.subscribed' ? frame.id
      : frame.type == 'journal.unsubscribed' ? request.subscription_id : frame.subscription_id}
    remember:
      over: {initially: false, journal.subscribed: false, journal.unsubscribed: true}
    on: journal.delivery | journal.caught_up
    assert: "!over"

  journal.subscribe.goes_on:
    text: A subscription with no bound catches up and gets new events, even after an `attach` and the end of another.
    scenario:
      - do: journal_tree
      - {send: journal.subscribe, with: {thread_id: "${t}"}, as: ended}
      - {send: journal.subscribe, with: {thread_id: "${t}", types: [SUITE_A], actor_ids: [suite]}, as: sub}
      - {expect: journal.caught_up where frame.subscription_id == sub.id, since: sub}
      - do: start_session
      - {send: journal.unsubscribe, with: {subscription_id: "${ended.id}"}}
      - send: journal.append_batch
        with:
          events:
            - {type: SUITE_B, actor_id: suite, thread_id: "${t}", payload: 5}
            - {type: SUITE_A, actor_id: suite_2, thread_id: "${t}", payload: 6}
            - {type: SUITE_A, actor_id: suite, payload: 7}
            - {type: SUITE_A, actor_id: suite, thread_id: "${t}", payload: 8}
      - expect: journal.delivery where frame.subscription_id == sub.id && frame.events.exists(e, e.payload == 8)
        since: sub

  journal.subscribe.limits:
    text: A connection has one subscription with an id, and 16 at most. Ending one frees its place.
    scenario:
      - let: {t: "${tag}"}
      - &four {do: journal_subscribe_four, conn: b}
      - {send: journal.subscribe, conn: b, with: {id: "${reply.id}", thread_id: "${t}"}}
      - {do: journal_refused, with: {code: already_subscribed}}
      - *four
      - *four
      - *four
      - assert: reply.type == 'journal.subscribed'
      - {send: journal.unsubscribe, conn: b, with: {subscription_id: "${t}"}}
      - assert: reply.type == 'journal.unsubscribed'
      - &one_more {send: journal.subscribe, conn: b, with: {thread_id: "${t}"}}
      - {do: journal_refused, with: {code: too_many_subscriptions}}
      - {send: journal.unsubscribe, conn: b, with: {subscription_id: "${b.journal_subscription}"}}
      - *one_more
      - assert: reply.type == 'journal.subscribed'
