capability: platform

types:
  ProfileLink:
    description: An http or https URL, or empty.
    type: string
    maxLength: 2048
    pattern: '^(https?://[^\s/?#]\S*)?$'

  ProfileEmail:
    description: An address, or empty.
    anyOf:
      - {const: ""}
      - {type: string, syntax: email, maxLength: 254}

  Profile:
    fields:
      displayName: {type: string, maxLength: 100}
      publicEmail: ProfileEmail
      description: {type: string, maxLength: 1000}
      url: ProfileLink
      socialLinks: {type: "ProfileLink[]", maxItems: 4}
      location: {type: string, maxLength: 100}
      picture: string | null

  ProfileInput: {extends: Profile, omit: [picture], partial: true, strict: true}

  RenameJob:
    fields:
      id: string
      from: string
      to: string
      org: {type: boolean, description: "Whether an organisation is renamed, and not one repository."}
      orgOwner: {type: boolean, description: Whether what is renamed is an organisation or belongs to one.}
      phase: {enum: [waiting, copying, publishing, rebinding, rollback, complete, failed]}
      repos:
        type: array
        items:
          fields:
            from: string
            to: string
            id: string
      copied: {type: number, description: How many of `repos` have their new name.}
      rebound: {type: number, description: How many of `repos` have been followed by all that names them.}
      error: string | null

  RenameStatus:
    fields:
      job: {type: RenameJob | null, description: "The latest rename, if there has been one."}

  RepositoryRename:
    fields:
      name: RepositoryName

  OrganizationRename:
    fields:
      name: AccountName

  Renamed:
    fields:
      ok: {const: true}
      name: string

contracts:
  get_profile:
    under: [user, org]
    http: GET /profile
    scope: admin
    responses: {200: Profile}

  update_profile:
    description: Changes the fields that are given, and no other.
    uses: write
    under: [user, org]
    http: PATCH /profile
    scope: admin
    body: ProfileInput
    responses: {200: Profile}

  get_rename:
    under: [repo, org]
    http: GET /rename
    scope: admin
    responses: {200: RenameStatus}

  rename_repo:
    description: >-
      Ours: all that named the repository follows it, the repository lists of tokens included, and the old
      name is free. 409 if the name is taken; 422 if it is the present one.
    uses: [repo, write]
    http: POST /rename
    scope: admin
    body: RepositoryRename
    responses: {200: Renamed}

  rename_org:
    description: As `rename_repo`, for an organisation and all of its repositories.
    uses: [org, write]
    http: POST /rename
    scope: admin
    body: OrganizationRename
    responses: {200: Renamed}
