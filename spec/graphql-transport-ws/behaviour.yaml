parameters:
  query:
    description: A query that the server can answer.
    default: "{ __typename }"
  slow_query:
    description: A query that takes the server about a second to answer.
  subscription:
    description: A subscription that yields a result or more, and then ends by itself.
  endless:
    description: A subscription that yields results, several a second, until it is stopped.
  init_timeout:
    description: Seconds that the server waits for `connection_init`.
    type: number
  init_payload:
    description: The payload of `connection_init`, for a server that wants credentials there.
    type: map<any>
    default: {}
    secret: true
  patience:
    description: Seconds allowed for an answer. The protocol says "immediately", and gives no figure.
    type: number
    default: 3

patience: ${params.patience}

remember:
  running:
    initially: []
    subscribe: ${running + [frame.id]}
    server error | complete: ${running.filter(id, id != frame.id)}
    client complete: ${running.filter(id, id != frame.id)}
  used:
    initially: []
    subscribe: ${distinct(used + [frame.id])}
  stopped:
    initially: []
    client complete: ${stopped + [frame.id]}
  streaming:
    initially: []
    subscribe where frame.payload.query == params.endless && !(frame.id in running + stopped): ${streaming + [frame.id]}
    server error | complete: ${streaming.filter(id, id != frame.id)}
    client complete: ${streaming.filter(id, id != frame.id)}

links:
  connection_init.payload: {always: "${params.init_payload}"}
  "*.id": ["1", "2", "${awkward}${tag}"]
  subscribe.payload.query: ["${params.query}", "${params.subscription}", "${params.endless}", "{ noSuchField_ }"]
  subscribe.payload.operationName: [null]
  subscribe.payload.variables: [null, {}]
  subscribe.payload.extensions: [null, {}]

replies:
  ack:
    to: connection_init
    by: connection_ack
  pong:
    to: client ping
    by: pong
    unasked: allowed
  client_pong:
    to: server ping
    by: pong
    unasked: allowed

connection:
  barrier: ping
  other_closes: allowed
  states:
    waiting:
      description: The socket is open, and the client has not sent `connection_init`.
      events: ping | pong | connection_ack
      timeout:
        text: A client that does not send `connection_init` in time is closed with 4408.
        after: ${params.init_timeout}
        gets: close 4408
      on:
        connection_init: initialising
    initialising:
      description: The client has sent `connection_init`, and has not seen the acknowledgement.
      commands: any except subscribe
      events: ping | pong | connection_ack
      on:
        connection_ack: ready
    ready:
      description: Operations may run.

  refusals:
    not_json:
      text: A frame that is not JSON closes the socket with 4400.
      when: malformed syntax
      gets: close 4400
    no_type:
      text: JSON that is not an object with a `type` closes the socket with 4400.
      when: malformed untagged
      gets: close 4400
    unknown_type:
      text: A message of an unknown type closes the socket with 4400.
      when: malformed unknown
      gets: close 4400
    bad_fields:
      text: A message with a missing or mistyped field closes the socket with 4400.
      when: malformed fields
      gets: close 4400
    second_init:
      text: A second `connection_init` closes the socket with 4429.
      in: [initialising, ready]
      when: connection_init
      gets: close 4429
    unacknowledged:
      text: A `subscribe` before the connection is acknowledged closes the socket with 4401.
      in: waiting
      when: subscribe
      gets: close 4401
    duplicate_id:
      text: A `subscribe` with the id of a running operation closes the socket with 4409.
      needs: endless
      in: ready
      when: subscribe where frame.id in streaming
      gets: close 4409

    # Races, and frames that are wrong in two ways or that the protocol's text leaves in doubt.
    ack_on_its_way:
      in: initialising
      when: subscribe
      may_get: close 4401
    id_just_finishing:
      when: subscribe where frame.id in running
      may_get: close 4409
    bad_and_early:
      in: [waiting, initialising]
      when: malformed fields where frame.type == 'subscribe'
      may_get: close 4401
    bad_and_second:
      in: [initialising, ready]
      when: malformed fields where frame.type == 'connection_init'
      may_get: close 4429
    bad_and_duplicate:
      when: malformed fields where frame.type == 'subscribe' && frame.id in running
      may_get: close 4409
    never_started:
      when: complete where !(frame.id in used)
      may_get: close 4400
    early_complete:
      in: [waiting, initialising]
      when: complete
      may_get: close 4401
    extra_fields:
      when: >-
        any where frame.exists(key, !(key in ['type', 'id', 'payload'])) || frame.type == 'subscribe'
        && frame.payload.exists(key, !(key in ['query', 'operationName', 'variables', 'extensions']))
      may_get: close 4400

