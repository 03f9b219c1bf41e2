# Situations that need staging. The rules of rules.yaml judge them too, and demand all that they only `await`.
routines:
  connect:
    - send: connection_init
  start_endless:
    - send: subscribe
      with: {id: "1", payload: {query: "${params.endless}"}}
    - await: next where frame.id == '1'
  start_eight:
    - {send: subscribe, with: {id: "${group}1", payload: {query: "${params.endless}"}}}
    - {send: subscribe, with: {id: "${group}2", payload: {query: "${params.endless}"}}}
    - {send: subscribe, with: {id: "${group}3", payload: {query: "${params.endless}"}}}
    - {send: subscribe, with: {id: "${group}4", payload: {query: "${params.endless}"}}}
    - {send: subscribe, with: {id: "${group}5", payload: {query: "${params.endless}"}}}
    - {send: subscribe, with: {id: "${group}6", payload: {query: "${params.endless}"}}}
    - {send: subscribe, with: {id: "${group}7", payload: {query: "${params.endless}"}}}
    - {send: subscribe, with: {id: "${group}8", payload: {query: "${params.endless}"}}}
  run_query:
    - send: subscribe
      with: {id: "${id}", payload: {query: "${params.query}"}}
    - await: server complete where frame.id == id
      unless: error where frame.id == id
  run_subscription:
    - send: subscribe
      with: {id: "${id}", payload: {query: "${params.subscription}"}}
    - await: server complete where frame.id == id
      within: &at_length ${2.0 * double(params.patience)}
  abandon_two:
    - &slow {send: subscribe, with: {id: "1", payload: {query: "${params.slow_query}"}}}
    - pause: 30ms
    - &stop {send: complete, with: {id: "1"}}
    - *slow
    - pause: 30ms
    - *stop
  run_probe:
    # A server may accept only the operations on a list.
    - send: subscribe
      with: {id: probe, payload: {query: "query Probe($show: Boolean = true) { a: __typename @include(if: $show) }"}}
    - await: next where frame.id == 'probe' && 'a' in frame.payload.data
      unless: server error | complete where frame.id == 'probe'
  stays_open:
    # The server may still shut down, turn the client away, or find it too slow to begin.
    - never: close where !(frame.code in [1000, 1001, 1008, 1009, 1012, 1013, 4403] || frame.code == 4408 && state != 'ready')

