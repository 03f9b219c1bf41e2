"""Taking what looks like a secret out of text that others will read."""

import re

from sessionwire_server.daemon.secrets import MASK, mask

_PREFIXES = "gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|sk-|[sr]k_live_|npm_|pypi-|hf_|AIza|AKIA|ASIA|swt_"
_SHAPES = re.compile(
    rf"(?<![\w-])(?:{_PREFIXES})[\w-]{{16,}}"
    r"|(?<![\w-])eyJ[\w-]+\.[\w-]+\.[\w-]*"  # a JSON Web Token
    r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----.*?(?:-----END [A-Z ]{0,20}PRIVATE KEY-----|\Z)",
    re.ASCII | re.DOTALL,
)


def redact(text: str, limit: int) -> str:
    """It is cut afterwards, since half a token would no longer look like one."""
    return mask(_SHAPES.sub(MASK, text))[:limit]
