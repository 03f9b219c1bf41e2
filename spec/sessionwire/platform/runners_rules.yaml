capability: platform

x-runner: &runner {name: builder, os: linux, arch: x64}

rules:
  platform.runner.lifecycle:
    text: A runner is listed from when it is registered until it is removed, and its token lasts as long.
    scenario:
      - do: fresh_person
      - {call: register_runner_user, with: {name: "${person}", body: *runner}, token: "${token}", gets: 201, as: made}
      - {call: runner_heartbeat, with: {body: {busy: true}}, token: "${made.body.token}", gets: 200}
      - {call: list_runners_user, with: {name: "${person}"}, token: "${token}", gets: 200}
      - assert: reply.body.runners.map(r, r.gild_id) == [made.body.id] && !reply.text.contains(made.body.token)
      - assert: reply.body.runners[0].status == 'online' && reply.body.runners[0].busy
      - {call: remove_runner_user, with: {name: "${person}", runner: "${made.body.id}"}, token: "${token}", gets: 200}
      - {call: list_runners_user, with: {name: "${person}"}, token: "${token}", gets: 200}
      - assert: reply.body.total_count == 0
      - {call: runner_heartbeat, with: {body: {}}, token: "${made.body.token}", gets: 401}

  platform.runner.group_selects:
    text: A runner serves only the repositories that its group selects, and its group cannot go before it does.
    scenario:
      - do: fresh_repository
      - {do: another_repository, with: {name: unselected}}
      - call: create_runner_group_org
        with: {org: "${org}", body: {name: Chosen, visibility: selected, repositories: ["${full_name}"]}}
        gets: 201
        as: chosen
      - call: register_runner_org
        with: {org: "${org}", body: {<<: *runner, group: "${chosen.body.id}"}}
        gets: 201
        as: made
      - {call: list_repository_runners, with: {owner: "${org}", repo: "${repo}"}, gets: 200}
      - assert: reply.body.runners.map(r, r.gild_id) == [made.body.id]
      - {call: list_repository_runners, with: {owner: "${org}", repo: unselected}, gets: 200}
      - assert: size(reply.body.runners) == 0
      - {call: delete_runner_group_org, with: {org: "${org}", group: "${chosen.body.id}"}, gets: 409}
      - {call: list_runners_org, with: {org: "${org}"}, gets: 200}
      - assert: reply.body.runners.map(r, r.gild_id) == [made.body.id]
      - {call: remove_runner_org, with: {org: "${org}", runner: "${made.body.id}"}, gets: 200}
      - {call: delete_runner_group_org, with: {org: "${org}", group: "${chosen.body.id}"}, gets: 200}
      - {call: list_runner_groups_org, with: {org: "${org}"}, gets: 200}
      - assert: reply.body.runner_groups.map(g, g.id) == ['default']

  platform.runner.group_kept:
    text: A group's name is trimmed, and a change to a group leaves the fields that it does not give.
    scenario:
      - do: fresh_person
      - call: create_runner_group_user
        with: {name: "${person}", body: {name: "  Fast  ", allow_public_repositories: true}}
        token: ${token}
        gets: 201
        as: fast
      - assert: fast.body.name == 'Fast'
      - call: update_runner_group_user
        with: {name: "${person}", group: "${fast.body.id}", body: {visibility: selected}}
        token: ${token}
        gets: 200
      - {call: get_runner_group_user, with: {name: "${person}", group: "${fast.body.id}"}, token: "${token}", gets: 200}
      - assert: reply.body.name == 'Fast' && reply.body.allow_public_repositories && reply.body.visibility == 'selected'
      - {call: list_runner_groups_user, with: {name: "${person}"}, token: "${token}", gets: 200}
      - assert: reply.body.runner_groups.exists(g, g.id == fast.body.id)
      - call: delete_runner_group_user
        with: {name: "${person}", group: "${fast.body.id}"}
        token: ${token}
        gets: 200
      - {call: get_runner_group_user, with: {name: "${person}", group: "${fast.body.id}"}, token: "${token}", gets: 404}
