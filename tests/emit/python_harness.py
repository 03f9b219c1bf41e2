"""Generates a spec's Python package and imports it."""

import importlib.util
import sys
import uuid

from sessionwire.emit import render


def write_package(spec, folder):
    for name, text in render(spec, "python").items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return next(folder.glob("*_protocol"))


def import_package(spec, folder):
    write_package(spec, folder)
    return import_written(folder)


def import_written(folder):
    name = f"generated_{uuid.uuid4().hex}"
    found = importlib.util.spec_from_file_location(name, next(folder.glob("*_protocol")) / "__init__.py")
    sys.modules[name] = package = importlib.util.module_from_spec(found)
    found.loader.exec_module(package)
    return package
