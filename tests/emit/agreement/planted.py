"""Bugs that a generator might have, planted in its output to show that the comparison finds them."""

import re
from collections import Counter, defaultdict
from functools import partial
from itertools import zip_longest

from tests.emit.agreement.compare import compare

BUGS = {
    # name: (the file, what to replace in it, with what)
    "Python refuses 1.0 as an integer": ("python/.*_base.py", r", BeforeValidator\(_whole\)", ", None"),
    "Python takes true for 1": ("python/.*_base.py", r"\(isinstance\(value, bool\), value\)", "value"),
    "Python drops unknown fields": ("python/.*_base.py", 'extra="allow"', 'extra="ignore"'),
    "Python's \\d and \\b are Unicode's": ("python/.*_patterns.py", r", re\.ASCII", ""),
    "Python's checks see 3.0 as a double": ("python/.*_checks.py", "value % 1 == 0", "type(value) is int"),
    "TypeScript counts UTF-16 units": ("typescript/src/runtime.ts", r"\? 2 : 1\) count", "? 1 : 1) count"),
    "TypeScript reads inherited fields": (
        "typescript/src/runtime.ts",
        r"Object\.hasOwn\(value, key\)",
        "key",
    ),
    "TypeScript nests a level deeper": ("typescript/src/runtime.ts", "MAX_DEPTH = 100", "MAX_DEPTH = 101"),
    "the schema forgets strict": ("schema/", '"additionalProperties": false', '"additionalProperties": true'),
    "the schema lets a tuple grow": ("schema/", '"items": false', '"items": true'),
}


def caught(bugs, cases, folder):
    """For each bug, the frames on which its target is blamed. A round plants one bug in each target."""
    by_target = defaultdict(list)
    for bug in bugs:
        by_target[_target(bug)].append(bug)
    found = {}
    for number, together in enumerate(zip_longest(*by_target.values())):
        planted = list(filter(None, together))
        tally = compare(cases, folder / f"round-{number}", partial(_tamper, planted))
        blamed = Counter(who for who, *_ in tally.disagreements)
        found |= {bug: blamed[_target(bug)] for bug in planted}
    return {bug: found[bug] for bug in bugs}


def _target(bug):
    return BUGS[bug][0].partition("/")[0]


def _tamper(bugs, path, text):
    for where, old, new in map(BUGS.get, bugs):
        text = re.sub(old, new, text) if re.match(where, path) else text
    return text
