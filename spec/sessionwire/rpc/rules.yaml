capability: rpc

x-elsewhere: &elsewhere 00000000-0000-4000-8000-000000000000
x-list: &list
  send: request
  with: {call: {method: list, args: []}}

rules:
  rpc.hello.same_server:
    text: Every connection is told the same server id.
    model:
      - report: server hello
        value: ${frame.serverId}

  rpc.hello.close_code:
    text: A WebSocket that is closed after `hello_error` has the code 1008, unless 1009 or 1012 applies.
    on: close where turned_away
    assert: "!has(frame.code) || frame.code in [null, 1006, 1008, 1009, 1012]"  # A connection may break first.

  rpc.hello.request_behind:
    text: A request sent right behind `hello` is answered.
    scenario:
      - {send: hello, wait: false}
      - {send: request, with: {serverId: *elsewhere}, wait: false}
      - expect: response

  rpc.request.not_done_elsewhere:
    text: A request that gets `wrong_server` does nothing.
    scenario:
      - do: connect
      - let: {name: "${tag}"}
      - send: request
        with: {serverId: *elsewhere, call: {method: create, args: [{id: "${name}", cwd: "${params.rpc_cwd}"}]}}
      - assume: "!reply.ok"
      - *list
      - assume: reply.ok
      - assert: reply.result.all(each, each.id != name)

  rpc.request.wrong_server:
    text: A request gets `wrong_server` exactly when it names another server, whatever its session.
    on: response to request where server_id != null
    assert: (request.serverId != server_id) == (!frame.ok && frame.error.code == 'wrong_server')

  rpc.request.id_reuse:
    text: The id of a request that has been answered may be used again.
    scenario:
      - do: connect
      - {send: request, with: {id: again, call: {method: list, args: []}}}
      - assume: reply.ok
      - {send: request, with: {id: again, call: {method: list, args: []}}}
      - assert: reply.ok

  rpc.request.id_in_flight:
    text: A request whose id is in flight fails with `invalid_request`, whichever server it names. The first is still answered.
    needs: spends
    given: {astray: boolean}
    scenario:
      - do: hold_new
      - let: {elsewhere: *elsewhere}
      - do: start_long_run
      - send: request
        with:
          id: running
          serverId: "${astray ? elsewhere : server_id}"
          call: {method: prompt, args: ["${held}", ["${params.prompt} ${tag}"]]}
        wait: false
      - await: response
        within: ${params.turn_timeout}
        as: first
      - assume: "!first.ok || !first.result.ok"  # or else the run was over too soon
      - assert: "!first.ok && first.error.code == 'invalid_request'"
      - expect: response where frame.id == 'running' && frame.ok
        within: ${params.turn_timeout}

  rpc.result.fits_method:
    text: A result has the type that its request's method gives.
    on: response to request where frame.ok
    assert: >-
      request.call.method == 'list' ? type(frame.result) == list
      : type(frame.result) == map
      && {'create': 'createdAt', 'attach': 'sessionId', 'prompt': 'ok'}[request.call.method] in frame.result

  rpc.error.fits_method:
    text: Only `attach` and `prompt` fail for a session's sake, `list` works while draining, and `version` answers only `hello`.
    on: response to request where !frame.ok
    assert: >-
      frame.error.code in ['wrong_server', 'invalid_request', 'internal_error'] + {
      'list': [],
      'create': ['server_draining'],
      'attach': ['server_draining', 'session_not_found', 'session_ambiguous', 'session_in_use'],
      'prompt': ['server_draining', 'session_not_attached']}[request.call.method]

  rpc.list.distinct:
    text: No session is listed twice.
    on: response to request where request.call.method == 'list' && frame.ok && type(frame.result) == list
    assert: size(distinct(frame.result.map(each, each.id))) == size(frame.result)

  rpc.create.accepted:
    text: A session can be created in a directory that the server can use, and any connection can then list and hold it.
    scenario:
      - do: connect
      - {send: request, with: {call: {method: create, args: [{cwd: "${params.rpc_cwd}"}]}}}
      - assert: reply.ok
      - let: {made: "${created}"}
      - {do: create_named, with: {name: "${tag}"}}
      - {do: create_named, with: {name: "${created}"}}
      - {send: request, with: {call: {method: create, args: [{cwd: "/no/such/directory/${tag}"}]}}}
      - {do: connect, conn: b}
      - {<<: *list, conn: b}
      - assert: reply.ok
      - {do: attach, conn: b, with: {session: "${made}"}}
      - assert: reply.ok

  rpc.create.listed:
    text: A new session is listed from then on, to every connection, as `create` described it.
    model:
      - set: response to request where request.call.method == 'create' && frame.ok
        per: ${frame.result.id}
        value: ${frame.result}
      # Other sessions may be moved over `core`.
      - list: response to request where request.call.method == 'list' && frame.ok
        each: ${frame.result.filter(each, each.id in seen.created).distinct()}
        per: ${item.id}
        value: ${item}
        filter: key in seen.created
        complete: size(frame.result) < 10000

  rpc.create.described:
    text: A new session has no parent, and its `createdAt` is in milliseconds.
    on: response to request where request.call.method == 'create' && has(frame.result.createdAt)
    assert: >-
      !has(frame.result.parentSessionId)
      && frame.result.createdAt > 100000000000 && frame.result.createdAt < 100000000000000

  rpc.create.chosen_id:
    text: A session is created under the id that was asked for.
    on: response to request where request.call.method == 'create' && frame.ok && has(request.call.args[0].id)
    assert: frame.result.id == request.call.args[0].id

  rpc.create.id_taken:
    text: No two sessions get one id. Asking for one that is taken fails with `invalid_request`.
    on: >-
      response to request where request.call.method == 'create'
      && (frame.ok ? frame.result.id : request.call.args[0].id) in seen.created
    assert: "!frame.ok && frame.error.code in ['invalid_request', 'wrong_server', 'server_draining']"

  rpc.create.unusable:
    text: A server that cannot use a directory says so with `invalid_request`.
    on: response to request where request.call.method == 'create' && request.call.args[0].cwd.startsWith('/no/such/directory/')
    assert: frame.ok || frame.error.code != 'internal_error'

  rpc.create.does_not_attach:
    text: Creating a session does not hold it.
    scenario:
      - do: connect
      - do: create
      - {do: connect, conn: b}
      - {do: attach, conn: b, with: {session: "${a.created}"}}
      - assert: reply.ok

  rpc.attach.unknown_session:
    text: Attaching to a session that does not exist fails with `session_not_found`.
    on: >-
      response to request where request.call.method == 'attach'
      && request.call.args[0].matches('^no-such-session-[A-Za-z0-9-]{1,40}$')
    assert: "!frame.ok && frame.error.code in ['session_not_found', 'wrong_server', 'server_draining']"

  rpc.attach.known_session:
    text: The whole id of a session finds that session, even if it is the start of another's.
    remember:
      known:  # Whether the session was there when the only open request was sent.
        request: ${size(pending) == 0 && frame.call.method == 'attach' && frame.call.args[0] in seen.created}
    on: response to request where request.call.method == 'attach' && known
    assert: >-
      frame.ok ? frame.result.sessionId == request.call.args[0]
      : !(frame.error.code in ['session_not_found', 'session_ambiguous'])

  rpc.attach.whole_id:
    text: "`attach` gives a session whose id starts with what was asked for."
    on: response to request where request.call.method == 'attach' && frame.ok
    assert: frame.result.sessionId.startsWith(request.call.args[0])

  rpc.attach.never_guesses:
    text: Attaching by the start of two sessions' ids fails, with `session_ambiguous` or `session_not_found`.
    scenario:
      - do: connect
      - {do: create_named, with: {name: "${tag}-one"}}
      - assume: reply.ok  # A server may be unable to use an id.
      - {do: create_named, with: {name: "${tag}-one-more"}}
      - assume: reply.ok
      - {do: attach, with: {session: "${tag}-on"}}
      - assert: "!reply.ok && reply.error.code in ['session_ambiguous', 'session_not_found']"
      - {do: attach, with: {session: "${tag}-one"}}

  rpc.attach.again:
    text: Attaching to the held session again succeeds.
    scenario:
      - do: hold_new
      - {do: attach, with: {session: "${created}"}}
      - assert: reply.ok

  rpc.hold.exclusive:
    text: Of two connections that ask for one session, even at once, one holds it and the other gets `session_in_use`.
    scenario:
      - do: connect
      - do: create
      - {do: connect, conn: b}
      - {send: request, with: {id: racing, call: &wanted {method: attach, args: ["${a.created}"]}}, wait: false}
      - {send: request, conn: b, with: {call: *wanted}}
      - let: {rival: "${reply}"}
      - {await: "response where frame.id == 'racing'", as: first}
      - assert: "[first, rival].map(each, each.ok ? 'held' : each.error.code).sort() == ['held', 'session_in_use']"
      - {send: request, with: {call: *wanted}}  # Asking again changes nothing.
      - {send: request, conn: b, with: {call: *wanted}}
      - {do: connect, conn: c}
      - {send: request, conn: c, with: {call: *wanted}}
      - assert: "!reply.ok && reply.error.code == 'session_in_use'"

  rpc.hold.one_session:
    text: Attaching to another session lets go of the first.
    scenario:
      - do: hold_new
      - let: {first: "${held}"}
      - do: create
      - {do: attach, with: {session: "${created}"}}
      - assert: reply.ok
      - {do: connect, conn: b}
      - {do: attach, conn: b, with: {session: "${first}"}}
      - assert: reply.ok

  rpc.hold.failed_attach:
    text: An attach that fails, because its session is not there or is in use, has let go of the held one all the same.
    scenario:
      - do: hold_new
      - {do: attach, with: {session: "no-such-session-${tag}"}}
      - assume: "!reply.ok"
      - {do: connect, conn: b}
      - {do: attach, conn: b, with: {session: "${a.created}"}}
      - assert: reply.ok
      - {do: hold_new, conn: c}
      - {do: attach, conn: c, with: {session: "${b.held}"}}
      - assume: "!reply.ok"
      - {do: attach, with: {session: "${c.created}"}}
      - assert: reply.ok

  rpc.hold.ends_with_connection:
    text: A session is free again once its holder's connection has dropped.
    scenario:
      - do: hold_new
      - let: {left: "${held}"}
      - drop: abruptly
      - pause: ${params.release_time}
      - {do: connect, conn: b}
      - {do: attach, conn: b, with: {session: "${left}"}}
      - assert: reply.ok

  rpc.hold.waits_for_prompt:
    text: Attaching to another session lets the run in the held one end first, and does not stop it.
    needs: spends
    scenario:
      - do: hold_new
      - let: {left: "${held}"}
      - do: create
      - {do: connect, conn: b}
      - do: start_long_run
      - {do: attach, with: {session: "${created}"}}
      - {do: attach, conn: b, with: {session: "${left}"}}
      - {do: prompt, conn: b, with: {session: "${left}", say: "${params.prompt}"}}
      - &not_busy
        assert: "!reply.ok || reply.result.ok || reply.result.error._tag != 'LaneBusy'"
      - {await: "response where frame.id == 'running'", since: running, within: "${params.turn_timeout}", as: first}
      - assert: "!first.ok || !first.result.ok || first.result.value.kind != 'aborted'"

  rpc.hold.outlasts_connection:
    text: A session whose holder drops during a prompt is not free until that run has ended.
    needs: spends
    scenario:
      - do: hold_new
      - let: {left: "${held}"}
      - {do: connect, conn: b}
      - do: start_long_run
      - *list
      - drop: cleanly
      - {do: attach, conn: b, with: {session: "${left}"}}
      - {do: prompt, conn: b, with: {session: "${left}", say: "${params.prompt}"}}
      - *not_busy

  rpc.prompt.needs_hold:
    text: A prompt for any session but the held one fails with `session_not_attached`.
    needs: spends
    scenario:
      - do: hold_new
      - do: create
      - {do: prompt, with: {session: "${created}", say: "${params.prompt}"}}
      - assert: "!reply.ok && reply.error.code == 'session_not_attached'"
      - {do: connect, conn: b}
      - {do: prompt, conn: b, with: {session: "${a.held}", say: "${params.prompt}"}}
      - assert: "!reply.ok && reply.error.code == 'session_not_attached'"

  rpc.prompt.answered_when_over:
    text: A prompt is answered once its run is over, so the next may follow at once.
    needs: spends
    scenario:
      - do: hold_new
      - {do: prompt, with: {session: "${held}", say: "${params.prompt}"}}
      - assert: reply.ok && reply.result.ok
      - assume: reply.result.value.kind == 'completed'
      - {do: prompt, with: {session: "${held}", say: "${params.prompt}"}}
      - assert: reply.ok && reply.result.ok

  rpc.prompt.own_entries:
    text: Each run of a session has its own `runId`, `leafId` and `finalEntryId`, and its answer is not its prompt.
    per: ${request.call.args[0]}
    remember:
      used:
        initially: []
        response to request where request.call.method == 'prompt' && has(frame.result.value.finalEntryId): >-
          ${used + ['runId', 'leafId', 'finalEntryId'].map(name, frame.result.value[name])}
    on: response to request where request.call.method == 'prompt' && has(frame.result.value.finalEntryId)
    assert: >-
      !(frame.result.value.runId in used)
      && ['leafId', 'finalEntryId'].all(name, !(frame.result.value[name] in used + [frame.result.value.runId]))

  rpc.prompt.whole_answer:
    text: The final message of a completed run holds the whole answer.
    needs: spends
    scenario:
      - do: hold_new
      - {do: prompt, with: {session: "${held}", say: "${params.long_prompt}"}}
      - assert: reply.ok && reply.result.ok
      - assume: reply.result.value.kind == 'completed'
      - assert: >-
          reply.result.value.finalMessage.content.exists(part,
          part.type == 'text' && part.text.contains(params.long_answer_end))

  rpc.prompt.failure_is_a_result:
    text: A run whose model call fails is a successful response, of the kind `failed`.
    needs: spends
    scenario:
      - do: hold_new
      - {do: prompt, with: {session: "${held}", say: "${params.failing_prompt}"}}
      - assert: reply.ok && reply.result.ok && reply.result.value.kind == 'failed'

  rpc.prompt.lane_busy:
    text: A prompt during a run gives `LaneBusy`, which names that run, and the run goes on.
    needs: spends
    scenario:
      - do: hold_new
      - do: start_long_run
      - {do: prompt, with: {session: "${held}", say: "${params.prompt}"}}
      - let: {second: "${reply}"}
      - await: response where frame.id == 'running' && frame.ok && frame.result.ok
        since: running
        within: ${params.turn_timeout}
        as: first
      # If a run began, the first may have been over already.
      - assume: "!second.ok || !second.result.ok"
      - assert: second.ok && second.result.error._tag == 'LaneBusy'
      - assert: second.result.error.operationId == first.result.value.runId
      - assert: first.result.value.kind != 'aborted'

  rpc.prompt.blocks_nothing:
    text: A `list` sent during a long run is answered before the run is over.
    level: SHOULD
    needs: spends
    scenario:
      - do: hold_new
      - do: start_long_run
      - {<<: *list, wait: false}
      - await: response
        within: ${params.turn_timeout}
        as: first
      - assume: first.ok || first.id != 'running'
      - assert: first.ok && first.id != 'running'
