"""Installs peers on demand into the tests' cache, at pinned versions. The npm pins are in package.json."""

import subprocess
import sys
import tarfile

from tests import node
from tests.cache import cached_folder

PINS = {
    "agent-client-protocol": "1.1.0",
    "ariadne": "1.1.1",
    "graphql-core": "3.3.2",
    "hypothesis": "6.177.3",
    "schemathesis": "4.32.5",
    "strawberry-graphql": "0.347.0",
}


def version(package):
    return (node.pins() | PINS)[package]


def python_packages(*names):
    """A folder for PYTHONPATH that holds these packages."""
    pins = [f"{name}=={PINS[name]}" for name in sorted(names)]
    return _cached(pins, lambda folder: _pip("install", "--target", folder, *pins))


def python_source(name):
    """The unpacked source archive of a package."""
    pin = f"{name}=={PINS[name]}"

    def unpack(folder):
        _pip("download", "--no-deps", "--no-binary", name, "--dest", folder, pin)
        with tarfile.open(next(folder.glob("*.tar.gz"))) as archive:
            archive.extractall(folder / "source", filter="data")

    return next((_cached(["source", pin], unpack) / "source").iterdir())


def _cached(key, fill):
    return cached_folder("pip", repr((key, sys.implementation.cache_tag)), fill)


def _pip(*args):
    command = [sys.executable, "-m", "pip", "--disable-pip-version-check", *map(str, args)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=600)
    assert done.returncode == 0, f"pip exited with {done.returncode}:\n{done.stdout}{done.stderr}"
