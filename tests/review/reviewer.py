"""A client that reviews one thread."""


def anchor(quote):
    return {"quote": quote, "prefix": "", "suffix": "", "blockIndex": 0, "start": 0, "end": len(quote)}


def statuses(state):
    return [submission["status"] for submission in state.get("submissions", [])]


class Reviewer:
    def __init__(self, server, thread_id=None, **create):
        self.client = server.connect()
        self.id = thread_id
        self.thread = (self.do("thread.get") if thread_id else self.do("thread.create", **create))["thread"]
        self.id = self.thread["id"]
        self.do("thread.watch")

    def ask(self, type, **params):
        sent = self.client.send(type, params={"id": self.id, **params} if self.id else params)
        while True:
            for event in self.client.receive():
                if event.get("id") == sent:
                    return event

    def do(self, type, **params):
        answer = self.ask(type, **params)
        assert answer["type"] not in ("review.error", "response"), answer
        return answer

    def refused(self, type, **params):
        """The code, once it is seen that nothing changed."""
        before = self.state(), self.do("thread.get")["thread"]
        answer = self.ask(type, **params)
        assert (self.state(), self.do("thread.get")["thread"]) == before
        return answer["code"]

    def state(self):
        return self.do("agent.get")["state"]

    def until(self, condition):
        """The first state that fits. It asks again only once it has been told of a change."""
        while True:
            told = len(self.client.all("agent.updated"))
            if condition(state := self.state()):
                return state
            if len(self.client.all("agent.updated")) == told:
                self.client.until("agent.updated")

    def settled(self):
        return self.until(lambda state: state["turn"]["kind"] == "idle")

    def prompt(self, text="", **params):
        return self.do("agent.prompt", text=text, **params)["state"]

    def turn(self, text="", **params):
        self.prompt(text, **params)
        return self.settled()

    def comment(self, id, message, quote, body="Why?", **more):
        comment = {"id": id, "messageId": message, "anchor": anchor(quote), "body": body, "sent": False}
        return {"comment": comment | more}

    def annotation(self, id, quote, body="Why?", **more):
        return {"annotation": {"id": id, "kind": "comment", "anchor": anchor(quote), "body": body, **more}}
