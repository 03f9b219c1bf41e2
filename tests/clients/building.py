"""Generates packages for the tests of clients."""

import asyncio
import importlib
import sys
from pathlib import Path

from sessionwire.emit import python, typescript
from sessionwire.emit.python.names import package_name
from tests import node
from tests.emit.typescript_harness import STRICTEST

HERE = Path(__file__).parent


def run(coroutine):
    return asyncio.run(asyncio.wait_for(coroutine, 120))


def write(files, folder):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, encoding="utf-8")
    return folder


def python_package(spec, folder):
    """The package, imported with its `client` and `handler`."""
    name = package_name(spec.name)
    sys.path.insert(0, str(write(python.emit(spec), folder)))
    try:
        for loaded in [module for module in sys.modules if module.partition(".")[0] == name]:
            del sys.modules[loaded]
        importlib.import_module(f"{name}.client")
        importlib.import_module(f"{name}.handler")
    finally:
        sys.path.remove(str(folder))
    return sys.modules[name]


def typescript_package(spec, folder, **sources):
    """Compiled, with any further `sources`, and with `ws` where Node will find it."""
    write(typescript.emit(spec) | {f"src/{name}.ts": text for name, text in sources.items()}, folder)
    node.tsc(*STRICTEST, cwd=folder)
    (folder / "node_modules").symlink_to(node.install("ws") / "node_modules")
    return folder


def script(package, name, *arguments):
    """Run one of this folder's scripts inside a package."""
    (package / name).write_bytes((HERE / name).read_bytes())
    return node.run("node", name, *arguments, cwd=package)
