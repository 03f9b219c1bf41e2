"""Running `sessionwire` as a user does."""

import json
import socket
import subprocess
import sys

from tests.server.running import environment


def sessionwire(*args, cwd, **variables):
    command = [sys.executable, "-m", "sessionwire", *map(str, args)]
    done = subprocess.run(
        command, cwd=cwd, env=environment(**variables), capture_output=True, text=True, timeout=300
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


def rules_in(path):
    return {rule["id"]: rule for rule in json.loads(path.read_text(encoding="utf-8"))["rules"]}


def having(rules, status):
    return {rule_id for rule_id, rule in rules.items() if rule["status"] == status}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]
