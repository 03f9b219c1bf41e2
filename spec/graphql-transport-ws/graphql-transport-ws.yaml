sessionwire: 1
name: graphql-transport-ws
version: 1.0.0
description: >-
  GraphQL operations over one WebSocket. This restates PROTOCOL.md of the graphql-ws project, as shipped in
  its 6.4 release. The subprotocol called `graphql-ws` is an older, different protocol.
transport:
  kind: websocket
  path: /graphql
  subprotocol: graphql-transport-ws

types:
  Details:
    description: Whatever the two sides have agreed to pass along.
    type: map<any> | null
  GraphQLError:
    description: One error, as the GraphQL specification lays it out.
    fields:
      message: string
      locations?:
        type: Position[] | null
        description: Where in the query the error is.
      path?:
        type: (string | integer)[] | null
        description: The field of the result that failed.
      extensions?: Details
  Position:
    description: A place in a query.
    fields:
      line: integer
      column: integer

commands:
  connection_init:
    description: Ask to use the connection. It is sent once, and soon after the socket opens.
    fields:
      payload?: Details
  ping: &ping
    description: Ask for a `pong`. Either side may, at any time.
    fields:
      payload?: Details
  pong: &pong
    description: The answer to a `ping`, or a heartbeat that nobody asked for.
    fields:
      payload?: Details
  subscribe:
    description: Start a query, mutation or subscription.
    fields:
      id:
        type: string
        description: Names the operation. It may be used again once the operation is over.
      payload:
        fields:
          query: string
          operationName?: string | null
          variables?: Details
          extensions?: Details
    examples:
      - {id: "1", payload: {query: "{ hello }"}}
  complete:
    description: Stop an operation. Results that are already on their way may still arrive.
    fields:
      id: string

events:
  connection_ack:
    description: The connection may now be used for operations.
    fields:
      payload?: Details
  ping: *ping
  pong: *pong
  next:
    description: One result of an operation.
    fields:
      id: string
      payload:
        fields:
          data?: Details
          errors?: GraphQLError[]
          extensions?: Details
  error:
    description: The operation failed, and is over.
    fields:
      id: string
      payload: GraphQLError[]
  complete:
    description: The operation has no more results.
    fields:
      id: string

close_codes:
  4400:
    name: bad_request
    description: The frame was not one of the protocol's messages.
  4401:
    name: unauthorized
    description: The client subscribed before the connection was acknowledged.
  4403:
    name: forbidden
    description: The server does not accept this client.
    anytime: true
  4408:
    name: initialisation_timeout
    description: No `connection_init` came in time.
    retry: true
  4409:
    name: subscriber_exists
    description: The client used the id of an operation that is still running.
  4429:
    name: too_many_initialisations
    description: The client sent `connection_init` twice.
