parameters:
  query:
    description: A query that the server answers with one result.
    default: "{ __typename }"
  slow_query:
    description: A query that takes the server about a second to answer.
  subscription:
    description: A subscription that yields a result or more, and then ends by itself.
  results:
    description: The `data` of each result of `subscription`, in order, if they are the same every time.
    type: any[]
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
    description: >-
      Seconds allowed for an answer, and half of what `slow_query` and `subscription` are allowed. The protocol
      says "immediately", and gives no figure.
    type: number
    default: 5

patience: ${params.patience}

# A probe is a query that any schema can answer. One of its aliases starts with `mark_` and is never used again,
# so its result cannot be taken for that of another operation. A server may refuse a probe with an error.
remember:
  used:
    initially: []
    subscribe where !(frame.id in used): ${used + [frame.id]}
  running:
    # Ids whose operation may not be over.
    initially: []
    subscribe where !(frame.id in running): ${running + [frame.id]}
    server error | complete where !(frame.id in unsure): ${running.filter(id, id != frame.id)}
    client complete: ${running.filter(id, id != frame.id)}
  crowded:
    # Ids that were started beside ten others. A server may limit operations, and refuse these with an error.
    initially: []
    subscribe where size(running) + size(unsure) >= 10: ${distinct(crowded + [frame.id])}
    subscribe: ${crowded.filter(id, id != frame.id)}
  starting:
    # Those of them that asked for `endless`, and have no answer yet.
    initially: []
    subscribe where frame.payload.query == params.endless && !(frame.id in running) && size(running) + size(unsure) >= 10: >-
      ${starting + [frame.id]}
    client subscribe | complete: ${starting.filter(id, id != frame.id)}
    server next | error | complete where frame.id in starting: ${starting.filter(id, id != frame.id)}
  streaming:
    # Ids that are certainly running `endless`.
    initially: []
    subscribe where frame.payload.query == params.endless && !(frame.id in running) && size(running) + size(unsure) < 10: >-
      ${streaming + [frame.id]}
    next where frame.id in starting && !(frame.id in unsure) && frame.payload.data != null: ${streaming + [frame.id]}
    server error | complete where !(frame.id in unsure): ${streaming.filter(id, id != frame.id)}
    client complete: ${streaming.filter(id, id != frame.id)}
  unsure:
    # Ids for which frames of an earlier operation may still be on their way.
    initially: []
    client subscribe | complete where frame.id in running: ${distinct(unsure + [frame.id])}
    ? >-
      next where frame.id in unsure && probes.exists(probe, probe.id == frame.id
      && frame.payload.data.exists(key, key.startsWith('mark_') && probe.payload.query.contains(key)))
    : ${unsure.filter(id, id != frame.id)}
    server next | error | complete where frame.id == witness: ${unsure.filter(id, !(id in witnessed))}
  probes:
    # Each `subscribe` that was sent with such an id, in case it is a probe.
    initially: []
    subscribe where frame.id in running + unsure: ${probes.filter(probe, probe.id != frame.id) + [frame]}
    client subscribe | complete: ${probes.filter(probe, probe.id != frame.id)}
  witness:
    # An answer to this operation shows that the server has read all that came before it. A `pong` does not,
    # since it may be a heartbeat.
    subscribe where !(frame.id in running + unsure): ${frame.id}
  witnessed:
    # The ids that are no longer unsure once the witness is answered.
    initially: []
    subscribe where !(frame.id in running + unsure): ${unsure.filter(id, !(id in running) || id in streaming)}
    client subscribe | complete: ${witnessed.filter(id, id != frame.id)}
  awaited:
    # Endless subscriptions that have yielded nothing since the last `ping` was answered.
    initially: []
    server pong to ping: ${streaming}
    next where frame.id in awaited: ${awaited.filter(id, id != frame.id)}
    server error | complete where !(frame.id in unsure): ${awaited.filter(id, id != frame.id)}
    client complete: ${awaited.filter(id, id != frame.id)}

links:
  connection_init.payload: {always: "${params.init_payload}"}
  subscribe.id:
    - ${['1', '2', '3'].filter(id, !(id in running))[0]}
    - ${tag}
    # One that is taken, which closes the socket.
    - ${reverse(running)[0]}
    # `string()` mends half a surrogate pair, which a JSON parser is free to refuse.
    - ${string(awkward)}${tag}
    - ${string(size(used))}
    # The id that was most lately given up, and the first.
    - ${reverse(used.filter(id, !(id in running)))[0]}
    - ${used.filter(id, !(id in running))[0]}
    - ${unsure.filter(id, !(id in running))[0]}
    # Ids that a careless server takes for one that is in use.
    - ${reverse(used)[0] + '0'}
    - ${'0' + reverse(used)[0]}
    - ${reverse(used)[0] + ' '}
    - ${['a', 'A', '\u00e9', 'e\u0301', '0', 'null', 'constructor', '__proto__'].filter(id, !(id in running))[0]}
    - ${['__proto__', 'constructor', 'null', '0'].filter(id, !(id in used))[0]}
    - >-
      An id so long that only its end tells it from others, and that does not fit in the 123 bytes which a close
      frame has for its reason: ${tag}
  complete.id:
    - ${reverse(running)[0]}
    - ${running[0]}
    - ${running[size(running) / 2]}
    - ${reverse(streaming)[0]}
    - ${reverse(used)[0]}
    - ${used[0]}
    - "1"
  subscribe.payload:
    - query: ${params.query}
    - query: ${params.subscription}
    - query: ${params.endless}
    - query: ${params.slow_query}
    - query: "{ noSuchField_ }"
    - query: "{ mark_${tag}: __typename }"
    - {query: "${params.endless}", operationName: null, variables: null, extensions: null}
    - {query: "${params.subscription}", variables: {}, extensions: {sessionwire: "${string(awkward)}"}}
    - query: &with_variables >-
        query ($show: Boolean = false, $hide: Boolean = true) { mark_${tag}: __typename
        shown: __typename @include(if: $show) unhidden: __typename @skip(if: $hide) }
    - {query: *with_variables, variables: {show: true}}
    - {query: *with_variables, variables: {show: false, hide: false}}
    - query: &with_names >-
        query First { mark_${tag}: __typename First: __typename }
        query Second { mark_${tag}: __typename Second: __typename }
      operationName: First
    - {query: *with_names, operationName: Second}
    # Valid documents that cannot be run as they are asked for.
    - query: &needs_variable "query ($wanted: Boolean!) { kind: __typename @include(if: $wanted) }"
    - {query: *needs_variable, variables: {wanted: {not: a boolean}}}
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
    empty_id:
      when: client subscribe | complete where frame.id == ''
      may_get: close 4400
    no_operation:
      when: >-
        subscribe where !frame.payload.query.contains('}') || has(frame.payload.operationName)
        && frame.payload.operationName != null && !frame.payload.query.contains(frame.payload.operationName)
      may_get: close 4400
    extra_fields:
      when: >-
        any where frame.exists(key, !(key in ['type', 'id', 'payload'])) || frame.type == 'subscribe'
        && frame.payload.exists(key, !(key in ['query', 'operationName', 'variables', 'extensions']))
      may_get: close 4400
