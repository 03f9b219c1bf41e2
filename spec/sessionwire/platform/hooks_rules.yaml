capability: platform

# A hook that is off is sent nothing, so these rules have the server connect to nothing but the suite's receiver.
x-idle: &idle {config: {url: "https://hook.invalid/x", secret: "hush-${tag}"}, active: false}

remember:
  made_hook:
    http create_hook 201: ${reply.body.id}
  made_delivery:
    http ping_hook | redeliver 202: ${reply.body.id}

links:
  create_hook.body.active: {always: false}
  update_hook.body.active: []
  create_hook.body.config.url: &urls ["https://hook.invalid/${tag}", "http://hook.invalid:8080/a%2Fb?c=${tag}"]
  update_hook.body.config.url: *urls
  one_hook.hook: ["${made_hook}", "${made_hook}", {one_of: "${seen.made_hook}"}]
  get_delivery.delivery: ${made_delivery}
  redeliver.delivery: ${made_delivery}

routines:
  idle_hook:
    - {call: create_hook_repo, with: {body: *idle}, assuming: 201}

  five_hooks:
    - &accepted {call: create_hook_repo, with: {body: *idle}, gets: 201}
    - *accepted
    - *accepted
    - *accepted
    - *accepted

  hook_pinged:
    - do: fresh_repository
    - receiver: inbox
    - call: create_hook_repo
      with:
        owner: ${org}
        repo: ${repo}
        body: {config: {url: "${inbox.url}", secret: "hush-${tag}", content_type: "${content_type}"}, active: true}
      gets: 201
      as: made
    - {next: inbox, as: pinged}
    - assert: pinged.headers['x-gild-event'] == 'ping'

