capability: rpc

commands:
  hello:
    description: The first frame, naming the one version that the client speaks.
    strict: true
    fields:
      version: {type: integer, minimum: 0, description: The server accepts 1 and no other.}
    examples:
      - {version: 1}

  request:
    description: >-
      Call a method. Requests may follow `hello` at once, and several may be in flight. The server checks that
      the id is free, then the server id, then the session.
    strict: true
    fields:
      id: {type: Id, description: Chosen by the client. It is free again once the request is answered.}
      serverId: {type: ServerId, description: The id from the server's `hello`.}
      call: Call
    examples:
      - {id: "1", serverId: 00000000-0000-4000-8000-000000000000, call: {method: list, args: []}}
      - {id: "2", serverId: 00000000-0000-4000-8000-000000000000, call: {method: prompt, args: [s1, [Hello.]]}}

events:
  hello:
    description: The server accepts the connection.
    strict: true
    fields:
      version: {const: 1}
      serverId: ServerId

  hello_error:
    description: Why the server is about to close the connection, whether before the handshake or after.
    strict: true
    fields:
      error: ProtocolError
    examples:
      - {error: {code: version, message: this server speaks version 1}}

  response:
    description: The answer to a request. Answers may come in any order.
    discriminator: ok
    strict: true
    fields:
      id: Id
    variants:
      true:
        fields:
          result:
            type: SessionMetadata[] | SessionMetadata | Attached | RunResult
            description: That of `list`, `create`, `attach` or `prompt`. It does not name its method.
      false:
        fields:
          error: ProtocolError

close_codes:
  1008:
    name: refused
    description: Follows `hello_error` on a WebSocket. The code is our decision.
  1009:
    name: too_big
    description: A WebSocket message is over the limit. No `hello_error` need come first.
  1012:
    name: restarting
    description: The server is stopping.
    retry: true
    anytime: true
