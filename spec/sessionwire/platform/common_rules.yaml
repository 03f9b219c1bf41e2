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
    http rename_repo 200: ${request.body.name}

links:
  org.org: ${platform_org}
  repo.owner: ${platform_org}
  repo.repo: ${platform_repo}

rules:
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
        assuming: 201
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

  platform.idempotency.secret:
    text: A repeat of a call that gave out a secret is refused with 409.
    scenario:
      - call: create_token
        with: {body: {scopes: [], expires_in: 60}}
        headers: {Idempotency-Key: "${tag}"}
        assuming: 201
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
