capability: platform

types:
  FeedEventName:
    description: What kind of thing happened.
    enum:
      [channel.mention, session, runner, push, pull_request, pull_request_review, pull_request_review_comment, issues,
       issue_comment, workflow_run, workflow_job, ping, merge_queue, agent_request, health_changed, webhook_disabled]

  FeedCursor:
    description: A place in the feed, as a decimal number. `0` is the start. Cursors grow, with gaps.
    type: string
    pattern: "^[0-9]{1,16}$"
    examples: ["0"]

  FeedEvent:
    description: One thing that happened.
    fields:
      id: {type: string, description: No two events have the same one.}
      cursor: FeedCursor
      event: FeedEventName
      repository: {type: "string | null", description: "As `owner/name`, or null for an event of an account."}
      created_at: PlatformTime
      payload: {type: "map<any>", description: "At most 1,048,576 characters of JSON."}

  FeedPage:
    description: The next events that the caller may see, oldest first.
    fields:
      events: {type: array, items: FeedEvent, maxItems: 100}
      cursor: {type: FeedCursor, description: "The next request's `since`. It may be past the last event's."}

  FeedPublication:
    description: Something that happened in another service, such as a git host.
    fields:
      event:
        description: Any kind but those that the server itself reports.
        enum:
          [push, pull_request, pull_request_review, pull_request_review_comment, issues, issue_comment, workflow_run,
           workflow_job, merge_queue, agent_request, health_changed]
      payload: map<any>
      id?:
        type: string
        minLength: 1
        maxLength: 200
        description: The publisher's name for it. A repeat in the same repository adds nothing, and gets the first event.
    examples:
      - {event: push, payload: {ref: refs/heads/main}}

  FeedMention:
    description: A message for one agent.
    fields:
      agent: {type: string, minLength: 1, maxLength: 80, description: "As `person/label`."}
      message: {type: string, maxBytes: 65536}

  FeedMentioned:
    description: Where a mention went.
    fields:
      cursor: {type: "FeedCursor | null", description: "Null if the agent is suspended, and so the mention is lost."}

contracts:
  list_events:
    description: >-
      Read the feed, by long poll or as server-sent events. A caller gets the events of the repositories that it can
      see and that its token lists. A `channel.mention` is for the agent that it names and the repository's
      orchestrators, and for no other agent. These are our decisions: it is also for the people who belong to the
      repository's owner; an account's own events are for those who belong to it, unless their token lists
      repositories; and a stream ends when its token stops being valid.
    uses: api
    http: GET /events
    scope: "repo:read"
    params:
      repos?:
        type: string
        maxLength: 10400
        description: Only the events of these repositories, at most 100, as `owner/name` with commas between.
      since?:
        type: FeedCursor
        description: >-
          Only events after this cursor. One past the end of the feed gets 422. That it is `0` unless given is our
          decision.
      wait?:
        type: integer
        minimum: 0
        maximum: 20000
        default: 20000
        description: How many milliseconds a poll waits if there is nothing new.
    headers:
      Last-Event-ID?:
        type: FeedCursor
        description: Takes the place of `since`, so that an `EventSource` resumes by itself. This is our decision.
    responses:
      200: {type: FeedPage, stream: {type: FeedEvent, id: cursor, event: event}}

  publish_event:
    description: As an admin, add another service's event to the feed and to webhooks. This route is our decision.
    uses: [repo, write]
    http: POST /events
    scope: "repo:write"
    body: FeedPublication
    responses:
      201: FeedEvent

  mention_agent:
    description: >-
      Add a `channel.mention`, whose payload has `agent`, `message` and the caller as `actor`. This route is our
      decision.
    uses: [repo, write]
    http: POST /mentions
    scope: "channel:write"
    body: FeedMention
    responses:
      202: FeedMentioned
