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

  journal.page.limit:
    text: A page has no more events than were asked for.
    on: journal.page
    assert: >-
      request.type == 'journal.get' ? size(frame.events) <= 1 && !frame.more
      : ['limit', 'count'].all(field, !(field in request) || request[field] <= 0 || size(frame.events) <= request[field])

  journal.event.unchanged:
    text: An event is the same for every reader and at every time, and no other has its id or its sequence.
    model:
      - report: &shown journal.appended | journal.page | journal.delivery
        each: ${frame.events}
        per: ${item.event_id}
        value: ${item}
      - report: *shown
        each: ${frame.events}
        per: ${item.sequence}
        value: ${item.event_id}
      - report: journal.status where has(frame.head)
        per: ${frame.head_sequence}
        value: ${frame.head}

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
    text: >-
      A read gives the stored events that meet all its conditions, as far as its page reaches, and no others.
      An empty list is no condition.
    model:
      - set: journal.appended to journal.append | journal.append_batch
        each: ${frame.events}
        per: ${item.event_id}
        value: &conditions "${[item.sequence, item.type, item.actor_id, has(item.thread_id) ? item.thread_id : '']}"
      - list: journal.page to journal.query
        each: ${frame.events}
        per: ${item.event_id}
        value: *conditions
        filter: >-
          (!has(request.after_sequence) || value[0] > request.after_sequence)
          && (!has(request.before_sequence) || value[0] < request.before_sequence)
          && (!has(request.types) || request.types == [] || value[1] in request.types)
          && (!has(request.actor_ids) || request.actor_ids == [] || value[2] in request.actor_ids)
          && (!has(request.thread_id) || value[3] == request.thread_id)
          && (!frame.more || (has(request.reverse) && request.reverse
            ? value[0] >= frame.events[size(frame.events) - 1].sequence
            : value[0] <= frame.events[size(frame.events) - 1].sequence))
        complete: "!has(request.after) && !has(request.before) && !has(request.caused_by)"
      - list: journal.page to journal.latest
        each: ${frame.events}
        per: ${item.event_id}
        value: *conditions
        filter: "!frame.more || value[0] >= frame.events[0].sequence"
      - list: journal.page to journal.get
        each: ${frame.events}
        per: ${item.event_id}
        value: *conditions
        filter: key == request.event_id

  journal.query.bounds:
    text: The bounds of a query, by id or by sequence, are exclusive, and all of them apply.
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
      - send: journal.query
        with: {after: "${t}-1", after_sequence: "${tree[0].sequence}", before: "${t}-4", before_sequence: "${tree[3].sequence}"}
      - do: journal_page_is
        with: {payloads: [2]}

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
      - send: journal.subscribe
        with: {after: "${tag}"}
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
      - send: journal.query
        with: {thread_id: "${t}", types: [SUITE_A, SUITE_B], actor_ids: [suite_2], limit: 0}
      - assert: reply.type == 'journal.page' && !reply.more
      - send: journal.query
        with: {thread_id: "${t}", types: [], actor_ids: [], limit: -1}
      - assert: reply.type == 'journal.page' && !reply.more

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

  journal.chain.linked:
    text: A causal chain ends with the event that was asked for, and each event in it is caused by the one before.
    on: journal.page to journal.causal_chain where size(frame.events) > 0
    assert: >-
      frame.events.map(e, e.event_id)
      == frame.events.slice(1, size(frame.events)).map(e, e.caused_by) + [request.event_id]
      && (!frame.more || has(frame.events[0].caused_by))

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
    text: "`journal.latest` gives the newest events, and says that there are older ones."
    scenario:
      - do: journal_tree
      - send: journal.latest
        with: {count: 2}
      - assert: reply.type == 'journal.page' && size(reply.events) > 0 && reply.more
      - assert: reply.events.all(e, e.sequence >= tree[3].sequence)
      - assert: reply.events.exists(e, e.sequence >= tree[4].sequence)

  journal.head.follows:
    text: The head and the size take in every append that has been answered.
    scenario:
      - send: journal.head
      - assert: reply.type == 'journal.status'
      - let: {earlier: "${reply}"}
      - do: journal_tree
      - send: journal.head
      - assert: reply.type == 'journal.status' && has(reply.head) && reply.size >= earlier.size + 5
      - assert: tree[0].sequence > earlier.head_sequence && reply.head_sequence >= tree[4].sequence
      - let: {later: "${reply}"}
      - send: journal.get
        with: {event_id: "${later.head}"}
      - assert: reply.type == 'journal.page' && size(reply.events) == 1
      - send: journal.subscribe
        with: {thread_id: "${t}"}
      - assert: reply.type == 'journal.subscribed' && reply.head_sequence >= later.head_sequence
