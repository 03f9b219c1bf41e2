"""One channel as its host sees it."""

from typer.testing import CliRunner

from sessionwire.cli import app

MEMBERS = [
    {"name": "ana", "can": "speak", "unverified": True},
    {"name": "bo", "can": "speak"},
    {"name": "cy", "can": "listen"},
]


def ask(client, command, **fields):
    sent = client.send(command, **fields)
    while True:
        for event in client.receive():
            if event.get("id") == sent:
                return event


def cli(server, verb, *arguments, **options):
    return CliRunner().invoke(app, ["channel", verb, "--url", server.url, *map(str, arguments)], **options)


class Room:
    def __init__(self, server, members=MEMBERS, channel=None, **fields):
        self.client = server.connect()
        self.id = channel or ask(self.client, "channel.open", org="t", members=members, **fields)["channel"]
        self.ask("channel.follow", after=0)

    def ask(self, command, **fields):
        return ask(self.client, command, **{"channel": self.id, **fields})

    def post(self, text, sender="ana", **fields):
        return self.ask("channel.post", **{"from": sender, "text": text, **fields})

    def say(self, text, sender="ana", **fields):
        return self.post(text, sender, **fields)["message"]["id"]

    def through(self, seq):
        """Wait for this many messages, and return all that have come."""
        while len(self.client.all("channel.message", channel=self.id)) < seq:
            self.client.receive()
        return [event["message"] for event in self.client.all("channel.message", channel=self.id)]

    @property
    def messages(self):
        return self.through(self.ask("channel.get")["head"])

    def said_by(self, sender):
        own = [message for message in self.messages if message["from"] == sender]
        return [(message["text"], message.get("note", False), message.get("answers")) for message in own]
