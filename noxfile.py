"""Project tasks. `nox -l` lists them, and `nox` alone runs the tests."""

import shlex
import socket
import tempfile
from pathlib import Path

import nox

nox.options.sessions = ["tests"]
nox.options.reuse_venv = "yes"


def install(session: nox.Session, target: str = ".") -> None:
    session.install("--constraint", "constraints.txt", "--editable", target)


@nox.session
def generate(session: nox.Session) -> None:
    """Write generated/ from spec/. Arguments after `--` go to `sessionwire generate`."""
    install(session)
    session.run("sessionwire", "generate", *session.posargs)


@nox.session
def demo(session: nox.Session) -> None:
    """Generate, start the reference server, check it, and print the result."""
    install(session)
    session.run("sessionwire", "generate")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "project")
        (root / "docs").mkdir(parents=True)
        (root / "docs/notes.txt").write_text("A file for the pickers to find.\n")
        serve = [
            "sessionwire",
            "serve",
            "--port",
            str(port),
            "--root",
            str(root),
            "--store",
            f"{folder}/journal.db",
        ]
        check = ["sessionwire", "check", f"ws://127.0.0.1:{port}", "--run", shlex.join(serve)]
        session.run(*check, "--allow", "disrupts", "--plans", "40", *session.posargs)


@nox.session
def tests(session: nox.Session) -> None:
    """Lint, check types, imports and generated/, and run the tests. Arguments after `--` go to pytest."""
    install(session, ".[dev]")
    # The tests start hundreds of processes, and each would compile our source again.
    session.env["PYTHONDONTWRITEBYTECODE"] = ""
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")
    session.run("mypy")
    session.run("lint-imports")
    session.run("sessionwire", "generate", "--check")
    session.run("pytest", "-q", "--numprocesses", "3", "--dist", "worksteal", *session.posargs)


@nox.session
def detection(session: nox.Session) -> None:
    """Measure the suite: every planted fault, false alarms and, with no arguments, the blind rounds."""
    install(session, ".[dev]")
    session.run("python", "-m", "benchmarks.detection", *session.posargs)
    if not session.posargs:
        session.run("python", "-m", "benchmarks.blind")


@nox.session
def blind(session: nox.Session) -> None:
    """Measure the suite on servers and faults that were written without sight of the rules."""
    install(session, ".[dev]")
    session.run("python", "-m", "benchmarks.blind", *session.posargs)


@nox.session
def peers(session: nox.Session) -> None:
    """Check other people's servers, and replay each finding. Arguments after `--` name some."""
    install(session, ".[dev]")
    session.run("python", "-m", "tests.peers", *session.posargs)


@nox.session
def agents(session: nox.Session) -> None:
    """Check the server with real ACP agents behind it, on a mock model. Arguments after `--` name some."""
    install(session, ".[dev]")
    session.run("python", "-m", "tests.agents", *session.posargs)


@nox.session
def kills(session: nox.Session) -> None:
    """Kill one server, and then three nodes, under load, and look for anything acknowledged and lost."""
    install(session, ".[dev]")
    for arguments in [session.posargs] if session.posargs else [[], ["--nodes", "3"]]:
        session.run("python", "-m", "benchmarks.kills", *arguments)


@nox.session
def console(session: nox.Session) -> None:
    """Build the browser console from console/ into the server's package."""
    install(session)
    session.run("python", "-m", "console.build", *session.posargs)


@nox.session
def docs(session: nox.Session) -> None:
    """Build the site into site/: the manual, the protocol and the other bundled specs."""
    install(session)
    others = sorted(path.name for path in Path("spec").iterdir() if path.is_dir())
    also = [f"--also={name}" for name in others if name != "sessionwire"]
    session.run("sessionwire", "docs", "--manual", ".", *also, "--out", "site", *session.posargs)


@nox.session
def agreement(session: nox.Session) -> None:
    """Compare generated Python, TypeScript and JSON Schema on random specs and frames."""
    install(session, ".[dev]")
    session.run("python", "-m", "benchmarks.agreement", *session.posargs)


@nox.session
def bench(session: nox.Session) -> None:
    """Measure the server beside its peers. `-- --generation` times the generator, and `--journal` reads."""
    install(session, ".[dev]")
    match session.posargs:
        case ["--generation" | "--journal" as flag, *rest]:
            session.run("python", "-m", f"benchmarks.{flag.removeprefix('--')}", *rest)
        case rest:
            session.run("python", "-m", "benchmarks.speed", *rest)
