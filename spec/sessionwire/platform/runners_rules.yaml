capability: platform

x-runner: &runner {name: builder, os: linux, arch: x64, labels: [fast]}

remember:
  platform_runner:
    http register_runner_org 201: ${reply.body.id}
  platform_group:
    http create_runner_group_org 201: ${reply.body.id}

links:
  remove_runner_org.runner: ["${platform_runner}", {one_of: "${seen.platform_runner}"}]
  register_runner_org.body.name: ["${tag}", "${tag}", builder, BUILDER]
  register_runner_org.body.group: &groups ["${platform_group}", default, {one_of: "${seen.platform_group}"}]
  get_runner_group_org.group: *groups
  update_runner_group_org.group: *groups
  delete_runner_group_org.group: *groups
  create_runner_group_org.body.repositories: &selections [[], ["${platform_org + '/' + platform_repo}"]]
  update_runner_group_org.body.repositories: *selections

rules:
  platform.runner.lifecycle:
    text: A runner is online once it says so, with a token that has no scope and lasts until the runner is removed.
    scenario:
      - do: fresh_person
      - {call: register_runner_user, with: {name: "${person}", body: *runner}, token: "${token}", gets: 201, as: made}
      - {call: runner_heartbeat, with: {body: {}}, token: "${token}", gets: [401, 403]}
      - {call: list_runners_user, with: {name: "${person}"}, token: "${made.body.token}", gets: 403}
      - {call: runner_heartbeat, with: {body: {busy: true}}, token: "${made.body.token}", gets: 200}
      - {call: list_runners_user, with: {name: "${person}"}, token: "${token}", gets: 200}
      - assert: reply.body.total_count == 1 && !reply.text.contains(made.body.token)
      - assert: reply.body.runners[0].status == 'online' && reply.body.runners[0].busy
      - assert: reply.body.runners.all(r, 'fast' in r.labels.map(l, l.name) && (!has(r.last_seen) || r.last_seen > 100000000000))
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
      - {call: remove_runner_org, with: {org: "${org}", runner: "${made.body.id}"}, gets: 200}
      - {call: delete_runner_group_org, with: {org: "${org}", group: "${chosen.body.id}"}, gets: 200}
      - {call: list_runner_groups_org, with: {org: "${org}"}, gets: 200}
      - assert: reply.body.runner_groups.map(g, g.id) == ['default']

  platform.runner.refused:
    text: A taken name gets 409, as does deleting the group `default`. An unknown group or a stranger's repository gets 422.
    scenario:
      - do: fresh_repository
      - {call: create_organization, with: {body: {name: "${tag}-other"}}, assuming: 201}
      - {call: create_runner_group_org, with: {body: {name: Far, repositories: ["${full_name}"]}}, gets: 422}
      - {call: create_runner_group_org, with: {body: {name: Fast}}, assuming: 201}
      - {call: create_runner_group_org, with: {body: {name: " FAST "}}, gets: 409}
      - {call: delete_runner_group_org, with: {group: default}, gets: 409}
      - {call: register_runner_org, with: {body: {<<: *runner, group: "${tag}"}}, gets: 422}
      - {call: register_runner_org, with: {body: *runner}, gets: 201}
      - {call: register_runner_org, with: {body: {<<: *runner, name: BUILDER}}, gets: 409}
      - {call: list_runners_org, gets: 200}
      - assert: size(reply.body.runners) == 1
      - {call: list_runner_groups_org, gets: 200}
      - assert: size(reply.body.runner_groups) == 2

  platform.runner.public_repositories:
    text: A new group serves every private repository, and a public one only once it allows that.
    scenario:
      - do: fresh_repository
      - {call: create_repository_org, with: {body: {name: open, private: false}}, assuming: 201}
      - {call: create_runner_group_org, with: {body: {name: Plain}}, gets: 201}
      - {call: register_runner_org, with: {body: {<<: *runner, group: "${platform_group}"}}, assuming: 201}
      - {call: list_repository_runners, with: {repo: "${repo}"}, gets: 200}
      - assert: size(reply.body.runners) == 1
      - {call: list_repository_runners, with: {repo: open}, gets: 200}
      - assert: reply.body.runners == []
      - {call: update_runner_group_org, with: {body: {allow_public_repositories: true}}, gets: 200}
      - {call: list_repository_runners, with: {repo: open}, gets: 200}
      - assert: size(reply.body.runners) == 1

  platform.runner.announced:
    text: Registering and removing a runner each give a `runner` event to the account's members, and to no one else.
    scenario:
      - do: fresh_repository
      - do: feed_end
      - {do: fresh_token, with: {input: {holder: "${tag}-q", expires_in: 3600}}}
      - let: {stranger: "${token}"}
      - do: fresh_member
      - {call: register_runner_org, with: {body: {<<: *runner, name: "${tag}"}}, assuming: 201}
      - {call: remove_runner_org, assuming: 200}
      - {do: feed_push, with: {n: 1}}
      - let: {last: "${reply.body.cursor}"}
      - {call: list_events, with: {since: "${since}"}, token: "${stranger}", gets: 200}
      - assert: reply.body.events.all(e, e.event != 'runner' || e.repository != null)
      - {call: list_events, with: {since: "${since}"}, token: "${token}", gets: 200}
      - assume: int(reply.body.cursor) >= int(last)  # Other clients' public events may fill the page.
      - assert: size(reply.body.events.filter(e, e.event == 'runner' && e.repository == null)) == 2

  platform.runner.group_written:
    text: A group takes the fields that are given, with its name trimmed, and keeps the others.
    per: "${[has(request.org) ? request.org : request.name, has(request.group) ? request.group : reply.body.id]}"
    remember:
      before:
        http create_runner_group | get_runner_group | update_runner_group 2xx: ${reply.body}
        http update_runner_group 5xx: null
    on: http create_runner_group | update_runner_group 2xx
    assert: >-
      ['visibility', 'allow_public_repositories'].all(name, name in request.body ? reply.body[name] == request.body[name]
      : before == null || !has(request.group) || reply.body[name] == before[name])
      && (has(request.body.name) ? !reply.body.name.matches('^ | $')
      && reply.body.name.split('\ufffd').all(part, request.body.name.contains(part))
      : before == null || reply.body.name == before.name)
      && (has(request.body.repositories) ? size(reply.body.repositories) == size(request.body.repositories)
      : before == null || !has(request.group) || size(reply.body.repositories) == size(before.repositories))

  platform.runner.personal_groups:
    text: A person makes, changes and deletes runner groups of their own.
    scenario:
      - do: fresh_person
      - call: create_runner_group_user
        with: {name: "${person}", body: {name: "  Fast  ", allow_public_repositories: true}}
        token: ${token}
        gets: 201
      - let: {fast: "${reply.body.id}"}
      - assert: reply.body.name == 'Fast'
      - call: update_runner_group_user
        with: {name: "${person}", group: "${fast}", body: {visibility: selected}}
        token: ${token}
        gets: 200
      - {call: get_runner_group_user, with: &fast {name: "${person}", group: "${fast}"}, token: "${token}", gets: 200}
      - {call: list_runner_groups_user, with: {name: "${person}"}, token: "${token}", gets: 200}
      - {call: delete_runner_group_user, with: *fast, token: "${token}", gets: 200}
      - {call: get_runner_group_user, with: *fast, token: "${token}", gets: 404}
