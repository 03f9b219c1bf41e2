"""Checks the reference server with real coding agents behind it, on a mock model.

python -m tests.agents [gemini] [opencode] [options of sessionwire check]
"""

import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.peers import launch
from tests.peers.mock_model import PERMISSION_PROMPT, RECALL_PROMPT
from tests.server.running import start_server

AGENTS = {"gemini": launch.gemini, "opencode": launch.opencode}
# Each new session starts a process, which takes seconds.
CHECK = [
    *("--allow", "spends", "--seed", "1", "--plans", "10", "--jobs", "2", "--max-time", "1800"),
    *("--set", f"permission_prompt={PERMISSION_PROMPT}", "--set", "long_answer_end=60"),
]


def use(serve):
    """What the suite cannot see: that a granted tool really runs, and that the agent keeps its context."""
    with serve() as server:
        client = server.attach()
        client.do("watch_permissions")
        client.say(f"{PERMISSION_PROMPT} label-one")
        permission = client.until("permission_request")["permission"]
        assert not (server.root / "allowed").exists()
        [allow] = [option for option in permission["options"] if option["kind"] == "allow_once"]
        client.do("answer_permission", requestId=permission["id"], optionId=allow["optionId"])
        client.until_idle()
        assert (server.root / "allowed").exists(), client.history
        client.say("Count from 1 to 60. label-two")
        client.until("text_delta")
        client.turn("Reply with the one word ok. label-three")
        before = client.history
        server.stop()
    with serve() as server:
        client = server.attach(sessionId=client.session_id)
        client.turn(RECALL_PROMPT)
        *old, _, answer = client.history
        assert old == before, client.history[len(before) :]
        assert answer["text"] == "Labels: label-one label-two label-three", answer


def passes(name, options):
    with tempfile.TemporaryDirectory() as scratch, AGENTS[name](Path(scratch)) as reach:
        folder, root = Path(scratch), Path(reach["params"]["cwd"])

        def serve():
            (folder / "root").exists() or (folder / "root").symlink_to(root)
            return start_server(folder, "--root", root, "--agent", shlex.join(["sh", "-c", reach["run"]]))

        use(serve)
        print(f"{name} asks for permission, is steered, and restores its session after a restart", flush=True)
        with serve() as server:
            done = subprocess.run(
                [sys.executable, "-m", "sessionwire", "check", server.url, *CHECK, *options]
            )
            server.stop()
        return done.returncode == 0


if __name__ == "__main__":
    names = [word for word in sys.argv[1:] if word in AGENTS] or list(AGENTS)
    options = [word for word in sys.argv[1:] if word not in AGENTS]
    failed = [name for name in names if not passes(name, options)]
    sys.exit(f"failed with {' and '.join(failed)}" if failed else 0)
