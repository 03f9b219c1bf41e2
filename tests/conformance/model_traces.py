"""A small protocol with a model of each kind, and a way to write its traces."""

import itertools

from sessionwire.spec.judge import Judge
from sessionwire_conformance.monitor import Monitor
from sessionwire_conformance.trace import Entry

SPEC = r"""
transport: {kind: websocket}
commands:
  set: {fields: {id: string, key: string, value: string}}
  touch: {fields: {id: string, key: string}}
  create: {fields: {id: string, value: string}}
  delete: {fields: {id: string, key: string}}
  scramble: {fields: {id: string, key: string}}
  get: {fields: {id: string, key: string}}
  list: {fields: {id: string, value?: string, page?: integer}}
  watch: {fields: {id: string, key: string}}
  unwatch: {fields: {id: string, key: string}}
  tell: {fields: {key: string, value: string}}
  ping: {fields: {id: string}}
  open: {fields: {id: string, key: string}}
  push: {fields: {id: string, key: string, value: string, urgent?: boolean}}
  drain: {fields: {id: string, key: string}}
  follow: {fields: {id: string, key: string}}
types:
  Row: {fields: {key: string, value: string}}
events:
  result:
    fields: {id: string, ok: boolean, key?: string, value?: string, rows?: "Row[]", items?: "string[]"}
  changed: {fields: {key: string, value: string, first?: boolean}}
  logged: {fields: {key: string, n: integer, value: string}}
  dealt: {fields: {key: string, value: string}}
contracts:
  put_note:
    http: PUT /notes/{name}
    params: {name: string}
    body: {fields: {text: string}}
    responses: {204: empty, 409: empty, 500: empty}
  get_note:
    http: GET /notes/{name}
    params: {name: string}
    responses: {200: {fields: {text: string}}, 404: empty}
patience: 5s
replies:
  result: {to: any except tell, by: result, match: id}
connection:
  barrier: ping
rules:
  values:
    text: Readers are told what was last set.
    per: ${request.key}
    initially: null
    model:
      - {set: result to set where frame.ok, value: "${request.value}"}
      - {set: result to touch where frame.ok}
      - {set: result to create where frame.ok, per: "${frame.key}", value: "${request.value}"}
      - {set: tell, per: "${frame.key}", value: "${frame.value}"}
      - {remove: result to delete where frame.ok}
      - {forget: result to scramble where frame.ok}
      - {report: result to get where frame.ok, value: "${has(frame.value) ? frame.value : null}"}
      - {report: changed, per: "${frame.key}", value: "${frame.value}", fresh: has(frame.first)}
      - list: result to list where frame.ok
        each: ${frame.rows}
        per: ${item.key}
        value: ${item.value}
        filter: "!has(request.value) || value == request.value"
        complete: "!has(request.page)"
      - {due: result to watch, until: result to unwatch, within: 2s}
  log:
    text: What is pushed is logged or drained, once and in order.
    per: ${request.key}
    model:
      - start: result to open
      - {put: result to push where frame.ok, value: "${request.value}", ordered: "!has(request.urgent)"}
      - {take: logged, per: "${frame.key}", id: "${frame.n}", value: "${frame.value}", joined: +}
      - {take: result to drain where frame.ok, each: "${frame.items}", value: "${item}"}
      - due: result to follow
  jobs:
    text: What is pushed to a work queue is dealt to one follower.
    per: ${request.key}
    model:
      - {put: "result to push where frame.ok && request.key == 'work'", value: "${request.value}"}
      - {take: dealt, per: "${frame.key}", value: "${frame.value}"}
      - due: result to follow where request.key == 'work'
  notes:
    text: A note is what was last put.
    per: ${request.name}
    model:
      - {set: http put_note 204, value: "${request.body.text}"}
      - {report: http get_note 200, value: "${reply.body.text}"}
      - {report: http get_note 404, value: "${null}"}
"""


class Trace:
    """One plan's conversation, judged as it is written."""

    def __init__(self, spec, store=None, recorded=False):
        self.monitor = Monitor(spec, Judge(spec), {}, recorded=recorded, store=store)
        self.ledger = self.monitor.ledger
        self.now = 0.0
        self._ids = itertools.count()

    @property
    def causes(self):
        return [violation.cause for violation in self.ledger.violations]

    def feed(self, conn, direction, kind, data):
        self.now += 1e-6
        self.monitor.feed(Entry(self.now, conn, direction, kind, data))

    def send(self, type, conn=1, **fields):
        """Gives a function that answers it."""
        frame = {"type": type, **({} if type == "tell" else {"id": str(next(self._ids))}), **fields}
        self.feed(conn, "send", "frame", frame)
        return lambda ok=True, **answer: self.event("result", conn, id=frame["id"], ok=ok, **answer)

    def event(self, type, conn=1, **fields):
        self.feed(conn, "recv", "frame", {"type": type, **fields})

    def set(self, value, conn=1, key="k"):
        self.send("set", conn, key=key, value=value)()

    def get(self, value, conn=1, key="k"):
        self.send("get", conn, key=key)(**({} if value is None else {"value": value}))

    def list(self, rows, conn=1, **fields):
        self.send("list", conn, **fields)(rows=[{"key": key, "value": value} for key, value in rows])

    def push(self, *values, conn=1, key="k", **fields):
        for value in values:
            self.send("push", conn, key=key, value=value, **fields)()

    def log(self, *values, conn=1, start=1):
        for n, value in enumerate(values, start):
            self.event("logged", conn, key="k", n=n, value=value)

    def open(self, conn):
        self.feed(conn, "send", "note", "open")

    def drop(self, conn):
        self.feed(conn, "send", "close", {"code": 1000})

    def wait(self, seconds):
        self.now += seconds
        self.feed(0, "send", "note", "end")

    def call(self, contract, call=None, body=None):
        request = {"contract": contract, "method": "GET", "path": "/", "params": {"name": "n"}, "call": call}
        self.feed(0, "send", "http", request | ({"body": {"text": body}} if body else {}))

        def answer(status, text=None):
            content = {"body": {"text": text}, "headers": {"content-type": "application/json"}}
            self.feed(
                0, "recv", "http", {"status": status, "call": call, "headers": {}} | (content if text else {})
            )

        return answer
