"""A Bot API on loopback. It refuses what Telegram's documentation says is refused, and notes each breach."""

import json
import threading
import time
from collections import defaultdict
from contextlib import suppress
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import combinations, count
from urllib.parse import parse_qsl, unquote

from tests.server.running import TIMEOUT

SECRET = "Zq7-not_a_real_token_Zq7"
TOKEN = f"4242:{SECRET}"
ALLOWED, ALSO_ALLOWED, STRANGER, GROUP = 1001, 1002, 2001, -500
_JSON_FIELDS = {"chat_id", "message_id", "offset", "timeout", "entities", "reply_markup"}


class Failure(Exception):
    def __init__(self, code, description, **parameters):
        self.body = {"ok": False, "error_code": code, "description": description}
        if parameters:
            self.body["parameters"] = parameters


def units(text):
    return len(text.encode("utf-16-le")) // 2


def covered(message):
    """Each entity's type, and the text under it. Decoding fails if it splits a character."""
    data = message["text"].encode("utf-16-le")
    return [
        (each["type"], data[2 * each["offset"] : 2 * (each["offset"] + each["length"])].decode("utf-16-le"))
        for each in message["entities"]
    ]


class BotApi:
    def __init__(self, second=1.0):
        """`second` is how long a second lasts for the rate limits."""
        self.second = second
        self.token = TOKEN
        self.updates = []
        """Those that no offset has confirmed."""
        self.chats = defaultdict(list)
        self.calls = []
        self.breaches = []
        self.toasts = {}
        self.interfere = lambda method, fields: None
        """Called before each method, and may raise `Failure`."""
        self.update_ids = count(700)
        self._ids = count(1)
        self._files = {}
        self._sent_at = defaultdict(list)
        self._barred_until = {}
        self._poll = 0
        self._closed = False
        self._changed = threading.Condition()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.api = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._server.shutdown()
        self._server.server_close()

    # What people do.

    def push(self, **content):
        with self._changed:
            self.updates.append(update := {"update_id": next(self.update_ids), **content})
            self._changed.notify_all()
        return update

    def say(self, text=None, *, user=ALLOWED, chat=None, **content):
        message = {**_envelope(next(self._ids), chat or user), "from": _user(user), **content}
        return self.push(message=message if text is None else {**message, "text": text})

    def file(self, content, **fields):
        file_id = f"file{next(self._ids)}"
        self._files[file_id] = content
        return {"file_id": file_id, "file_unique_id": file_id, "file_size": len(content), **fields}

    def press(self, message, label, *, user=ALLOWED, chat=None):
        """Returns what the bot says to the one who pressed."""
        query_id = str(next(self._ids))
        where = _envelope(message["message_id"], chat or message["chat"]["id"])
        query = {"id": query_id, "from": _user(user), "chat_instance": "1", "message": where}
        self.push(callback_query={**query, "data": message["buttons"][label]})
        self.until(lambda: query_id in self.toasts)
        return self.toasts[query_id]

    def texts(self, chat=ALLOWED):
        return [message["text"] for message in self.chats[chat] if "text" in message]

    def until(self, condition):
        with self._changed:
            found = self._changed.wait_for(condition, TIMEOUT)
            assert found, dict(self.chats)
            return found

    def shown(self, text, chat=ALLOWED):
        """Wait for a message that has this in it, and return it as it is then."""
        return self.until(
            lambda: next((dict(m) for m in self.chats[chat] if text in m.get("text", "")), None)
        )

    def confirmed(self):
        self.until(lambda: not self.updates)

    def flood(self, chat, seconds):
        self._barred_until[chat] = time.monotonic() + seconds
        raise Failure(429, f"Too Many Requests: retry after {seconds}", retry_after=seconds)

    # What the bot does.

    def serve(self, path, fields):
        with self._changed:
            try:
                if path.startswith(f"/file/bot{self.token}/"):
                    return 200, self._files[path.rpartition("/")[2]]
                token, _, method = path.removeprefix("/bot").lower().partition("/")
                if token != self.token.lower():
                    raise Failure(401, "Unauthorized")
                self.calls.append((method, fields))
                self.interfere(method, fields)
                return 200, json.dumps({"ok": True, "result": getattr(self, f"_{method}")(**fields)}).encode()
            except Failure as failure:
                return failure.body["error_code"], json.dumps(failure.body).encode()
            finally:
                self._changed.notify_all()

    def _getme(self):
        return {"id": 4242, "is_bot": True, "first_name": "Bot", "username": "wire_bot"}

    def _getupdates(self, offset=0, timeout=0, allowed_updates=None):
        self.updates = [update for update in self.updates if update["update_id"] >= offset]
        self._poll = mine = self._poll + 1
        self._changed.notify_all()
        self._changed.wait_for(lambda: self.updates or self._closed or self._poll != mine, timeout)
        if self._poll != mine:
            raise Failure(409, "Conflict: terminated by other getUpdates request")
        return self.updates[:100]

    def _getfile(self, file_id):
        if len(self._files[file_id]) > 20e6:
            raise Failure(400, "Bad Request: file is too big")
        return {"file_id": file_id, "file_unique_id": file_id, "file_path": f"documents/{file_id}"}

    def _sendmessage(self, chat_id, **fields):
        return self._post(chat_id, self._content(**fields))

    def _editmessagetext(self, chat_id, message_id, **fields):
        message, content = self._find(chat_id, message_id), self._content(**fields)
        self._require(not content.items() <= message.items(), "message is not modified")
        self._pace(chat_id)
        message.update(content)
        return _envelope(message_id, chat_id)

    def _deletemessage(self, chat_id, message_id):
        self.chats[chat_id].remove(self._find(chat_id, message_id))
        return True

    def _sendphoto(self, chat_id, photo):
        self._require(len(photo[1]) <= 10e6, "file is too big for a photo")
        if not photo[1].startswith((b"\x89PNG", b"\xff\xd8")):
            raise Failure(400, "Bad Request: IMAGE_PROCESS_FAILED")
        return self._post(chat_id, {"photo": photo})

    def _senddocument(self, chat_id, document):
        self._require(len(document[1]) <= 50e6, "file is too big")
        if not document[1]:
            raise Failure(400, "Bad Request: file must be non-empty")
        return self._post(chat_id, {"document": document})

    def _sendchataction(self, chat_id, action):
        return True

    def _answercallbackquery(self, callback_query_id, text=None):
        self._require(len(text or "") <= 200, "MESSAGE_TOO_LONG")
        self.toasts[callback_query_id] = text
        return True

    def _content(self, text, link_preview_options, entities=(), reply_markup=None):
        self._require(text.strip(), "message text is empty")
        self._require(units(text) <= 4096, "message is too long")
        self._require(len(entities) <= 100, "ENTITIES_TOO_LONG")
        spans = sorted(
            ((e["offset"], e["offset"] + e["length"]) for e in entities), key=lambda s: (s[0], -s[1])
        )
        self._require(all(0 <= start < end <= units(text) for start, end in spans), "ENTITY_BOUNDS_INVALID")
        self._require(
            all(b[0] >= a[1] or b[1] <= a[1] for a, b in combinations(spans, 2)), "entities overlap"
        )
        if any("." not in each.get("url", ".") for each in entities):
            raise Failure(400, "Bad Request: wrong HTTP URL")
        rows = reply_markup["inline_keyboard"] if reply_markup else []
        buttons = {button["text"]: button["callback_data"] for row in rows for button in row}
        self._require(all(0 < len(data.encode()) <= 64 for data in buttons.values()), "BUTTON_DATA_INVALID")
        return {"text": text.strip(), "entities": list(entities), "buttons": buttons}

    def _post(self, chat_id, content):
        self._pace(chat_id)
        envelope = _envelope(next(self._ids), chat_id)
        self.chats[chat_id].append({**envelope, **content})
        return envelope

    def _find(self, chat_id, message_id):
        for message in self.chats[chat_id]:
            if message["message_id"] == message_id:
                return message
        raise Failure(400, "Bad Request: message to edit not found")

    def _pace(self, chat_id):
        now = time.monotonic()

        def within(seconds, chat):
            return sum(now - at < seconds * self.second for at in self._sent_at[chat])

        crowded = within(1, chat_id) or within(1, "all") >= 30 or (chat_id < 0 and within(60, chat_id) >= 20)
        if crowded or now < self._barred_until.get(chat_id, 0):
            self.breaches.append(f"too many requests in {chat_id}")
            self.flood(chat_id, 1)
        self._sent_at[chat_id].append(now)
        self._sent_at["all"].append(now)

    def _require(self, condition, description):
        if not condition:
            self.breaches.append(description)
            raise Failure(400, f"Bad Request: {description}")


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # a bot that was stopped in the middle of a poll
            super().handle()

    def do_POST(self):
        body, kind = self.rfile.read(int(self.headers["Content-Length"] or 0)), self.headers["Content-Type"]
        if kind and kind.startswith("multipart/"):
            fields = {}
            for part in message_from_bytes(f"Content-Type: {kind}\r\n\r\n".encode() + body).get_payload():
                name, content = (
                    part.get_param("name", header="content-disposition"),
                    part.get_payload(decode=True),
                )
                fields[name] = (part.get_filename(), content) if part.get_filename() else content.decode()
        else:
            fields = dict(parse_qsl(body.decode()))
        fields = {
            name: json.loads(value) if name in _JSON_FIELDS else value for name, value in fields.items()
        }
        status, answer = self.server.api.serve(unquote(self.path), fields)
        self.send_response(status)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    do_GET = do_POST

    def log_message(self, *message):
        pass


def _user(user_id):
    return {"id": user_id, "is_bot": False, "first_name": "User"}


def _envelope(message_id, chat_id):
    chat = {"id": chat_id, "type": "group" if chat_id < 0 else "private"}
    return {"message_id": message_id, "date": 1_800_000_000, "chat": chat}
