capability: journal

rules:
  journal.page.ordered:
    text: A page is in order of sequence, rising unless the query says `reverse`, and repeats no event.
    on: journal.page where size(frame.events) > 1
    assert: >-
      frame.events.map(e, e.sequence) == (has(request.reverse) && request.reverse
      ? frame.events.map(e, e.sequence).distinct().sort().reverse()
      : frame.events.map(e, e.sequence).distinct().sort())

  journal.page.not_empty:
    text: A page that says `more` has an event to go on from.
    on: journal.page where frame.more
    assert: size(frame.events) > 0

  journal.get.unknown:
    text: An unknown id has no event, no causal chain and no descendants.
    scenario:
      - send: journal.get
        with: {event_id: "${tag}"}
      - do: journal_page_is
        with: {payloads: []}
      - send: journal.causal_chain
        with: {event_id: "${tag}"}
      - do: journal_page_is
        with: {payloads: []}
      - send: journal.query
        with: {caused_by: "${tag}"}
      - do: journal_page_is
        with: {payloads: []}

  journal.query.filters:
    text: A query gives the events that meet all its conditions, and an empty list is no condition.
    scenario:
      - do: journal_tree
      - send: journal.query
        with: {thread_id: "${t}", types: [SUITE_C, SUITE_B]}
      - do: journal_page_is
        with: {payloads: [1, 3, 4]}
      - send: journal.query
        with: {thread_id: "${t}", types: [SUITE_A, SUITE_B], actor_ids: [suite_2]}
      - do: journal_page_is
        with: {payloads: [2]}
      - send: journal.query
        with: {thread_id: "${t}", types: [], actor_ids: []}
      - do: journal_page_is
        with: {payloads: [0, 1, 2, 3, 4]}

  journal.query.bounds:
    text: The bounds of a query, by id or by sequence, are exclusive.
    scenario:
      - do: journal_tree
      - send: journal.query
        with: {thread_id: "${t}", after: "${t}-0", before: "${t}-4"}
      - do: journal_page_is
        with: {payloads: [1, 2, 3]}
      - send: journal.query
        with: {after_sequence: "${tree[1].sequence}", before_sequence: "${tree[4].sequence}"}
      - do: journal_page_is
        with: {payloads: [2, 3]}

  journal.query.unknown_bound:
    text: A bound that names no event fails with `unknown_event`.
    scenario:
      - send: journal.query
        with: {after: "${tag}", limit: 1}
      - do: journal_refused
        with: {code: unknown_event}
      - send: journal.query
        with: {before: "${tag}", limit: 1}
      - do: journal_refused
        with: {code: unknown_event}

  journal.query.pages:
    text: A limit applies after ordering, and `more` says whether it left events out.
    scenario:
      - do: journal_tree
      - send: journal.query
        with: {thread_id: "${t}", reverse: true, limit: 3}
      - do: journal_page_is
        with: {payloads: [4, 3, 2]}
      - assert: reply.more
      - send: journal.query
        with: {thread_id: "${t}", reverse: true, limit: 2, before_sequence: "${tree[2].sequence}"}
      - do: journal_page_is
        with: {payloads: [1, 0]}
      - assert: "!reply.more"

  journal.query.descendants:
    text: "`caused_by` gives all that an event led to, at any remove, and not the event itself."
    scenario:
      - do: journal_tree
      - send: journal.query
        with: {caused_by: "${t}-0"}
      - do: journal_page_is
        with: {payloads: [1, 2, 3]}
      - send: journal.query
        with: {caused_by: "${t}-0", types: [SUITE_A]}
      - do: journal_page_is
        with: {payloads: [2]}

  journal.chain.root_first:
    text: A causal chain has the root first and the event last, and a limit keeps the end of it.
    scenario:
      - do: journal_tree
      - send: journal.causal_chain
        with: {event_id: "${t}-2"}
      - do: journal_page_is
        with: {payloads: [0, 1, 2]}
      - assert: "!reply.more"
      - send: journal.causal_chain
        with: {event_id: "${t}-2", limit: 2}
      - do: journal_page_is
        with: {payloads: [1, 2]}
      - assert: reply.more

  journal.chain.cycles:
    text: Where events name each other as causes, only the one stored earlier counts as a cause.
    scenario:
      - let: {t: "${tag}"}
      - send: journal.append_batch
        with:
          events:
            - {type: SUITE_A, actor_id: suite, event_id: "${t}-0", caused_by: "${t}-1", payload: 0}
            - {type: SUITE_A, actor_id: suite, event_id: "${t}-1", caused_by: "${t}-0", payload: 1}
      - assume: reply.type == 'journal.appended'
      - send: journal.causal_chain
        with: {event_id: "${t}-1"}
      - do: journal_page_is
        with: {payloads: [0, 1]}
      - send: journal.query
        with: {caused_by: "${t}-0"}
      - do: journal_page_is
        with: {payloads: [1]}
      - send: journal.query
        with: {caused_by: "${t}-1"}
      - do: journal_page_is
        with: {payloads: []}

  journal.latest.newest:
    text: "`journal.latest` gives the newest events, and no more than were asked for."
    scenario:
      - do: journal_tree
      - send: journal.latest
        with: {count: 2}
      - assert: reply.type == 'journal.page' && size(reply.events) in [1, 2] && reply.more
      - assert: reply.events.all(e, e.sequence >= tree[3].sequence)
      - assert: reply.events.exists(e, e.sequence >= tree[4].sequence)

  journal.head.follows:
    text: The head and the size take in every append that has been answered.
    scenario:
      - send: journal.head
      - assume: reply.type == 'journal.status'
      - let: {earlier: "${reply}"}
      - do: journal_tree
      - send: journal.head
      - assert: reply.type == 'journal.status' && has(reply.head) && reply.size >= earlier.size + 5
      - assert: tree[0].sequence > earlier.head_sequence && reply.head_sequence >= tree[4].sequence
      - let: {later: "${reply}"}
      - send: journal.get
        with: {event_id: "${later.head}"}
      - assert: reply.type == 'journal.page' && reply.events.map(e, e.sequence) == [later.head_sequence]
