capability: channel

commands:
  channel.open:
    description: Make a channel. Its members never change, and it is never closed or opened again.
    extends: Request
    fields:
      org:
        type: string
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$
        description: Whose channel it is. It begins the channel's id.
      members:
        type: ChannelMember[]
        minItems: 1
        maxItems: 100
        description: The limit of 100 is our decision.
      maxBytes?:
        type: integer
        minimum: 1
        maximum: 67108864
        default: 67108864
        description: The capacity. An eighth of it, but at most 1 MiB, is kept back for `reserved` posts.
    examples:
      - type: channel.open
        id: c1
        org: acme
        members:
          - {name: acme.human.ana, can: speak, unverified: true}
          - {name: acme.agent.ops, can: speak}

  channel.get:
    description: Ask who is in a channel, and how full it is.
    extends: Request
    fields:
      channel: ChannelId
    examples:
      - {type: channel.get, id: c2, channel: acme.channel.ch-01j9z3v8q4n6t2k7m5r1xwbcde}

  channel.post:
    description: >-
      Add a message. The answer comes once it would survive a crash. A client that the server admits is the
      channel's host, and may post as any member who speaks, except a session's agent; give anything less
      trusted a bridge instead of a connection. That is our decision, as are `key` and `automatic`.
    extends: Request
    fields:
      channel: ChannelId
      from: ChannelName
      text:
        type: string
        description: It may be empty.
      note?: {const: true}
      answers?:
        type: ChannelMessageRef
        description: It is kept as it is, whether or not there is such a message.
      reserved?:
        const: true
        description: The host's own note, which may use the room that is kept back.
      automatic?:
        const: true
        description: A program said it, and not a person. See `withheld` in `channel.message`.
      key?:
        type: string
        minLength: 1
        maxLength: 200
        description: >-
          If this member has posted here under this key, the answer has that message and nothing is stored,
          so a post whose answer was lost can be sent again.
    checks:
      - expr: "!has(self.reserved) || has(self.note)"
        message: only a note may be reserved
    examples:
      - type: channel.post
        id: c3
        channel: acme.channel.ch-01j9z3v8q4n6t2k7m5r1xwbcde
        from: acme.human.ana
        text: Is the build green?

  channel.follow:
    description: >-
      Read a channel. After `channel.following` come the stored messages past `after`, then
      `channel.caught_up`, then each new one. Following a channel again replaces the first, and an attach
      does not end it. The replay is our decision.
    extends: Request
    fields:
      channel: ChannelId
      after:
        type: integer
        minimum: 0
        description: The last `seq` that the client has, or 0.
    examples:
      - {type: channel.follow, id: c4, channel: acme.channel.ch-01j9z3v8q4n6t2k7m5r1xwbcde, after: 0}

  channel.unfollow:
    description: Stop reading a channel. It succeeds for one that was not followed too.
    extends: Request
    fields:
      channel: ChannelId
    examples:
      - {type: channel.unfollow, id: c5, channel: acme.channel.ch-01j9z3v8q4n6t2k7m5r1xwbcde}

events:
  channel.info:
    description: The answer to `channel.open` and `channel.get`.
    fields:
      id: string
      channel: ChannelId
      members: ChannelMember[]
      opened: {type: string, format: date-time}
      maxBytes: integer
      keptBytes:
        type: integer
        description: What its messages count for.
      head:
        type: integer
        description: The `seq` of its newest message, or 0.

  channel.posted:
    description: The answer to `channel.post`.
    fields:
      id: string
      channel: ChannelId
      seq: integer
      message: ChannelMessage

  channel.following:
    description: The answer to `channel.follow`.
    fields:
      id: string
      channel: ChannelId

  channel.unfollowed:
    description: The answer to `channel.unfollow`. Nothing of the channel comes after it.
    fields:
      id: string
      channel: ChannelId

  channel.error:
    description: >-
      The answer to a command that failed, and changed nothing. A frame that does not have the shape of its
      command gets the failed `response` of `core` instead.
    fields:
      id: string
      code: ChannelErrorCode
      message:
        type: string
        description: The cause, for a person to read.

  channel.message:
    description: The next message of a channel that is followed.
    fields:
      channel: ChannelId
      seq:
        type: integer
        minimum: 1
        description: Its place in the channel, counted from 1 with no gaps.
      message: ChannelMessage
      withheld?:
        const: true
        description: >-
          No agent is given it, because 8 automatic messages have come since the last that was not. Notes
          do not count either way, and a session's agent is automatic. This is our decision, so that agents
          cannot answer each other for ever.

  channel.caught_up:
    description: >-
      All that was stored when the channel was followed has been sent. Newer messages may come before it.
    fields:
      channel: ChannelId
