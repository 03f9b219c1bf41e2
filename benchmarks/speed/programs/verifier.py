"""Verifies a trace, then only parses it, and prints what each took. The argument is the file."""

import json
import re
import sys
import time
from pathlib import Path

from sessionwire.cli.common import load_spec
from sessionwire_conformance import verify


def main(trace: Path) -> dict:
    report = verify(load_spec("sessionwire"), trace)  # as the command does
    verifying = time.process_time()
    peak = int(re.findall(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())[0]) / 1024
    with trace.open() as file:
        frames = sum("frame" in json.loads(line) for line in file)
    return {
        "frames": frames,
        "verifying": verifying,
        "parsing": time.process_time() - verifying,
        "peak": peak,
        "failed": [rule.id for rule in report.rules if rule.status == "failed"],
        "shapes": sum(rule.checks for rule in report.rules if ".shapes." in rule.id),
    }


if __name__ == "__main__":
    print(json.dumps(main(Path(sys.argv[1]))))
