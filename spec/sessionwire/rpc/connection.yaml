capability: rpc

parameters:
  rpc_cwd:
    description: A directory in which the suite may create sessions over `rpc`.
    default: .
  hello_timeout:
    description: Seconds that the server waits for `hello`.
    type: number
    default: 5
  release_time:
    description: Seconds that the server may take to notice that a holder has gone.
    type: number
    default: 1

remember:
  server_id:
    server hello: ${frame.serverId}
  created:
    response to request where request.call.method == 'create' && frame.ok: ${frame.result.id}
  held:
    response to request where request.call.method == 'attach' && frame.ok: ${frame.result.sessionId}
  turned_away:
    initially: false
    hello_error: true

links:
  hello.version: [1, 1, 1, 1, 0, 2, 8]
  request.serverId: ["${server_id}", "${server_id}", "${server_id}", 00000000-0000-4000-8000-000000000000]
  # Only scenarios prompt a session that exists, since a run may cost money.
  request.call:
    - {method: list, args: []}
    - {method: create, args: [{cwd: "${params.rpc_cwd}"}]}
    - {method: create, args: [{cwd: "/no/such/directory/${tag}"}]}
    - {method: create, args: [{id: "${tag}${awkward}", cwd: "${params.rpc_cwd}"}]}
    - {method: create, args: [{id: "${created + ''}", cwd: "${params.rpc_cwd}"}]}
    - {method: create, args: [{id: "${created + '0'}", cwd: "${params.rpc_cwd}"}]}
    - {method: attach, args: ["${created + ''}"]}
    - {method: attach, args: ["${created.substring(0, size(created) - 1)}"]}
    - one_of: "${seen.created.map(id, {'method': 'attach', 'args': [id]})}"
    - {method: attach, args: ["no-such-session-${awkward}${tag}"]}
    - {method: prompt, args: ["no-such-session-${tag}", ["${params.prompt} ${tag}"]]}

replies:
  hello:
    to: client hello
    by: hello
  response:
    to: request
    by: response
    match: id
    within:
      request where frame.call.method in ['prompt', 'attach']: ${params.turn_timeout}

connection:
  barrier: request
  states:
    waiting:
      description: The client has not sent `hello`.
      events: hello_error
      timeout:
        text: A client that does not send `hello` in time gets `hello_error`, and is closed.
        after: ${params.hello_timeout}
        gets: [hello_error, close]
      on:
        client hello: greeting
    greeting:
      description: The client has sent `hello`. Requests may follow at once, and wait for the server's.
      events: hello | hello_error
      on:
        server hello: ready
    ready:
      description: Requests are answered.
      events: any except hello

  refusals:
    too_long:
      text: A frame of more than 16 MiB ends the connection.
      when: malformed oversized
      gets: close
    not_cbor:
      text: A frame that is not one CBOR item gets `invalid_request`, and the connection is closed.
      when: malformed syntax
      gets: &fatal ["hello_error where frame.error.code == 'invalid_request'", close]
    not_a_message:
      text: A frame with no `type`, or an unknown one, gets `invalid_request`, and the connection is closed.
      when: malformed untagged | unknown
      gets: *fatal
    bad_fields:
      text: >-
        A missing, mistyped or unknown field, or an unknown method, gets `invalid_request`, and the connection
        is closed.
      when: malformed fields
      gets: *fatal
    wrong_version:
      text: A `hello` for any version but 1 gets the error `version`, and the connection is closed.
      in: waiting
      when: hello where frame.version != 1
      gets: ["hello_error where frame.error.code == 'version'", close]
    hello_first:
      text: A request before `hello` gets `invalid_request`, and the connection is closed.
      in: waiting
      when: request
      gets: *fatal
    hello_once:
      text: A second `hello` gets `invalid_request`, and the connection is closed.
      in: [greeting, ready]
      when: hello
      gets: *fatal

routines:
  connect:
    - send: hello

  create:
    - send: request
      with: {call: {method: create, args: [{cwd: "${params.rpc_cwd}"}]}}
    - assume: reply.ok

  create_named:
    - send: request
      with: {call: {method: create, args: [{id: "${name}", cwd: "${params.rpc_cwd}"}]}}

  attach:
    - send: request
      with: {call: {method: attach, args: ["${session}"]}}

  hold_new:
    - do: connect
    - do: create
    - do: attach
      with: {session: "${created}"}
    - assume: reply.ok

  prompt:
    - send: request
      with: {call: {method: prompt, args: ["${session}", ["${say} ${tag}"]]}}

  # The request is named `running`, and is not waited for.
  start_long_run:
    - send: request
      with: {id: running, call: {method: prompt, args: ["${held}", ["${params.long_prompt} ${tag}"]]}}
      wait: false
      as: running
