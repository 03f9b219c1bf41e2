capability: platform

rules:
  platform.repository.private:
    text: A private repository is 404 to anyone who is not a member of its owner, or is one no longer.
    scenario:
      - do: fresh_repository
      - do: fresh_member
      - &read {call: get_repository, with: {owner: "${org}", repo: "${repo}"}, token: "${token}", gets: 200}
      - {call: list_members, with: {org: "${org}"}, gets: 200}
      - assert: reply.body.exists(m, m.name == person && m.role == 'member')
      - {call: remove_member, with: {org: "${org}", member: "${person}"}, gets: 204}
      - {<<: *read, gets: 404}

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
    text: A plain member cannot make themselves an admin.
    scenario:
      - do: fresh_repository
      - do: fresh_member
      - {call: set_member, with: {org: "${org}", member: "${person}", body: {role: admin}}, token: "${token}", gets: 403}
