parameters:
  session:
    description: The id of a session that exists, and that the suite may attach to.
  management:
    description: The service whose `attach(sessionId)` and `detach()` choose a connection's session.
    default: pi.session-management
  hello_timeout:
    description: Seconds that the server waits for `hello`.
    type: number
    default: 5
  patience:
    description: Seconds allowed for an answer. The protocol gives no figure.
    type: number
    default: 5
    check_only: true

patience: ${params.patience}

remember:
  server_id:
    server hello: ${frame.serverId}
  server_route:
    server hello: {serverId: "${frame.serverId}"}
  route:
    attachment: ${frame.attachment}
  routes:
    initially: []
    attachment where frame.attachment != null: ${distinct(routes + [frame.attachment])}

links:
  hello.version: [8, 8, 8, 0, 7, 9]
  cancel.id: ["1", "2", "${tag}"]
  "*.target":
    - ${server_route}
    - ${route}
    - &elsewhere {serverId: 00000000-0000-4000-8000-000000000000}
    - {serverId: 00000000-0000-4000-8000-000000000000, sessionId: none, attachmentId: none}
  # No call is generated: a real server's services do real work.
  request.call:
    - {serviceId: sessionwire.no-such-service, member: probe, args: []}
    - {serviceId: sessionwire.no-such-service, member: probe, args: ["${awkward}", 1.5, {a: [null]}]}
    - {serviceId: "${params.management}", member: attach, args: ["${params.session}"]}
    - {serviceId: "${params.management}", member: detach, args: []}
    - not a call

replies:
  hello:
    to: client hello
    by: hello
  response:
    to: request
    by: response
    match: id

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
      description: Calls are answered.
      events: any except hello

  refusals:
    not_cbor:
      text: A frame that is not one CBOR item gets `invalid_request`, and is the connection's last.
      when: malformed syntax
      gets: &fatal ["hello_error where frame.error.code == 'invalid_request'", close]
    not_a_message:
      text: A frame with no `type`, or an unknown one, gets `invalid_request`, and is the connection's last.
      when: malformed untagged | unknown
      gets: *fatal
    bad_fields:
      text: A missing, mistyped or unknown field gets `invalid_request`, and the connection is closed.
      when: malformed fields
      gets: *fatal
    too_long:
      text: A frame of more than 16 MiB gets `invalid_request`, and the connection is closed.
      when: malformed oversized
      gets: *fatal
    wrong_version:
      text: A `hello` for any version but 8 gets the error `version`, and the connection is closed.
      in: waiting
      when: hello where frame.version != 8
      gets: ["hello_error where frame.error.code == 'version'", close]
    hello_first:
      text: Anything sent before `hello` gets `invalid_request`, and the connection is closed.
      in: waiting
      when: request | cancel
      gets: *fatal
    hello_once:
      text: A second `hello` gets `invalid_request`, and the connection is closed.
      in: [greeting, ready]
      when: hello
      gets: *fatal

routines:
  connect:
    - send: hello
  attach:
    - send: request
      with: {call: {serviceId: "${params.management}", member: attach, args: ["${params.session}"]}}
      as: attaching
    - assume: reply.ok
  join:
    - do: connect
    - do: attach
    - await: attachment where frame.attachment != null

rules:
  hello.same_server:
    text: Every connection is told the same server id.
    scenario:
      - do: connect
      - {do: connect, conn: b}
      - assert: a.server_id == b.server_id

  hello.request_behind:
    text: A request sent right behind `hello` is answered, after the server's `hello`.
    scenario:
      - {send: hello, wait: false}
      - {send: request, with: {target: *elsewhere}, wait: false}
      - expect: response

  request.wrong_server:
    text: A call addressed to another server fails with `wrong_server`.
    scenario:
      - do: connect
      - {send: request, with: {target: *elsewhere}}
      - assert: reply.error.code == 'wrong_server'

  request.bad_call:
    text: A request whose `call` is not a service call fails with `invalid_request`, and the connection stays open.
    scenario:
      - do: connect
      - {send: request, with: {call: not a call}}
      - assert: reply.error.code == 'invalid_request'

  request.fenced:
    text: A call succeeds only if it is addressed to this server, or by a route that this connection was given.
    on: response to request where request.target != server_route && !(request.target in routes)
    assert: "!frame.ok"

  request.id_reuse:
    text: The id of a request that has been answered may be used again.
    scenario:
      - do: connect
      - {send: request, with: {id: again, target: *elsewhere}}
      - let: {first: "${reply}"}
      - {send: request, with: {id: again, target: *elsewhere}}
      - assert: reply.error.code == first.error.code

  cancel.too_late:
    text: A `cancel` for a request that has been answered is ignored.
    scenario:
      - do: connect
      - {send: request, with: {id: done}}
      - {send: cancel, with: {id: done}}
      - never: response | hello_error where frame.type == 'hello_error' || frame.id == 'done'

  attachment.published:
    text: Attaching to a session publishes a route to that session on this server.
    scenario:
      - do: connect
      - do: attach
      - expect: attachment where frame.attachment.sessionId == params.session
      - assert: route.serverId == server_id

  attachment.idempotent:
    text: Attaching again to the same session leaves the route as it is.
    scenario:
      - do: join
      - let: {before: "${route}"}
      - do: attach
      - never: attachment where frame.attachment != before

  attachment.unknown_session:
    text: Attaching to a session that does not exist fails with `session_not_found`.
    scenario:
      - do: connect
      - send: request
        with: {call: {serviceId: "${params.management}", member: attach, args: ["no-such-session-${tag}"]}}
      - assert: reply.error.code == 'session_not_found'

  attachment.detached:
    text: Detaching publishes a null route, and the old route then fails with `session_not_attached`.
    scenario:
      - do: join
      - let: {old: "${route}"}
      - send: request
        with: {call: {serviceId: "${params.management}", member: detach, args: []}}
      - assume: reply.ok
      - expect: attachment where frame.attachment == null
      - {send: request, with: {target: "${old}"}}
      - assert: reply.error.code == 'session_not_attached'

  attachment.private:
    text: Two connections may attach to one session, and neither can use the other's route.
    scenario:
      - do: join
      - {do: connect, conn: b}
      - send: request
        conn: b
        with: {call: {serviceId: "${params.management}", member: attach, args: ["${params.session}"]}}
      - assert: reply.ok
      - {send: request, conn: b, with: {target: "${a.route}"}}
      - assert: reply.error.code == 'session_not_attached'