rules:
  connection.outlives_timeout:
    text: The time limit for `connection_init` ends with it.
    scenario:
      - do: connect
      - pause: ${double(params.init_timeout) + 0.5}
      - do: stays_open

  connection.ping_is_no_init:
    text: A `ping` or `pong` does not lift the time limit for `connection_init`.
    scenario:
      - send: pong
      - send: ping
      - expect: close 4408
        within: ${double(params.init_timeout) + double(params.patience)}

  connection.heartbeats:
    text: A `ping`, or a `pong` that nobody asked for, may come at any time, with or without a payload.
    scenario:
      - send: pong
      - send: ping
        with: {payload: null}
        wait: false
      - do: stays_open
      - do: connect
      - send: pong
        with: {payload: {sent: 1}}
      - send: pong
        with: {payload: null}
      - send: ping
        with: {payload: {sent: 2}}
        wait: false
      - do: stays_open

  connection.any_payload:
    text: A payload may hold any keys and values.
    scenario:
      - do: connect
      - send: ping
        with: {payload: {type: complete, id: 1, "": [null, {}], __proto__: {}}}
      - do: stays_open

  connection.independent:
    text: Each connection has ids of its own, and its operations outlive other connections.
    scenario:
      - do: connect
      - do: start_endless
      - do: connect
        conn: b
      - do: start_endless
        conn: b
      - send: complete
        conn: b
        with: {id: "1"}
      - do: run_query
        conn: b
        with: {id: "1"}
      - drop: abruptly
        conn: b
      - pause: 100ms
      - do: stays_open
      - send: ping
      - expect: next where frame.id == '1'

  operation.stops:
    text: After the client's `complete`, the operation's results stop.
    level: SHOULD
    scenario:
      - do: connect
      - do: start_endless
      - send: complete
        with: {id: "1"}
      - pause: 300ms
      - do: run_query
        with: {id: "2"}
      - never: next where frame.id == '1'
        for: 400ms

  operation.stops_at_once:
    text: A subscription stops even if the client's `complete` comes right behind its `subscribe`.
    level: SHOULD
    scenario:
      - do: connect
      - send: subscribe
        with: {id: "1", payload: {query: "${params.endless}"}}
      - send: complete
        with: {id: "1"}
      - pause: 300ms
      - do: run_query
        with: {id: "2"}
      - never: next where frame.id == '1'
        for: 400ms

  operation.stops_silently:
    text: The server does not answer the client's `complete` with a `complete` or `error` of its own.
    level: SHOULD
    scenario:
      - do: connect
      - do: start_endless
      - send: complete
        with: {id: "1"}
      - never: server error | complete where frame.id == '1'
        for: 400ms

  operation.stops_unanswered:
    text: A query that the client completes before its result is ready gets no result.
    level: SHOULD
    scenario:
      - do: connect
      - send: subscribe
        with: {id: "1", payload: {query: "${params.slow_query}"}}
      - send: complete
        with: {id: "1"}
      - never: server next | error | complete where frame.id == '1'
        for: 1500ms

  operation.stops_promptly:
    text: Queries that the client completes before their results are ready do not hold up the connection.
    scenario:
      - do: connect
      - do: abandon_two
      - do: abandon_two
      - do: abandon_two
      - do: abandon_two
      # `replies.pong.arrives` sets the time for the `ping` in this.
      - do: stays_open

  operation.stops_only_one:
    text: The client's `complete` stops no operation but the one with exactly that id.
    scenario:
      - do: connect
      - send: subscribe
        with: {id: "10", payload: {query: "${params.endless}"}}
      - do: start_endless
      - send: subscribe
        with: {id: "01", payload: {query: "${params.endless}"}}
      - send: complete
        with: {id: "1"}
      - do: run_query
        with: {id: "2"}
      - send: subscribe
        with: {id: "3", payload: {query: "{ noSuchField_ }"}}
      - await: server error | complete where frame.id == '3'
      - send: ping
      - expect: next where frame.id == '10'
      - expect: next where frame.id == '01'

  operation.id_reuse:
    text: The id of an operation that the server has completed may be used again.
    scenario:
      - do: connect
      - do: run_query
        with: {id: "1"}
      - send: subscribe
        with: {id: "1", payload: {query: "${params.query}"}}
      - do: stays_open
      - expect: next where frame.id == '1'

  operation.id_reuse_after_stream:
    text: The id of a subscription that has ended by itself may be used again.
    scenario:
      - do: connect
      - do: run_subscription
        with: {id: "1"}
      - send: subscribe
        with: {id: "1", payload: {query: "${params.query}"}}
      - do: stays_open
      - expect: next where frame.id == '1'

  operation.id_reuse_after_error:
    text: The id of an operation that ended in `error` may be used again.
    scenario:
      - do: connect
      - send: subscribe
        with: {id: "1", payload: {query: "{ noSuchField_ }"}}
      - await: error where frame.id == '1'
        unless: complete
      - send: ping
      - send: subscribe
        with: {id: "1", payload: {query: "${params.query}"}}
      - do: stays_open
      - expect: next where frame.id == '1'

  operation.id_reuse_after_stop:
    text: The id of an operation that the client has completed may be used again.
    scenario:
      - do: connect
      - do: start_endless
      - send: complete
        with: {id: "1"}
      - send: ping
      - send: subscribe
        with: {id: "1", payload: {query: "${params.query}"}}
      - do: stays_open
      - expect: complete where frame.id == '1'

  operation.id_reuse_at_once:
    text: An id may be used again right behind the `subscribe` and the `complete` of its last operation.
    scenario:
      - do: connect
      - send: subscribe
        with: {id: "1", payload: {query: "${params.query}"}}
      - send: complete
        with: {id: "1"}
      - send: subscribe
        with: {id: "1", payload: {query: "${params.endless}"}}
      - send: subscribe
        with: {id: "2", payload: {query: "${params.endless}"}}
      - send: complete
        with: {id: "2"}
      - send: subscribe
        with: {id: "2", payload: {query: "{ mark_${tag}: __typename }"}}
      - do: stays_open
      - do: run_query
        with: {id: "3"}
      - pause: 200ms
      - send: ping
      - expect: next where frame.id == '1'

  operation.id_reuse_while_resolving:
    text: A query that the client has completed does nothing to the operation that takes its id.
    scenario:
      - do: connect
      - send: subscribe
        with: {id: "1", payload: {query: "${params.slow_query}"}}
      - send: complete
        with: {id: "1"}
      - do: run_query
        with: {id: "2"}
      - do: start_endless
      - pause: 1500ms
      - send: ping
      - expect: next where frame.id == '1'
      - send: subscribe
        with: {id: "1", payload: {query: "${params.query}"}}

  operation.interleaved:
    text: A running subscription does not hold up other operations.
    scenario:
      - do: connect
      - do: start_endless
      - send: subscribe
        with: {id: "2", payload: {query: "${params.query}"}}
      - expect: next | error where frame.id == '2'

  operation.overtakes:
    text: Slow queries do not hold up both a `ping` and a quick query that follow them.
    level: SHOULD
    scenario:
      - do: connect
      - send: subscribe
        with: {id: "1", payload: {query: "${params.slow_query}"}}
      - send: subscribe
        with: {id: "3", payload: {query: "${params.slow_query}"}}
        as: begun
      - send: ping
        wait: false
      - send: subscribe
        with: {id: "2", payload: {query: "${params.query}"}}
      - expect: server pong | next
        since: begun
        as: first
      - assert: first.type == 'pong' || first.id == '2'

  connection.pong_at_once:
    text: A `pong` does not wait for a slow query, on a connection where a later quick query does not.
    scenario:
      - do: connect
      - send: subscribe
        with: {id: "1", payload: {query: "${params.slow_query}"}}
        as: begun
      - pause: 50ms
      - send: ping
        wait: false
      - send: subscribe
        with: {id: "2", payload: {query: "${params.query}"}}
      - await: next where frame.id == '2'
        since: begun
        unless: next where frame.id == '1'
      - expect: server pong | next where frame.type == 'pong' || frame.id == '1'
        since: begun
        as: first
      - assert: first.type == 'pong'

  operation.same_results:
    text: A subscription that gives the same results each time it runs alone gives them beside others too.
    scenario:
      - do: connect
      - do: run_subscription
        with: {id: before}
      - send: subscribe
        with: {id: x, payload: {query: "${params.subscription}"}}
        as: together
      - send: subscribe
        with: {id: y, payload: {query: "${params.subscription}"}}
      - do: run_subscription
        with: {id: z}
      - await: server complete where frame.id == 'x'
        since: together
      - await: server complete where frame.id == 'y'
        since: together
      - do: run_subscription
        with: {id: after}
      - let:
          runs: >-
            ${['before', 'after', 'x', 'y', 'z'].map(id,
            received.filter(e, e.type == 'next' && e.id == id).map(e, e.payload.data))}
      # Three different results, twice over, are no coincidence.
      - assume: runs[0] == runs[1] && size(distinct(runs[0])) >= 3
      - assert: runs.all(run, run == runs[0])

  operation.arguments:
    text: A document that is sent again runs with the `operationName` and `variables` that come with it.
    scenario:
      - do: connect
      - do: run_probe
      - let:
          document: >-
            query A($show: Boolean!) { a: __typename shown: __typename @include(if: $show) }
            query B($show: Boolean!) { b: __typename shown: __typename @include(if: $show) }
      - send: subscribe
        with: {id: "1", payload: {query: "${document}", operationName: B, variables: {show: true}}}
      - expect: next | error where frame.id == '1'
        as: first
      - assert: first.type == 'next' && sort(first.payload.data.map(key, key)) == ['b', 'shown']
      - send: subscribe
        with: {id: "2", payload: {query: "${document}", operationName: A, variables: {show: false}}}
      - expect: next | error where frame.id == '2'
        as: second
      - assert: second.type == 'next' && second.payload.data.map(key, key) == ['a']
      - send: subscribe
        with: {id: "4", payload: {query: "${document}", operationName: A, variables: {show: true}}}
      - expect: next | error where frame.id == '4'
        as: again
      - assert: again.type == 'next' && sort(again.payload.data.map(key, key)) == ['a', 'shown']
      # `operation.name` and `operation.variables` judge this probe.
      - send: subscribe
        with:
          id: "3"
          payload:
            query: >-
              query First { First: __typename } query Second($show: Boolean = true)
              { mark_${tag}: __typename Second: __typename shown: __typename @include(if: $show) }
            operationName: Second
            variables: {show: false}

  operation.kind:
    text: The operation that `operationName` names is run as its own kind, whatever else the document holds.
    scenario:
      - do: connect
      - do: run_probe
      - assume: params.endless.matches('^\\s*subscription\\s*\\{')
      - let: {stream: "subscription S ${params.endless.substring(params.endless.indexOf('{'))}"}
      - send: subscribe
        with: {id: "1", payload: {query: "query Q { __typename } ${stream}", operationName: S}}
      - {expect: "server next | error | complete where frame.id == '1'", as: first}
      - assert: first.type == 'next'
      - {expect: "server next | error | complete where frame.id == '1'", as: second}
      - assert: second.type == 'next'
      - send: subscribe
        with: {id: "2", payload: {query: "${stream} query Q { __typename }", operationName: Q}}
      - {expect: "server next | error | complete where frame.id == '2'", as: answer}
      - assert: answer.type == 'next' && has(answer.payload.data) && '__typename' in answer.payload.data

  operation.unnamed:
    text: A request for an operation that its document lacks is reported, unless the server closes over it.
    scenario:
      - do: connect
      - send: subscribe
        with:
          id: "1"
          payload: {query: "query A { a: __typename } query B { b: __typename }", operationName: Missing}
      - expect: server next | error | complete where frame.id == '1'
        as: answer
      - assert: answer.type == 'error' || answer.type == 'next' && has(answer.payload.errors)

  operation.large_result:
    text: A result of 100 kB arrives whole, unless the server refuses the query for its size.
    scenario:
      - do: connect
      - do: run_probe
      - let: {name: "${join([0, 1, 2, 3, 4, 5, 6, 7, 8, 9].map(n, 'abcdefghij'), '')}"}
      - let: {name: &tenfold "${join([0, 1, 2, 3, 4, 5, 6, 7, 8, 9].map(n, name), '')}"}
      - let: {name: *tenfold}
      - let: {name: *tenfold}
      - send: subscribe
        with: {id: "1", payload: {query: "{ ${name}: __typename }"}}
      - expect: next | error where frame.id == '1'
        as: result
      - assert: result.type == 'error' || has(result.payload.errors) || name in result.payload.data

  operation.unparsable:
    text: A query that cannot be parsed is reported, unless the server closes the socket over it.
    scenario:
      - do: connect
      - send: subscribe
        with: {id: "1", payload: {query: "{"}}
      - expect: server next | error | complete where frame.id == '1'
        as: answer
      - assert: answer.type == 'error' || answer.type == 'next' && has(answer.payload.errors)

  operation.late_complete:
    text: A `complete` for an operation that is already over is not an error.
    scenario:
      - do: connect
      - do: run_query
        with: {id: "1"}
      - send: complete
        with: {id: "1"}
      - send: complete
        with: {id: "1"}
      - do: stays_open
      - send: subscribe
        with: {id: "2", payload: {query: "{ noSuchField_ }"}}
      - await: server error | complete where frame.id == '2'
      - send: complete
        with: {id: "2"}
      - do: stays_open
      - do: run_query
        with: {id: "1"}

  operation.one_set_of_ids:
    text: Queries and subscriptions share one set of ids, so a query cannot take that of a running subscription.
    scenario:
      - do: connect
      - do: start_endless
      - send: subscribe
        with: {id: "1", payload: {query: "${params.query}"}}
      - expect: close 4409

  operation.query_holds_id:
    text: A query holds its id until it is answered, so a second operation with that id closes the socket with 4409.
    scenario:
      - do: connect
      - send: subscribe
        with: {id: "1", payload: {query: "${params.slow_query}"}}
      - send: subscribe
        with: {id: "1", payload: {query: "{ mark_${tag}: __typename }"}}
      # A server that is held up until the first is answered sees no clash.
      - expect: close 4409
        within: *at_length
        unless: next where frame.id in unsure && !frame.payload.data.exists(key, key.startsWith('mark_'))

  operation.any_id:
    text: Ids are compared as text, exactly, and none has a meaning of its own.
    scenario:
      - do: connect
      - do: start_endless
      - {do: run_query, with: {id: "01"}}
      - {do: run_query, with: {id: "1.0"}}
      - {do: run_query, with: {id: "1 "}}
      - send: subscribe
        with: {id: "a\u00e9\U0001F600", payload: {query: "${params.endless}"}}
      - {do: run_query, with: {id: "A\u00e9\U0001F600"}}
      - {do: run_query, with: {id: "ae\u0301\U0001F600"}}
      - {do: run_query, with: {id: "0"}}
      - {do: run_query, with: {id: "null"}}
      - {do: run_query, with: {id: "\"\\\n"}}
      - {do: run_query, with: {id: constructor}}
      - {do: run_query, with: {id: __proto__}}
      - do: stays_open

  operation.many_at_once:
    text: Each of dozens of operations on one connection runs, or is refused with an error.
    scenario:
      - do: connect
      - {do: start_eight, with: {group: a}}
      - {do: start_eight, with: {group: b}}
      - {do: start_eight, with: {group: c}}
      - {do: start_eight, with: {group: d}}
      - {do: start_eight, with: {group: e}}
      - do: stays_open
      - expect: next | error where frame.id == 'e8'

  operation.long_id:
    text: An id may be any text, even one too long for the reason of a close frame.
    given:
      letter: {enum: [a, "\u00e9", "\u8a9e", "\U0001F600"]}
    scenario:
      - do: connect
      # A close frame has room for 123 bytes of reason, and the reason that goes with 4409 repeats the id.
      - let: {id: "${join([0, 1, 2, 3, 4, 5, 6, 7, 8, 9].map(n, letter), '')}"}
      - let: {id: "${join([0, 1, 2, 3, 4].map(n, id + id + id), '')}"}
      - send: subscribe
        with: {id: "${id}", payload: {query: "${params.endless}"}}
      - expect: next | error where frame.id == id
      - send: subscribe
        with: {id: "${id}", payload: {query: "${params.endless}"}}
