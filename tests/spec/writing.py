"""Small specs, written to a temporary folder."""

import textwrap

from sessionwire.spec import SpecError, load

HEADER = "sessionwire: 1\nname: demo\nversion: 1.0.0\n"


def write_spec(folder, body, name="spec.yaml"):
    """The header goes last, so that line numbers are those of `body`."""
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(body).strip("\n") + "\n" + HEADER, encoding="utf-8")
    return path


def spec_of(folder, body):
    return load(write_spec(folder, body))


def problems_of(source):
    try:
        load(source)
    except SpecError as error:
        return list(error.problems)
    return []