rules:
  platform.hooks.secret_hidden:
    text: A hook's secret is never given back.
    on: http create_hook | get_hook | update_hook | list_hooks 2xx
    assert: "(type(reply.body) == list ? reply.body : [reply.body]).all(hook, !('secret' in hook.config))"

  platform.hooks.written:
    text: A hook takes the fields that are given. The others have their defaults at first, and then stay as they are.
    per: "${[has(request.org) ? request.org : request.owner + '/' + request.repo, has(request.hook) ? request.hook : reply.body.id]}"
    remember:
      before:
        http create_hook | get_hook | update_hook 2xx: ${reply.body}
        http update_hook 5xx: null
    on: http create_hook | update_hook 2xx where !has(request.hook) || before != null
    assert: >-
      reply.body.type == (has(request.org) ? 'Organization' : 'Repository')
      && [has(request.hook) ? before : {'events': ['push'], 'active': true, 'config': {'content_type': 'json'}}].all(old,
      reply.body.events.distinct().sort() == (has(request.body.events) ? request.body : old).events.distinct().sort()
      && (reply.body.active == (has(request.body.active) ? request.body : old).active || reply.body.disabled_reason != null)
      && ['url', 'content_type'].all(name, reply.body.config[name]
      == (has(request.body.config) && name in request.body.config ? request.body : old).config[name]))

  platform.hooks.listed_repo:
    text: >-
      A repository's hook that is off is not pinged at first. A ping is listed, after its redelivery, which is a
      new delivery of the same body. Both go with the hook.
    scenario:
      - do: fresh_repository
      - {call: create_hook_repo, with: {body: *idle}, gets: 201}
      - {call: update_hook_repo, with: {body: {config: {content_type: form}}}, gets: 200}
      - {call: update_hook_repo, with: {body: {events: [issues], config: {url: "https://hook.invalid/y"}}}, gets: 200}
      - {call: get_hook_repo, gets: 200}
      - {call: list_hooks_repo, gets: 200}
      - {call: ping_hook_repo, gets: 202, as: ping}
      - {call: get_delivery_repo, gets: 200, as: first}
      - &pinged
        assert: >-
          first.body.guid == ping.body.guid && first.body.event == 'ping' && !first.body.redelivery
          && first.body.request.payload == {'hook_id': made_hook} && first.body.status in ['pending', 'sending', 'disabled']
      - {call: redeliver_repo, gets: 202, as: again}
      - {call: list_deliveries_repo, gets: 200}
      - &redelivered
        assert: >-
          again.body.id != ping.body.id && again.body.guid != ping.body.guid
          && reply.body.map(d, [d.id, d.redelivery]) == [[again.body.id, true], [ping.body.id, false]]
          && reply.body[0].request.wire == first.body.request.wire
      - {call: delete_hook_repo, gets: 200}
      - {call: get_hook_repo, gets: 404}
      - {call: get_delivery_repo, gets: 404}
      - {call: list_hooks_repo, gets: 200}

  platform.hooks.listed_org:
    text: >-
      An organisation's hook that is off is not pinged at first. A ping is listed, after its redelivery, which is a
      new delivery of the same body. Both go with the hook.
    scenario:
      - do: fresh_repository
      - {call: create_hook_org, with: {body: *idle}, gets: 201}
      - {call: update_hook_org, with: {body: {config: {content_type: form}}}, gets: 200}
      - {call: update_hook_org, with: {body: {events: [issues], config: {url: "https://hook.invalid/y"}}}, gets: 200}
      - {call: get_hook_org, gets: 200}
      - {call: list_hooks_org, gets: 200}
      - {call: ping_hook_org, gets: 202, as: ping}
      - {call: get_delivery_org, gets: 200, as: first}
      - *pinged
      - {call: redeliver_org, gets: 202, as: again}
      - {call: list_deliveries_org, gets: 200}
      - *redelivered
      - {call: delete_hook_org, gets: 200}
      - {call: get_hook_org, gets: 404}
      - {call: get_delivery_org, gets: 404}
      - {call: list_hooks_org, gets: 200}

  platform.hooks.own_place:
    text: A hook cannot be reached through another repository, or by a member who is no admin.
    scenario:
      - do: fresh_repository
      - do: idle_hook
      - do: fresh_member
      - {call: list_hooks_repo, token: "${token}", gets: 403}
      - {call: delete_hook_repo, token: "${token}", gets: [403, 404]}
      - {call: create_hook_org, with: {body: *idle}, token: "${token}", gets: 403}
      - {do: another_repository, with: {name: elsewhere}}
      - {call: get_hook_repo, with: {repo: elsewhere}, gets: 404}
      - {call: delete_hook_repo, with: {repo: elsewhere}, gets: 404}
      - {call: get_hook_repo, with: {repo: "${repo}"}, gets: 200}

  platform.hooks.limit:
    text: A repository takes 20 hooks, and lists them oldest first. The 21st gets 422.
    scenario:
      - do: fresh_repository
      - {do: five_hooks}
      - {do: five_hooks}
      - {do: five_hooks}
      - {do: five_hooks}
      - {call: create_hook_repo, with: {body: *idle}, gets: 422}
      - {call: list_hooks_repo, gets: 200}
      - assert: reply.body.map(hook, hook.id) == seen.made_hook

  platform.hooks.http_only:
    text: A hook whose URL is not http or https, or holds a password, is refused, and is not made.
    scenario:
      - do: fresh_repository
      - call: create_hook_repo
        with: {owner: "${org}", repo: "${repo}", body: {<<: *idle, config: {url: "ftp://hook.invalid/x", secret: unused}}}
        gets: 422
      - call: create_hook_repo
        with: {body: {<<: *idle, config: {url: "https://name:word@hook.invalid/x", secret: unused}}}
        gets: 422
      - {call: list_hooks_repo, with: {owner: "${org}", repo: "${repo}"}, gets: 200}
      - assert: reply.body == []

  platform.hooks.signed:
    text: A new hook is pinged, and both signatures are of the timestamp, a dot and the body, under its latest secret.
    scenario:
      - {do: hook_pinged, with: {content_type: form}}
      - assert: pinged.text.startsWith('payload=')
      - let: {signed: "${pinged.headers['x-gild-timestamp'] + '.' + pinged.text}"}
      - assert: pinged.headers['x-gild-signature-256'] == 'sha256=' + hmac_sha256('hush-' + tag, signed)
      - assert: pinged.headers['x-hub-signature-256'] == pinged.headers['x-gild-signature-256']
      - assert: int(pinged.headers['x-gild-timestamp']) < 100000000000
      - {call: update_hook_repo, with: {body: {config: {secret: "new-${tag}"}}}, gets: 200}
      - {call: ping_hook_repo, gets: 202, as: ping}
      - {next: inbox, where: "reply.headers['x-gild-delivery'] == ping.body.guid"}
      - let: {signed: "${reply.headers['x-gild-timestamp'] + '.' + reply.text}"}
      - assert: reply.headers['x-gild-signature-256'] == 'sha256=' + hmac_sha256('new-' + tag, signed)

  platform.hooks.chosen_events:
    text: A hook is sent the payload of each event of the kinds that it chose, and no other.
    scenario:
      - {do: hook_pinged, with: {content_type: json}}
      - call: publish_event
        with: {owner: "${org}", repo: "${repo}", body: {event: issues, payload: {n: 0}}}
        assuming: 201
      - {do: feed_push, with: {n: 1}}
      - {next: inbox, where: "reply.headers['x-gild-event'] != 'ping'"}
      - assert: reply.headers['x-gild-event'] == 'push' && reply.body.n == 1
      - {none: inbox, where: "reply.headers['x-gild-event'] == 'issues'", for: 200ms}

  platform.hooks.whole_organisation:
    text: An organisation's hook is sent the events of its repositories.
    scenario:
      - do: fresh_repository
      - receiver: inbox
      - call: create_hook_org
        with: {org: "${org}", body: {config: {url: "${inbox.url}", secret: "hush-${tag}"}, active: true}}
        gets: 201
      - {do: feed_push, with: {n: 1}}
      - {next: inbox, where: "reply.headers['x-gild-event'] == 'push' && reply.body.n == 1"}

  platform.hooks.retried:
    text: A delivery that is not answered with 2xx is sent again, with the same guid and body.
    scenario:
      - {do: hook_pinged, with: {content_type: json}}
      - {receiver: inbox, answers: [500, 200]}
      - {do: feed_push, with: {n: 1}}
      - {next: inbox, where: reply.status == 500, as: refused}
      - next: inbox
        where: reply.headers['x-gild-delivery'] == refused.headers['x-gild-delivery']
        within: 2m
      - assert: reply.text == refused.text
