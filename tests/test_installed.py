"""The product as users get it: installed outside the checkout."""

import os
import shlex
import shutil
import site
import subprocess
import sys
import venv

import pytest

from tests.conformance.command_line import free_port
from tests.manual import ROOT

LEAN = ("--no-deps", "--no-compile")


def run(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def repository_of_the_working_tree(folder):
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in filter(None, listed.split("\0")):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    run("git", "init", "--quiet", cwd=folder)
    run("git", "add", "--all", cwd=folder)
    run(
        "git",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.invalid",
        "commit",
        "-qm",
        "copy",
        cwd=folder,
    )


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout to copy")
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_generate_serve_and_check_all_run(tmp_path, source):
    copy, home, work = tmp_path / "copy", tmp_path / "venv", tmp_path / "work"
    repository_of_the_working_tree(copy)
    requirement = f"git+{copy.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", cwd=copy)
        (requirement,) = (tmp_path / "dist").glob("*.whl")
    venv.create(home)
    python, program = home / "bin/python", home / "bin/sessionwire"
    run(sys.executable, "-m", "pip", "--python", python, "install", *LEAN, requirement, cwd=tmp_path)
    shutil.rmtree(copy)
    # Borrow the dependencies. A folder named in a .pth file does not bring its own, so not the checkout.
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(os.linesep.join(site.getsitepackages()))

    work.mkdir()
    origins = "import sessionwire as a, sessionwire_server as b; print(a.__file__, b.__file__)"
    assert run(python, "-c", origins, cwd=work).count(str(packages)) == 2
    run(program, "generate", "--check", "--out", ROOT / "generated", cwd=work)
    run(program, "generate", "graphql-transport-ws", "--out", "other", "--target", "schema", cwd=work)
    for page in ("access/sign_in.html", "surfaces/console/static/console.js"):
        assert (packages / "sessionwire_server" / page).is_file()
    port = free_port()
    serve = shlex.join([str(program), "serve", "--port", str(port), "--store", str(tmp_path / "journal.db")])
    flags = ("--rule", "core.run.answers", "--plans", 0)
    assert "1 passed, 0 failed" in run(
        program, "check", f"ws://127.0.0.1:{port}", "--run", serve, *flags, cwd=work
    )


def test_help_loads_no_generator_suite_or_server():
    script = "import sys, sessionwire.cli\ntry: sessionwire.cli.main()\nfinally: print(*sys.modules)"
    loaded = set(run(sys.executable, "-c", script, "--help", cwd=ROOT).split())
    heavy = {
        "sessionwire.emit",
        "sessionwire.spec",
        "sessionwire_conformance",
        "sessionwire_server",
        "pydantic",
    }
    assert "sessionwire.cli.check" in loaded
    assert not loaded & heavy
