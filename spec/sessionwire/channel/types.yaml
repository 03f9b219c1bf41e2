capability: channel

types:
  ChannelId:
    description: >-
      A server makes it as `<org>.channel.ch-<ULID in lower case>`, and never uses it again.
    type: string
    pattern: ^[A-Za-z0-9._-]{1,200}$

  ChannelName:
    description: A member's name, such as `acme.human.ana`. Names are compared exactly.
    type: string
    minLength: 1
    maxLength: 512

  ChannelMessageRef:
    description: The id of a message.
    type: string
    minLength: 1
    maxLength: 64

  ChannelMember:
    description: One member. Being one grants nothing outside the channel.
    fields:
      name: ChannelName
      can: {enum: [speak, listen]}
      unverified?:
        const: true
        description: Whoever opened the channel had only the name, and nothing vouched for it.
      session?:
        type: string
        description: >-
          Our decision: the member is the agent of this session. Each message that is for it gets one turn,
          in order, and one answer, or else a note that says why there is none. Those turns may cost money.
    checks:
      - expr: "!has(self.session) || self.can == 'speak'"
        message: a session's agent must be able to speak

  ChannelMessage:
    description: >-
      What a member said, which is untrusted input. Against the channel's capacity it counts as the UTF-8
      bytes of these fields as compact JSON, and one more for a line feed.
    fields:
      id:
        type: string
        pattern: ^[0-7][0-9A-HJKMNP-TV-Z]{25}$
        description: A ULID. Those of one millisecond are in no order, so order messages by `seq`.
      from: ChannelName
      at: {type: string, format: date-time}
      text: {type: string, maxBytes: 65536}
      note?:
        const: true
        description: It is about the chat and not part of it, so no agent is given it.
      answers?:
        type: ChannelMessageRef
        description: The message that this one finishes, as its reply or as the reason that there is none.

  ChannelErrorCode:
    description: |
      The codes are our decision. A post is checked for those from `unknown_channel` on, in this order.

      - `duplicate_member`: two members have one name.
      - `unknown_session`: a member's `session` does not exist.
      - `too_many_followed`: a connection follows at most 16 channels.
      - `store_failed`: the store could not be read or written.
      - `unknown_channel`: no channel has the id.
      - `not_member`: no member has the name in `from`.
      - `listen_only`: that member cannot speak.
      - `session_owned`: that member is a session's agent, for which only the server posts.
      - `message_too_large`: the text has more than 65,536 bytes of UTF-8. It is never cut.
      - `channel_full`: the message does not fit in what is left.
    enum:
      - duplicate_member
      - unknown_session
      - too_many_followed
      - store_failed
      - unknown_channel
      - not_member
      - listen_only
      - session_owned
      - message_too_large
      - channel_full

  ChannelLineToAgent:
    standalone: true
    description: >-
      What a bridge writes to its process for a message, as one line of JSON. It writes none until the
      process has said a note, and none for notes, withheld messages or the process's own.
    strict: true
    fields:
      id: ChannelMessageRef
      from: ChannelName
      text: string
    examples:
      - {id: 01J9Z3V8Q4N6T2K7M5R1XWBCDE, from: acme.human.ana, text: Is the build green?}

  ChannelLineFromAgent:
    standalone: true
    description: >-
      What a process says to its bridge: a line that starts with `mirab-say`, one space, and this as JSON.
      No other line is posted, and the process is not told. `answers` is dropped unless it names a message
      that the process was given and has not answered.
    strict: true
    fields:
      text: {type: string, maxBytes: 65536}
      note?: {const: true}
      answers?: ChannelMessageRef
    examples:
      - {text: ready, note: true}
      - {text: It is., answers: 01J9Z3V8Q4N6T2K7M5R1XWBCDE}
