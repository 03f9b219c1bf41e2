"""A language model on loopback, in Gemini's and OpenAI's streaming formats, for the two real coding agents.

A new prompt is answered with a sentence and a request to run a shell command, which needs permission;
the tool's outcome is answered with another sentence. Each answer takes a second, so that it can be cancelled.
"""

import json
import threading
import time
import uuid
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ARGUMENTS = {"command": "touch granted", "description": "Make an empty file"}


def _gemini(request):
    def chunk(part, **rest):
        return {"candidates": [{"content": {"role": "model", "parts": [part]}, **rest}]}

    yield chunk({"text": "Working. "})
    after_tool = "functionResponse" in request["contents"][-1]["parts"][-1]
    call = {"functionCall": {"name": "run_shell_command", "args": ARGUMENTS}}
    yield chunk({"text": "Done."} if after_tool else call, finishReason="STOP")


def _openai(request):
    def chunk(delta, reason=None):
        return {"id": "mock", "choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}

    yield chunk({"role": "assistant", "content": "Working. "})
    if request.get("tools") and request["messages"][-1]["role"] != "tool":
        function = {"name": "bash", "arguments": json.dumps(ARGUMENTS)}
        call = {"index": 0, "id": f"call_{uuid.uuid4().hex}", "type": "function", "function": function}
        yield chunk({"tool_calls": [call]}, "tool_calls")
    else:
        yield chunk({"content": "Done."}, "stop")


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
            for number, chunk in enumerate(answer(json.loads(body))):
                time.sleep(number)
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
