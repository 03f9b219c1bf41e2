"""A language model on loopback, in Gemini's and OpenAI's streaming formats, for the two real coding agents.

It does as the prompts of our own protocol's suite say. Any other prompt is answered with a sentence and a
request to run a shell command, which needs permission, and the tool's outcome with another sentence. Those
answers take a second each, so that they can be cancelled.
"""

import json
import re
import threading
import time
import uuid
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PERMISSION_PROMPT = "Make a file, if you may."
RECALL_PROMPT = "Which labels have you seen?"
_PROMPTS = ("Reply with the one word", "Count from 1", "Use a tool to list", PERMISSION_PROMPT, RECALL_PROMPT)


def _answer(messages, after_tool):
    """Yields text, or a tool's name and arguments. The latest of the known prompts decides."""
    conversation = json.dumps(messages)
    prompt = max(_PROMPTS, key=conversation.rfind)
    if prompt not in conversation:
        yield "Working. "
        time.sleep(1)
        yield "Done." if after_tool else ("shell", {"command": "touch granted", "description": "Make a file"})
    elif after_tool:
        yield "Done."
    elif prompt == "Count from 1":
        for number in range(1, 61):
            time.sleep(0.02)
            yield f"{number}\n"
    elif prompt == "Use a tool to list":
        yield ("glob", {"pattern": "*"})
    elif prompt == PERMISSION_PROMPT:
        yield ("shell", {"command": "touch allowed", "description": "Make a file"})
    elif prompt == RECALL_PROMPT:
        yield "Labels: " + " ".join(re.findall(r"label-\w+", conversation))
    else:
        yield "ok"


def _gemini(request):
    def chunk(part, **rest):
        return {"candidates": [{"content": {"role": "model", "parts": [part]}, **rest}]}

    messages = request["contents"]
    for piece in _answer(messages, "functionResponse" in messages[-1]["parts"][-1]):
        if isinstance(piece, str):
            yield chunk({"text": piece})
        else:
            name = "run_shell_command" if piece[0] == "shell" else piece[0]
            yield chunk({"functionCall": {"name": name, "args": piece[1]}})
    yield chunk({"text": ""}, finishReason="STOP")


def _openai(request):
    def chunk(delta, reason=None):
        return {"id": "mock", "choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}

    messages, reason = request["messages"], "stop"
    for piece in _answer(messages, messages[-1]["role"] == "tool" or not request.get("tools")):
        if isinstance(piece, str):
            yield chunk({"role": "assistant", "content": piece})
        else:
            function = {
                "name": "bash" if piece[0] == "shell" else piece[0],
                "arguments": json.dumps(piece[1]),
            }
            call = {"index": 0, "id": f"call_{uuid.uuid4().hex}", "type": "function", "function": function}
            yield chunk({"tool_calls": [call]})
            reason = "tool_calls"
    yield chunk({}, reason)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(404)

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        formats = {":streamGenerateContent": _gemini, "/chat/completions": _openai}
        answer = next((each for ending, each in formats.items() if ending in self.path), None)
        if answer is None:
            self.send_error(404)
            return
        with suppress(OSError):  # The agent hangs up when its turn is cancelled.
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for chunk in answer(json.loads(body)):
                self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())

    def log_message(self, *_):
        pass


@contextmanager
def mock_model():
    """Yields its URL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
