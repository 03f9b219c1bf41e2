capability: platform

credentials:
  token:
    secrets: [token, secret, source_token]
    mint:
      call: create_token
      with: {body: {scopes: "${scopes}", expires_in: 3600}}
      token: ${reply.body.token}

remember:
  platform_org:
    http create_organization 201: ${reply.body.name}
    http rename_org 200: ${request.body.name}
  platform_repo:
    http create_repository_org 201: ${reply.body.name}
    http create_import_org 202: ${reply.body.repository.split('/')[1]}
    http rename_repo 200: ${request.body.name}
    http create_organization 201: null
  platform_renamed:
    initially: false
    http rename_repo | rename_org 200: true
  platform_member:
    http set_member 200: ${request.member}

links:
  org.org: ${platform_org}
  repo.owner: ${platform_org}
  repo.repo: ${platform_repo}
  get_repository.repo: ["${platform_repo}", "${platform_repo.upperAscii()}"]
  set_member.member: ${platform_member}
  remove_member.member: ${platform_member}
  # A name is new or taken. One that a rename has freed is never offered, so the models may be keyed by names.
  create_organization.body.name: ["${tag}", "${tag}", "${platform_org.upperAscii()}"]
  create_repository_org.body.name: ["${tag}", "${tag}.Git_", "${platform_repo.upperAscii()}"]
  rename_org.body.name: ${tag}
  rename_repo.body.name: ${tag}
  paged.per_page: [100, 100, 1, 2]
  paged.page: [1, 1, 1, 2]
  paged.cursor: []

