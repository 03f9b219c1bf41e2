capability: platform

types:
  OrganizationRole:
    description: A member reads and writes an organisation's repositories. An admin also manages it.
    enum: [admin, member]

  OrganizationMember:
    description: A person's place in an organisation. Their agents are members too, and never admins.
    fields:
      name: AccountName
      role: OrganizationRole

  Organization:
    description: An account that several people share.
    fields:
      id: {type: string, description: It stays the same through a rename.}
      name: AccountName
      created_at: PlatformTime

  OrganizationInput:
    description: A new organisation.
    fields:
      name: AccountName

  MembershipInput:
    description: What a person is to be in an organisation.
    fields:
      role: OrganizationRole

  RepositoryInput:
    description: A new repository.
    fields:
      name: RepositoryName
      private?:
        type: boolean
        default: true
        description: A private repository is seen by its owner's members alone. Any token may read a public one.

  RepositoryRecord:
    description: The record of a repository, to which receipts, hooks and grants belong. It holds no code.
    fields:
      id: {type: string, description: It stays the same through a rename.}
      owner: AccountName
      name: RepositoryName
      full_name: RepositoryPath
      private: boolean
      created_at: PlatformTime

  PullInput:
    description: A pull request that exists elsewhere.
    fields:
      number?: {type: PullNumber, description: Without it the next number is taken.}

  PullRecord:
    description: The record of a pull request.
    fields:
      repository: RepositoryPath
      number: PullNumber

contracts:
  create_organization:
    description: Make an organisation, whose first admin is the caller. This route is our decision.
    uses: [api, write]
    http: POST /orgs
    scope: admin
    body: OrganizationInput
    responses:
      201: Organization

  list_members:
    description: List an organisation's people, by name. This route is our decision.
    uses: [org, paged]
    http: GET /members
    scope: admin
    responses:
      200: OrganizationMember[]

  set_member:
    description: As an admin, add a person to an organisation or change their role. This route is our decision.
    uses: [org, write]
    http: PUT /members/{member}
    scope: admin
    params:
      member: AccountName
    body: MembershipInput
    responses:
      200: OrganizationMember

  remove_member:
    description: >-
      As an admin, take a person out of an organisation, and with them their agents. This route is our decision.
    uses: [org, write]
    http: DELETE /members/{member}
    scope: admin
    params:
      member: AccountName
    responses:
      204: empty

  create_repository:
    description: Make the record of a repository. This route is our decision.
    uses: [write]
    under: [user, org]
    http: POST /repos
    scope: "repo:write"
    body: RepositoryInput
    responses:
      201: RepositoryRecord

  list_repositories:
    description: List an account's repositories, oldest first. This route is our decision.
    uses: [paged]
    under: [user, org]
    http: GET /repos
    scope: "repo:read"
    responses:
      200: RepositoryRecord[]

  get_repository:
    description: Read the record of a repository. This route is our decision.
    uses: repo
    http: GET /
    scope: "repo:read"
    responses:
      200: RepositoryRecord

  create_pull:
    description: Record a pull request's number, so that receipts can name it. This route is our decision.
    uses: [repo, write]
    http: POST /pulls
    scope: "pulls:write"
    body: PullInput
    responses:
      201: PullRecord
