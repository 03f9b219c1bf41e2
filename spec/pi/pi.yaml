sessionwire: 1
name: pi
version: 8.0.0
description: >-
  Version 8 of the envelope that pi-server 0.85 speaks: a handshake, then calls routed to the server or to
  an attached session. What a call and its result hold is the business of each service, and passes unjudged.
transport:
  kind: unix
  encoding: cbor
  framing: length_prefix
  max_frame_bytes: 16777216

types:
  Id:
    description: Any text but the empty one.
    type: string
    minLength: 1
  ServerId:
    description: A version 4 UUID in lower case. It names a server, whatever socket that is at.
    type: string
    pattern: ^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$
    examples: [00000000-0000-4000-8000-000000000000]
  ServerRoute:
    description: The address of the server's own services.
    strict: true
    fields:
      serverId: ServerId
  SessionRoute:
    description: The address of a session's services, good for one attachment of one connection.
    strict: true
    fields:
      serverId: ServerId
      sessionId: Id
      attachmentId: Id
  Failure:
    description: What went wrong. A server may have codes of its own.
    strict: true
    fields:
      code: Id
      message: string

commands:
  hello:
    description: The first frame, naming the one version that the client speaks.
    strict: true
    fields:
      version: {type: integer, minimum: 0}
  request:
    description: Call a service. The id is free again once the call is answered.
    strict: true
    fields:
      id: Id
      target: ServerRoute | SessionRoute
      call:
        type: any
        description: "`serviceId`, `member` and `args`, and perhaps `instance`. Anything else is answered with an error."
  cancel:
    description: Ask that a call be given up. The call is still answered.
    strict: true
    fields:
      id: Id
      target: ServerRoute | SessionRoute

events:
  hello:
    description: The server accepts the connection.
    strict: true
    fields:
      version: {const: 8}
      serverId: ServerId
  hello_error:
    description: Why the server is about to close the connection, whether before the handshake or after.
    strict: true
    fields:
      error: Failure
  response:
    description: The answer to a request. Answers may come in any order.
    discriminator: ok
    strict: true
    fields:
      id: Id
    variants:
      true:
        fields:
          result?: any
      false:
        fields:
          error: Failure
  service_update:
    description: News for a subscription that a call began.
    strict: true
    fields:
      subscriptionId: Id
      update: any
  attachment:
    description: The connection's session has changed. Null means that it has none.
    strict: true
    fields:
      attachment: SessionRoute | null