routines:
  connect:
    - send: connection_init
  start_endless:
    - send: subscribe
      with: {id: "1", payload: {query: "${params.endless}"}}
    - await: next where frame.id == '1'
      unless: error

rules:
  operation.lifecycle:
    text: Results come only for an operation that was started, and none follows its `complete` or `error`.
    per: ${frame.id}
    flow:
      unused:
        subscribe: running
        client complete: unused
      running:
        next: running
        server error | complete: unused
        client complete: stopped
      stopped:
        # The server may not have seen the client's `complete` yet.
        server next | error | complete: stopped
        client complete: stopped

  operation.single_result:
    text: A query gets one `next`, and then `complete`.
    scenario:
      - do: connect
      - send: subscribe
        with: {id: "1", payload: {query: "${params.query}"}}
      - expect: next where frame.id == '1'
        unless: error
      - expect: complete where frame.id == '1'
      - assert: size(received.filter(e, e.type == 'next')) == 1

  operation.stream_ends:
    text: A subscription whose source ends is finished with `complete`.
    scenario:
      - do: connect
      - send: subscribe
        with: {id: "1", payload: {query: "${params.subscription}"}}
      - expect: complete where frame.id == '1'
        unless: error

  operation.invalid:
    text: An operation that is not valid GraphQL for the schema is reported, and ends.
    scenario:
      - do: connect
      - send: subscribe
        with: {id: "1", payload: {query: "{ noSuchField_ }"}}
      - expect: error | complete where frame.id == '1'
        unless: close
      - assert: received.exists(e, e.type == 'error' || e.type == 'next' && has(e.payload.errors))

  operation.stops:
    text: After the client's `complete`, the operation's results stop.
    level: SHOULD
    scenario:
      - do: connect
      - do: start_endless
      - send: complete
        with: {id: "1"}
      - pause: 300ms
      - send: ping
      - await: pong
      - never: next where frame.id == '1'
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
      - never: next where frame.id == '1'
        for: 1500ms

  operation.id_reuse:
    text: The id of an operation that the server has completed may be used again.
    scenario:
      - do: connect
      - send: subscribe
        with: {id: "1", payload: {query: "${params.query}"}}
      - await: complete where frame.id == '1'
      - send: subscribe
        with: {id: "1", payload: {query: "${params.query}"}}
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
      - expect: complete where frame.id == '1'

  operation.interleaved:
    text: A running subscription does not hold up other operations.
    scenario:
      - do: connect
      - do: start_endless
      - send: subscribe
        with: {id: "2", payload: {query: "${params.query}"}}
      - expect: next | error where frame.id == '2'

  operation.late_complete:
    text: A `complete` for an operation that is already over is not an error.
    scenario:
      - do: connect
      - send: subscribe
        with: {id: "1", payload: {query: "${params.query}"}}
      - await: complete where frame.id == '1'
      - send: complete
        with: {id: "1"}
      - send: ping
        wait: false
      - expect: pong

  operation.one_set_of_ids:
    text: Queries and subscriptions share one set of ids, so a query cannot take that of a running subscription.
    scenario:
      - do: connect
      - do: start_endless
      - send: subscribe
        with: {id: "1", payload: {query: "${params.query}"}}
      - expect: close 4409

  operation.long_id:
    text: An id may be any text, even one too long for the reason of a close frame.
    scenario:
      - do: connect
      - let:
          id: >-
            A close frame has room for 123 bytes of reason, and the reason that goes with the code 4409
            repeats the id of the operation, as long as this one is.
      - send: subscribe
        with: {id: "${id}", payload: {query: "${params.endless}"}}
      - expect: next | error where frame.id == id
      - send: subscribe
        with: {id: "${id}", payload: {query: "${params.endless}"}}
