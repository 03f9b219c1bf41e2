capability: platform

types:
  Acknowledgement:
    description: It was done.
    fields:
      ok: boolean

  RunnerName: {type: string, pattern: "^[a-zA-Z0-9][A-Za-z0-9_.-]{0,63}$"}
  RunnerOs: {enum: [darwin, macos, linux, windows, win32]}
  RunnerArch: {enum: [x64, arm64, aarch64, amd64]}
  RunnerGroupName: {type: string, trimmed: true, minLength: 1, maxLength: 64}

  RunnerRegistration:
    fields:
      name: RunnerName
      os: RunnerOs
      arch: RunnerArch
      labels?:
        type: array
        items: {type: string, pattern: "^[A-Za-z0-9_.-]{1,64}$"}
        maxItems: 32
        default: []
      group?: {type: string, minLength: 1, default: default, description: A group's `id`.}

  RunnerCredentials:
    fields:
      id: {type: string, description: The runner's `gild_id`.}
      token: {type: string, description: The runner's bearer token. It has no scope and is given once.}

  Runner:
    fields:
      id: integer
      gild_id: {type: string, description: What names the runner in a path.}
      name: string
      os: string
      arch?: string
      status: {enum: [online, offline]}
      busy: boolean
      last_seen?: {type: integer, description: "The last heartbeat, in Unix milliseconds."}
      group?: string
      group_name?: string
      labels:
        type: array
        items:
          fields:
            id: integer
            name: string
            type: {const: custom}

  RunnerHeartbeat:
    fields:
      busy?: {type: boolean, default: false}

  RunnerList:
    fields:
      total_count: integer
      runners: Runner[]

  RunnerGroup:
    description: >-
      Says which repositories its runners serve. Ours: every account has one with the id `default`, and a
      new one serves all of the account's private repositories unless it says otherwise.
    fields:
      id: {type: string, minLength: 1}
      name: RunnerGroupName
      visibility: {enum: [all, selected]}
      allow_public_repositories: boolean
      repositories:
        description: "Those that `selected` means. Ours: each is one of the account's own, or 422."
        type: array
        items: {type: string, pattern: "^[a-zA-Z0-9][A-Za-z0-9_.-]*/[a-zA-Z0-9][A-Za-z0-9_.-]*$"}
        maxItems: 1000

  RunnerGroupList:
    fields:
      total_count: integer
      runner_groups: RunnerGroup[]

  RunnerGroupPatch: {extends: RunnerGroup, omit: [id], partial: true}

  RunnerGroupInput:
    extends: RunnerGroupPatch
    fields:
      name: RunnerGroupName

traits:
  org_actions: {uses: org, prefix: /actions, scope: actions}
  user_actions: {uses: named_user, prefix: /actions, scope: actions}

x-pools: &pools {org: org_actions, user: user_actions}
x-key: &key {type: string, minLength: 1, maxLength: 4096}

contracts:
  list_runners:
    uses: paged
    under: *pools
    http: GET /runners
    responses: {200: RunnerList}

  register_runner:
    description: "Emits `runner`. Ours: 409 if the name is taken, in any case; 422 if the group is unknown."
    uses: write
    under: *pools
    http: POST /runners
    body: RunnerRegistration
    responses: {201: RunnerCredentials}

  remove_runner:
    description: Revokes the runner's token, and emits `runner`.
    uses: write
    under: *pools
    http: DELETE /runners/{runner}
    params: {runner: *key}
    responses: {200: Acknowledgement}

  runner_heartbeat:
    description: Ours. A runner says, with its own token and no other, that it is `online`.
    uses: [api, write]
    http: POST /runner/heartbeat
    body: RunnerHeartbeat
    responses: {200: Runner}

  list_repository_runners:
    description: Ours. The runners of the repository's owner whose group serves it.
    uses: [repo, paged]
    http: GET /actions/runners
    scope: actions
    responses: {200: RunnerList}

  list_runner_groups:
    uses: paged
    under: *pools
    http: GET /runner-groups
    responses: {200: RunnerGroupList}

  create_runner_group:
    description: "Ours: 409 if the name is taken, in any case."
    uses: write
    under: *pools
    http: POST /runner-groups
    body: RunnerGroupInput
    responses: {201: RunnerGroup}

  get_runner_group:
    under: *pools
    http: GET /runner-groups/{group}
    params: {group: *key}
    responses: {200: RunnerGroup}

  update_runner_group:
    description: Changes the fields that are given, and no other.
    uses: write
    under: *pools
    http: PATCH /runner-groups/{group}
    params: {group: *key}
    body: RunnerGroupPatch
    responses: {200: RunnerGroup}

  delete_runner_group:
    description: >-
      Ours: 409 for `default`, and for a group that has runners, since moving them would change whom they
      serve.
    uses: write
    under: *pools
    http: DELETE /runner-groups/{group}
    params: {group: *key}
    responses: {200: Acknowledgement}