rules:
  platform.setup.accepted:
    text: The server's owner can make an organisation, repositories, a pull request, an event, a member and an orchestrator.
    scenario:
      - {call: create_organization, with: {body: {name: "${tag}"}}, gets: 201}
      - {call: create_repository_org, with: {org: "${tag}", body: {name: main}}, gets: 201}
      - {call: create_repository_org, with: {org: "${tag}", body: {name: second}}, gets: 201}
      - {call: create_pull, with: {body: {}}, gets: 201}
      - {call: publish_event, with: {body: {event: push, payload: {}}}, gets: 201}
      - {call: create_token, with: {body: {holder: "${tag}-p", expires_in: 3600}}, gets: 201}
      - {call: set_member, with: {member: "${tag}-p", body: {role: member}}, gets: 200}
      - {call: create_token, with: {body: {holder: "${tag}-p/bot", grants: [pr, queue], expires_in: 3600}}, gets: 201, as: bot}
      - {call: set_orchestrator_repo, with: {body: {agent: "${tag}-p/bot"}}, gets: 200}
      - {call: spawn_child, token: "${bot.body.token}", gets: 201}

  platform.errors.say_which:
    text: A 422 says in `errors` what is not valid.
    on: http api 422
    assert: has(reply.body.errors) && size(reply.body.errors) > 0

  platform.checks.order:
    text: >-
      A request with several faults is refused for the first of: its token, a repository that it cannot see, its
      scope, its headers, its body's syntax, and its body's shape.
    scenario:
      - do: fresh_repository
      - let: {long_key: "${'xxxxxxxxxxxxxxx'.split('x').join('xxxxxxxxxxxxxxx')}"}  # 225 characters
      - &wrong
        call: create_pull
        with: {owner: "${org}", repo: "${repo}"}
        headers: {Idempotency-Key: "${long_key}"}
        raw: '{"number": '
        token: ${tag}
        gets: 401
      - {do: fresh_token, with: {input: {holder: "${tag}-p", scopes: [], expires_in: 3600}}}
      - {<<: *wrong, token: "${token}", gets: 404}
      - {call: set_member, with: {org: "${org}", member: "${holder}", body: {role: member}}, assuming: 200}
      - {<<: *wrong, token: "${token}", gets: 403}
      - do: fresh_person
      - {<<: *wrong, token: "${token}", gets: 422}
      - {<<: *wrong, token: "${token}", headers: {}, gets: 400}
      - {<<: *wrong, token: "${token}", headers: {}, raw: '{"number": 0}', gets: 422}
      - {<<: *wrong, token: "${token}", headers: {}, raw: '{"number": 1}', gets: 201}

  platform.body.limit:
    text: A body of more than 256 KiB is refused with 413, before it is read as JSON.
    scenario:
      - do: fresh_repository
      - let: {pad: "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"}
      - let: {pad: "${pad.split('x').join(pad)}"}
      - let: {pad: "${pad.split('x').join('xxxxxxxxxxxxxxxx')}"}
      - let: {pad: "${pad.split('x').join('xxxxxxxxxxxxxxxx')}"}  # 32 × 32 × 16 × 16 bytes
      - {call: create_pull, with: {owner: "${org}", repo: "${repo}"}, raw: "${pad}", gets: 400}
      - {call: create_pull, with: {owner: "${org}", repo: "${repo}"}, raw: "${pad + 'x'}", gets: 413}

  platform.idempotency.replays:
    text: A write that is repeated under its `Idempotency-Key` gets the first reply again, marked, and is done once.
    scenario:
      - do: fresh_repository
      - &keyed
        call: create_pull
        with: {owner: "${org}", repo: "${repo}", body: {}}
        headers: {Idempotency-Key: "${tag}"}
        gets: 201
        as: first
      - assert: "!('idempotency-replayed' in first.headers)"
      - {<<: *keyed, as: again}
      - assert: again.body == first.body && 'idempotency-replayed' in again.headers
      - do: fresh_pull
      - assert: number == first.body.number + 1

  platform.idempotency.conflicts:
    text: Other input under a used `Idempotency-Key` is refused with 409, and is not done.
    scenario:
      - do: fresh_repository
      - *keyed
      - call: create_pull
        with: {owner: "${org}", repo: "${repo}", body: {number: 9}}
        headers: {Idempotency-Key: "${tag}"}
        gets: 409
      - {call: create_pull, with: {owner: "${org}", repo: "${repo}", body: {number: 9}}, gets: 201}

  platform.idempotency.key_unused:
    text: An `Idempotency-Key` is not used up by a refusal, or by another token.
    scenario:
      - do: fresh_repository
      - do: fresh_pull
      - {<<: *keyed, with: {body: {number: "${number}"}}, gets: 409}
      - *keyed
      - do: fresh_member
      - {<<: *keyed, token: "${token}", as: other}
      - assert: other.body.number != first.body.number && !('idempotency-replayed' in other.headers)

  platform.idempotency.secret:
    text: A repeat of a call that gave out a secret is refused with 409.
    scenario:
      - call: create_token
        with: {body: {scopes: [], expires_in: 60}}
        headers: {Idempotency-Key: "${tag}"}
        gets: 201
      - call: create_token
        with: {body: {scopes: [], expires_in: 60}}
        headers: {Idempotency-Key: "${tag}"}
        gets: 409

  platform.paging.complete:
    text: The pages of a list hold each item once, in order, and every page but the last links to the next.
    scenario:
      - do: fresh_repository
      - {do: another_repository, with: {name: second}}
      - {do: another_repository, with: {name: third}}
      - {call: list_repositories_org, with: {org: "${org}", per_page: 2}, gets: 200}
      - assert: reply.body.map(r, r.name) == ['main', 'second']
      - assert: "'link' in reply.headers && reply.headers.link.contains('rel=\"next\"')"
      - {call: list_repositories_org, with: {org: "${org}", per_page: 2, page: 2}, gets: 200}
      - assert: reply.body.map(r, r.name) == ['third']
      - assert: "!('link' in reply.headers && reply.headers.link.contains('rel=\"next\"'))"
      - {call: list_repositories_org, with: {org: "${org}", per_page: 1, cursor: "1"}, gets: 200}
      - assert: reply.body.map(r, r.name) == ['second']
      - {call: list_repositories_org, with: {org: "${org}", per_page: 1, page: 2}, gets: 200}
      - assert: "['next', 'prev', 'first'].all(rel, reply.headers.link.contains('rel=\"' + rel + '\"'))"
      - {call: list_repositories_org, with: {org: "${org}", per_page: 3}, gets: 200}
      - assert: "!('link' in reply.headers && reply.headers.link.contains('rel=\"next\"'))"

  platform.paging.size:
    text: A page holds no more than `per_page` items, or 30 if that is not given.
    on: http paged 200
    assert: >-
      (type(reply.body) == list ? [reply.body]
      : ['runners', 'runner_groups', 'orchestrators'].filter(name, name in reply.body).map(name, reply.body[name]))
      .all(items, size(items) <= (has(request.per_page) ? request.per_page : 30))
