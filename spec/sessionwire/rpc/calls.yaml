capability: rpc

types:
  Id:
    description: Any text but the empty one.
    type: string
    minLength: 1

  Timestamp:
    description: Milliseconds since 1970 began, in UTC.
    type: integer
    minimum: 0

  ServerId:
    description: >-
      A version 4 UUID in lower case. It names a set of sessions, whatever address they are reached at.
    type: string
    pattern: ^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$
    examples: [00000000-0000-4000-8000-000000000000]

  Call:
    description: A method and its arguments. A call that fits none of these ends the connection.
    discriminator: method
    strict: true
    variants:
      list:
        description: >-
          Gives `SessionMetadata[]`, including sessions with no message yet. Our decision: a server may leave
          out all but the newest 10,000.
        fields:
          args: {type: "any[]", maxItems: 0}
      create:
        description: >-
          Gives the `SessionMetadata` of a new session. Our decisions: it does not attach, and an id that is
          taken, or an id or directory that the server cannot use, fails with `invalid_request`.
        fields:
          args: "[SessionCreateOptions]"
      attach:
        description: >-
          Hold a session, and give `Attached`. A connection holds at most one session, and a session has at
          most one holder. Asking for another session first lets go of the held one, even if the attach then
          fails. Letting go, which closing does too, waits for the connection's prompts to end. Our decisions:
          a server may accept the start of an id for the whole, and a holder keeps out only other `rpc`
          connections.
        fields:
          args: "[Id]"
      prompt:
        description: >-
          Run the agent in the held session, and give the `RunResult` once the run is over. It spends whatever
          a run costs. Our decision: a prompt during a run is not queued, and gives `LaneBusy`.
        fields:
          args: "[Id, PromptArguments]"

  PromptArguments:
    description: Text, text with pictures, one message, or several.
    type: "[string] | [string, ImageContent[]] | [Message] | [Message[]]"

  SessionCreateOptions:
    description: What a new session starts with.
    strict: true
    fields:
      id?: {type: Id, description: "Without it, the server chooses one."}
      cwd: {type: string, minLength: 1, description: The directory that the agent works in.}

  SessionMetadata:
    description: What is stored about a session, apart from its messages.
    strict: true
    fields:
      id: Id
      createdAt: Timestamp
      storageVersion: {type: integer, minimum: 1}
      cwd?: {type: string, minLength: 1}
      parentSessionId?: {type: Id, description: The session that this one was forked from.}
      legacyParentSessionPath?: {type: string, minLength: 1}

  Attached:
    description: The session that the connection now holds.
    strict: true
    fields:
      sessionId: {type: Id, description: "The whole id, which is what `prompt` takes."}

  ProtocolErrorCode:
    description: |
      - `version`: the server does not speak the version in `hello`.
      - `wrong_server`: the request names another server.
      - `session_not_found`: `attach` matches no session.
      - `session_ambiguous`: `attach` matches several.
      - `session_in_use`: another connection holds the session.
      - `session_not_attached`: `prompt` names any session but the held one.
      - `server_draining`: the server is stopping, and begins nothing new.
      - `invalid_request`: the frame or its arguments cannot be used, or its id is in flight.
      - `internal_error`: the server failed.
    enum:
      - version
      - wrong_server
      - session_not_found
      - session_ambiguous
      - session_in_use
      - session_not_attached
      - server_draining
      - invalid_request
      - internal_error

  ProtocolError:
    description: Why a frame was refused.
    strict: true
    fields:
      code: ProtocolErrorCode
      message: {type: string, description: For a person to read.}
