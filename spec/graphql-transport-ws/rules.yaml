# What holds on any traffic. `running`, `crowded`, `streaming`, `unsure` and probes are explained in behaviour.yaml.
rules:
  connection.close_reasons:
    text: The closes 4401, 4408, 4409 and 4429 give the reasons that the protocol sets for them.
    level: SHOULD
    on: close where frame.code in [4401, 4408, 4409, 4429]
    assert: >-
      frame.code == 4401 ? frame.reason == 'Unauthorized'
      : frame.code == 4408 ? frame.reason == 'Connection initialisation timeout'
      : frame.code == 4429 ? frame.reason == 'Too many initialisation requests'
      : used.exists(id, frame.reason == 'Subscriber for ' + id + ' already exists' || !id.matches('^[ -~]{0,93}$'))

  operation.lifecycle:
    text: Results come only for an operation that was started, and none follows its `complete` or `error`.
    per: ${frame.id}
    flow:
      unused:
        subscribe: running
        client complete: unused
      running:
        subscribe: running
        next: running
        server error | complete where frame.id in unsure: running
        server error | complete: unused
        client complete: stopped
      stopped:
        # The server may not have seen the client's `complete` yet.
        server next | error | complete: stopped
        client complete: stopped
        subscribe: running

  operation.single_result:
    text: A query gets one `next`, and then `complete`.
    per: ${frame.id}
    flow:
      other:
        subscribe where frame.id in running + unsure: other
        subscribe where frame.payload.query == params.query: asked
        subscribe where frame.payload.query.contains('{ mark_'): probed
        client subscribe | complete: other
        server next | error | complete: other
      asked:
        within: ${params.patience}
        next: answered
        error where frame.id in crowded: other
        client subscribe | complete: other
      probed:
        within: ${params.patience}
        next: answered
        error: other
        client subscribe | complete: other
      answered:
        within: ${params.patience}
        server complete: other
        client subscribe | complete: other

  operation.slow_result:
    text: A query that takes time also gets one `next`, and then `complete`.
    needs: slow_query
    per: ${frame.id}
    flow:
      other:
        subscribe where frame.payload.query == params.slow_query && !(frame.id in running + unsure): asked
        client subscribe | complete: other
        server next | error | complete: other
      asked:
        within: &at_length ${2.0 * double(params.patience)}
        next: answered
        error where frame.id in crowded: other
        client subscribe | complete: other
      answered:
        within: ${params.patience}
        server complete: other
        client subscribe | complete: other

  operation.stream_ends:
    text: A subscription whose source ends is finished with `complete`.
    needs: subscription
    per: ${frame.id}
    flow:
      other:
        subscribe where frame.payload.query == params.subscription && !(frame.id in running + unsure): asked
        client subscribe | complete: other
        server error | complete: other
      asked:
        within: *at_length
        server complete: other
        error where frame.id in crowded: other
        client subscribe | complete: other

  operation.stream_yields:
    text: A subscription's results come before its `complete`.
    needs: subscription
    per: ${frame.id}
    remember: &yielded
      yielded:
        subscribe where frame.payload.query == params.subscription && !(frame.id in running + unsure): ${[]}
        client subscribe | complete: null
        next where yielded != null: "${yielded + [has(frame.payload.data) ? frame.payload.data : null]}"
    on: server complete where yielded != null
    assert: size(yielded) > 0

  operation.results_in_order:
    text: A subscription's results all arrive, unaltered and in order.
    needs: results
    per: ${frame.id}
    remember: *yielded
    on: server complete where yielded != null && !(frame.id in crowded && yielded == [null])
    assert: yielded == params.results

  operation.invalid:
    text: An operation that is not valid GraphQL for the schema is reported, and ends.
    per: ${frame.id}
    flow:
      other:
        subscribe where frame.payload.query == '{ noSuchField_ }' && !(frame.id in running + unsure): asked
        client subscribe | complete: other
        server next | error | complete: other
      asked:
        within: ${params.patience}
        error: other
        next where size(frame.payload.errors) > 0: reported
        client subscribe | complete: other
      reported:
        within: ${params.patience}
        server error | complete: other
        client subscribe | complete: other

  operation.error_says_why:
    text: An `error` holds at least one GraphQL error.
    on: error
    assert: size(frame.payload) > 0

  operation.reused_id_runs:
    text: An operation runs to its end even if it takes the id of one that the client has only just completed.
    per: ${frame.id}
    flow:
      other:
        subscribe where frame.id in running || !(frame.id in unsure): other
        subscribe where frame.payload.query.contains('{ mark_'): probed
        subscribe where frame.payload.query in [params.query, '{ noSuchField_ }']: asked
        client subscribe | complete: other
        server next | error | complete: other
      asked:
        within: ${params.patience}
        next: asked
        server error | complete: other
        client subscribe | complete: other
      probed:
        within: ${params.patience}
        next where has(frame.payload.errors): other
        next: probed
        # Until the probe's own result has come, a `complete` is that of the earlier operation.
        server complete where frame.id in unsure: probed
        server error | complete: other
        client subscribe | complete: other

  operation.own_results:
    text: A result goes to the id of the operation that asked for it, and has only fields that this names.
    per: ${frame.id}
    remember: &asked
      asked: {subscribe: "${frame.payload}"}
    on: next where frame.id in running && !(frame.id in unsure) && asked.query.contains('{') && frame.payload.data != null
    assert: frame.payload.data.all(key, asked.query.contains(key))

  operation.has_data:
    text: The result of an operation that the server can run has data, or else errors.
    per: ${frame.id}
    remember: *asked
    on: >-
      next where frame.id in running && !(frame.id in unsure) && (asked.query.contains('{ mark_')
      || frame.id in streaming || asked.query == params.query)
    assert: >-
      has(frame.payload.data) && frame.payload.data != null && size(frame.payload.data) > 0
      || has(frame.payload.errors) && size(frame.payload.errors) > 0

  operation.variables:
    text: An operation runs with its own `variables`, and no others.
    per: ${frame.id}
    remember:
      query: {subscribe: "${frame.payload.query}"}
      given:
        subscribe where frame.payload.variables != null: ${frame.payload.variables}
        subscribe: ${ {} }
    on: >-
      next where query.contains('$show')
      && frame.payload.data.exists(key, key.startsWith('mark_') && query.contains(key))
    assert: >-
      ('shown' in frame.payload.data) == ('show' in given && given.show)
      && ('unhidden' in frame.payload.data) == ('hide' in given && !given.hide)

  operation.name:
    text: Of several operations in one document, the one that `operationName` names is run.
    per: ${frame.id}
    remember: *asked
    on: >-
      next where asked.operationName in ['First', 'Second']
      && frame.payload.data.exists(key, key.startsWith('mark_') && asked.query.contains(key))
    assert: asked.operationName in frame.payload.data && size(frame.payload.data) == 2

  operation.not_cut_short:
    text: The server does not end a subscription whose source goes on.
    needs: endless
    on: server next | error | complete where frame.id in streaming && !(frame.id in unsure)
    assert: frame.type == 'next'

  operation.keeps_yielding:
    text: A subscription goes on yielding, whatever other operations and other connections do.
    needs: endless
    flow:
      heard:
        server pong to ping where size(streaming) > 0: listening
        server pong to ping: heard
        next where awaited == [frame.id]: heard
        server error | complete where awaited == [frame.id] && !(frame.id in unsure): heard
        client complete where awaited == [frame.id]: heard
      listening:
        within: ${params.patience}
        server pong to ping: listening
        next where awaited == [frame.id]: heard
        server error | complete where awaited == [frame.id] && !(frame.id in unsure): heard
        client complete where awaited == [frame.id]: heard

  operation.stays_stopped:
    text: Once the server has read the client's `complete`, at most one more result of that operation slips out.
    level: SHOULD
    per: ${frame.id}
    flow:
      other:
        client complete where frame.id in running: stopped
        client subscribe | complete: other
        next: other
      stopped:
        next where frame.id in unsure: stopped
        next: slipped
        client complete: stopped
        subscribe: other
      slipped:
        client complete: slipped
        subscribe: other
