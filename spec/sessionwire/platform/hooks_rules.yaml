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
  one_hook.hook: ${made_hook}
  get_delivery.delivery: ${made_delivery}
  redeliver.delivery: ${made_delivery}

routines:
  hook_pinged:
    - do: fresh_repository
    - receiver: inbox
    - call: create_hook_repo
      with:
        owner: ${org}
        repo: ${repo}
        body: {config: {url: "${inbox.url}", secret: "hush-${tag}", content_type: "${content_type}"}, active: true}
      assuming: 201
      as: made
    - {next: inbox, as: pinged}
    - assert: pinged.headers['x-gild-event'] == 'ping'

rules:
  platform.hooks.secret_hidden:
    text: A hook's secret is never given back.
    on: http create_hook | get_hook | update_hook 2xx
    assert: "!('secret' in reply.body.config)"

  platform.hooks.kept_repo:
    text: A repository's hook has its defaults, changes only where it is patched, and is gone once deleted.
    scenario:
      - do: fresh_repository
      - {call: create_hook_repo, with: {owner: "${org}", repo: "${repo}", body: *idle}, gets: 201, as: made}
      - assert: made.body.type == 'Repository' && made.body.events == ['push'] && made.body.config.content_type == 'json'
      - {call: list_hooks_repo, with: {owner: "${org}", repo: "${repo}"}, gets: 200}
      # A hook's links may name the host that was asked, and a deployment may have several.
      - assert: &listed >-
          size(reply.body) == 1 && size(reply.body[0]) == size(made.body) && made.body.all(key, key.endsWith('url')
          ? reply.body[0][key].split('/hooks/').reverse()[0] == made.body[key].split('/hooks/').reverse()[0]
          : reply.body[0][key] == made.body[key])
      - call: update_hook_repo
        with: {owner: "${org}", repo: "${repo}", hook: "${made.body.id}", body: {config: {content_type: form}}}
        gets: 200
      - call: update_hook_repo
        with: {owner: "${org}", repo: "${repo}", hook: "${made.body.id}", body: {events: [issues]}}
        gets: 200
      - {call: get_hook_repo, with: &repo_hook {owner: "${org}", repo: "${repo}", hook: "${made.body.id}"}, gets: 200}
      - assert: reply.body.events == ['issues'] && !reply.body.active
      - assert: reply.body.config.content_type == 'form' && reply.body.config.url == made.body.config.url
      - {call: delete_hook_repo, with: *repo_hook, gets: 200}
      - {call: get_hook_repo, with: *repo_hook, gets: 404}

  platform.hooks.listed_repo:
    text: A ping of a repository's hook is listed, and its redelivery is a new delivery of the same body.
    scenario:
      - do: fresh_repository
      - {call: create_hook_repo, with: {owner: "${org}", repo: "${repo}", body: *idle}, assuming: 201, as: made}
      - {call: ping_hook_repo, with: *repo_hook, gets: 202, as: ping}
      - {call: get_delivery_repo, with: {<<: *repo_hook, delivery: "${ping.body.id}"}, gets: 200, as: first}
      - assert: first.body.guid == ping.body.guid && first.body.event == 'ping' && !first.body.redelivery
      - {call: redeliver_repo, with: {<<: *repo_hook, delivery: "${ping.body.id}"}, gets: 202, as: again}
      - assert: again.body.id != ping.body.id && again.body.guid != ping.body.guid
      - {call: list_deliveries_repo, with: *repo_hook, gets: 200}
      - assert: reply.body.exists(d, d.id == again.body.id && d.redelivery && d.request.wire == first.body.request.wire)

  platform.hooks.kept_org:
    text: An organisation's hook has its defaults, changes only where it is patched, and is gone once deleted.
    scenario:
      - do: fresh_repository
      - {call: create_hook_org, with: {org: "${org}", body: *idle}, gets: 201, as: made}
      - assert: made.body.type == 'Organization' && made.body.events == ['push'] && made.body.config.content_type == 'json'
      - {call: list_hooks_org, with: {org: "${org}"}, gets: 200}
      - assert: *listed
      - call: update_hook_org
        with: {org: "${org}", hook: "${made.body.id}", body: {config: {content_type: form}}}
        gets: 200
      - call: update_hook_org
        with: {org: "${org}", hook: "${made.body.id}", body: {events: [issues]}}
        gets: 200
      - {call: get_hook_org, with: &org_hook {org: "${org}", hook: "${made.body.id}"}, gets: 200}
      - assert: reply.body.events == ['issues'] && !reply.body.active
      - assert: reply.body.config.content_type == 'form' && reply.body.config.url == made.body.config.url
      - {call: delete_hook_org, with: *org_hook, gets: 200}
      - {call: get_hook_org, with: *org_hook, gets: 404}

  platform.hooks.listed_org:
    text: A ping of an organisation's hook is listed, and its redelivery is a new delivery of the same body.
    scenario:
      - do: fresh_repository
      - {call: create_hook_org, with: {org: "${org}", body: *idle}, assuming: 201, as: made}
      - {call: ping_hook_org, with: *org_hook, gets: 202, as: ping}
      - {call: get_delivery_org, with: {<<: *org_hook, delivery: "${ping.body.id}"}, gets: 200, as: first}
      - assert: first.body.guid == ping.body.guid && first.body.event == 'ping' && !first.body.redelivery
      - {call: redeliver_org, with: {<<: *org_hook, delivery: "${ping.body.id}"}, gets: 202, as: again}
      - assert: again.body.id != ping.body.id && again.body.guid != ping.body.guid
      - {call: list_deliveries_org, with: *org_hook, gets: 200}
      - assert: reply.body.exists(d, d.id == again.body.id && d.redelivery && d.request.wire == first.body.request.wire)

  platform.hooks.own_place:
    text: A hook cannot be reached through another repository.
    scenario:
      - do: fresh_repository
      - {call: create_hook_repo, with: {owner: "${org}", repo: "${repo}", body: *idle}, assuming: 201, as: made}
      - {do: another_repository, with: {name: elsewhere}}
      - {call: get_hook_repo, with: {<<: *repo_hook, repo: elsewhere}, gets: 404}
      - {call: delete_hook_repo, with: {<<: *repo_hook, repo: elsewhere}, gets: 404}
      - {call: get_hook_repo, with: *repo_hook, gets: 200}

  platform.hooks.http_only:
    text: A hook whose URL is not http or https is refused, and is not made.
    scenario:
      - do: fresh_repository
      - call: create_hook_repo
        with: {owner: "${org}", repo: "${repo}", body: {<<: *idle, config: {url: "ftp://hook.invalid/x", secret: unused}}}
        gets: 422
      - {call: list_hooks_repo, with: {owner: "${org}", repo: "${repo}"}, gets: 200}
      - assert: reply.body == []

  platform.hooks.signed:
    text: A new hook is pinged, and both signatures are of the timestamp, a dot and the body as it was sent.
    scenario:
      - {do: hook_pinged, with: {content_type: form}}
      - assert: pinged.text.startsWith('payload=')
      - let: {signed: "${pinged.headers['x-gild-timestamp'] + '.' + pinged.text}"}
      - assert: pinged.headers['x-gild-signature-256'] == 'sha256=' + hmac_sha256('hush-' + tag, signed)
      - assert: pinged.headers['x-hub-signature-256'] == pinged.headers['x-gild-signature-256']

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
        assuming: 201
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
