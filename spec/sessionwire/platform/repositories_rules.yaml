capability: platform

rules:
  platform.repository.private:
    text: A private repository is 404 to whoever is no longer a member of its owner, and to their agents.
    scenario:
      - do: fresh_repository
      - {do: fresh_agent, with: {label: bot, grants: []}}
      - let: {bot: "${token}"}
      - do: fresh_person
      - &read {call: get_repository, with: {owner: "${org}", repo: "${repo}"}, token: "${token}", gets: 200}
      - {<<: *read, token: "${bot}"}
      - {call: remove_member, with: {org: "${org}", member: "${person}"}, gets: 204}
      - {<<: *read, gets: 404}
      - {<<: *read, token: "${bot}", gets: 404}
      - {call: list_members, gets: 200}

  platform.repository.public:
    text: Any token may read a public repository, and only its owner's members may write to it.
    scenario:
      - {do: fresh_token, with: {input: {holder: "${tag}-q", expires_in: 3600}}}
      - {call: create_repository_user, with: {body: {name: open, private: false}}, token: "${token}", gets: 201}
      - {call: list_repositories_user, token: "${token}", gets: 200}
      - assert: reply.body.map(r, r.full_name) == [holder + '/open']
      - do: fresh_person
      - {call: get_repository, with: {owner: "${tag}-q", repo: open}, token: "${token}", gets: 200}
      - {call: create_pull, with: {owner: "${tag}-q", repo: open, body: {}}, token: "${token}", gets: 403}

  platform.organization.admins:
    text: An organisation's maker is its first admin. Only an admin manages its members, and an admin's agent is none.
    scenario:
      - do: fresh_person
      - {call: create_organization, with: {body: {name: "${tag}"}}, token: "${token}", gets: 201}
      - let: {maker: "${token}"}
      - {do: fresh_token, with: {input: {holder: "${person}/bot", scopes: [admin], expires_in: 3600}}}
      - let: {bot: "${token}"}
      - {do: fresh_token, with: {input: {holder: "${tag}-a", expires_in: 3600}}}
      - {call: set_member, with: {member: "${holder}", body: {role: member}}, token: "${maker}", gets: 200}
      - {call: list_members, token: "${maker}", gets: 200}
      - assert: reply.body.map(m, [m.name, m.role]) == [[holder, 'member'], [person, 'admin']]
      - &promote {call: set_member, with: {member: "${holder}", body: {role: admin}}, token: "${token}", gets: 403}
      - {<<: *promote, token: "${bot}"}
      - {call: remove_member, with: {member: "${person}"}, token: "${token}", gets: 403}
      - {<<: *promote, token: "${maker}", gets: 200}
      - {call: set_member, with: {member: "${person}", body: {role: member}}, token: "${token}", gets: 200}
      - {call: list_members, token: "${token}", gets: 200}

  platform.names.taken:
    text: The name of an organisation or a repository, and the number of a pull request, are refused once taken, in any case.
    scenario:
      - do: fresh_repository
      - {call: create_organization, with: {body: {name: "${org.upperAscii()}"}}, gets: 409}
      - {call: create_repository_org, with: {body: {name: MAIN, private: false}}, gets: 409}
      - {call: create_import_org, with: {body: {url: "https://source.invalid/Main.git"}}, gets: 409}
      - {call: list_repositories_org, gets: 200}
      - {call: create_pull, with: {body: {number: 9}}, gets: 201}
      - {call: create_pull, with: {body: {number: 9}}, gets: 409}
      - do: fresh_pull

  platform.pull.numbered:
    text: A pull request has the number that was given, and never one that the repository has had.
    per: ${[request.owner, request.repo]}
    remember:
      numbers: {initially: [], http create_pull 201: "${numbers + [reply.body.number]}"}
    on: http create_pull 201 where !('idempotency-replayed' in reply.headers)
    assert: >-
      !(reply.body.number in numbers) && (!has(request.body.number) || reply.body.number == request.body.number)
