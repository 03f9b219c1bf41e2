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
    text: A subscription is sent the stored events past its bound before `journal.caught_up`.
    scenario:
      - do: journal_tree
      - send: journal.subscribe
        with: {thread_id: "${t}", after: "${t}-1"}
        as: sub
      - expect: journal.caught_up where frame.subscription_id == sub.id
        since: sub
      - do: journal_delivered
        with: {payloads: 2 3 4}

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
      - await: journal.caught_up where frame.subscription_id == sub.id
        since: sub
      - do: journal_note
        conn: b
        with: {n: 6}
      - expect: journal.delivery where frame.events.exists(e, e.payload == 6)
        since: sub
      - do: journal_delivered
        with: {payloads: 3 4 5 6}

  journal.subscribe.filtered:
    text: A subscription with no bound gets only new events, and only those that meet its conditions.
    scenario:
      - do: journal_tree
      - send: journal.subscribe
        with: {thread_id: "${t}", types: [SUITE_A], actor_ids: [suite]}
        as: sub
      - assume: reply.type == 'journal.subscribed'
      - send: journal.append_batch
        with:
          events:
            - {type: SUITE_B, actor_id: suite, thread_id: "${t}", payload: 5}
            - {type: SUITE_A, actor_id: suite_2, thread_id: "${t}", payload: 6}
            - {type: SUITE_A, actor_id: suite, payload: 7}
            - {type: SUITE_A, actor_id: suite, thread_id: "${t}", payload: 8}
      - await: journal.delivery where frame.events.exists(e, e.payload == 8)
        since: sub
      - do: journal_delivered
        with: {payloads: "8"}

  journal.subscribe.ends:
    text: Nothing of a subscription follows `journal.unsubscribed`, and the connection's others go on.
    scenario:
      - let: {t: "${tag}"}
      - send: journal.subscribe
        with: {thread_id: "${t}"}
        as: ended
      - send: journal.subscribe
        with: {thread_id: "${t}"}
        as: kept
      - assume: reply.type == 'journal.subscribed'
      - send: journal.unsubscribe
        with: {subscription_id: "${ended.id}"}
      - do: journal_note
        with: {n: 0}
      - expect: journal.delivery where frame.subscription_id == kept.id
        since: kept
      - never: journal.delivery where frame.subscription_id == ended.id
        for: 500ms  # A push that follows the store may come after the barrier.
        since: kept
