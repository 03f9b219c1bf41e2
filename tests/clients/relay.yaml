# A protocol whose commands make the server misbehave in each way that a client has to stand.
sessionwire: 1
name: relay
version: 1.0.0
transport: {kind: websocket, path: /relay, subprotocol: relay-1}

commands:
  login: {fields: {id: integer, version: {const: 3}}}
  follow: {fields: {id: integer, job: string, after: integer}}
  print: {fields: {id: integer, job: string, text: string}}
  drop:
    description: Never answered. The server adds a line to each job, and closes.
    fields: {id: integer, code: integer}
  erase: {fields: {id: integer, job: string}}
  echo:
    description: The server sends each frame, and then the result.
    fields:
      id: integer
      frames: any[]
  history: {fields: {id: integer}}
  take:
    description: Answered in order, and only once there are two.
    fields: {value: any, silent?: boolean}
  answer: {fields: {question: string, text: string}}
  pong:
events:
  result:
    fields:
      id: integer
      ok: boolean
      commands?: any[]
  line: {fields: {job: string, n: integer, text: string}}
  lines:
    unpack: items
    fields:
      items: events.line[]
  taken: {fields: {value: any}}
  question: {fields: {question: string}}
  ping:

close_codes:
  4000: {name: come_back, retry: true}
  4001: {name: stay_away}

replies:
  result: {to: login | follow | print | drop | erase | echo | history, by: result, match: id}
  taken: {to: take where !has(frame.silent), by: taken}
  answer: {to: question, by: answer, match: question}
  pong: {to: ping, by: pong, unasked: allowed}

logs:
  output:
    entries: line
    position: n
    stream: job
    resume: follow
    after: after
    caught_up: result to follow where frame.ok
