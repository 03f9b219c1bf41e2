"""What a site is made of: chapters, their pages, and the parts of a page that can be linked to."""

import posixpath
from dataclasses import dataclass
from urllib.parse import quote


class SiteError(Exception):
    """The site cannot be built. Nothing has been written."""


@dataclass
class Section:
    """A heading, or a table row that has an anchor, with the words under it."""

    anchor: str
    title: str
    level: int
    """That of the heading; 0 for a row."""
    kind: str = ""
    """`command`, `rule` and so on, for an item of a spec."""
    text: str = ""


@dataclass(kw_only=True)
class Document:
    path: str
    title: str
    label: str
    """Its name in the menu."""
    html: str
    sections: list[Section]
    group: str = ""
    """The heading that it comes under in the menu."""
    listed: bool = True
    searched: bool = True

    @property
    def outline(self) -> list[tuple[Section, list[Section]]]:
        """Each second-level heading with the third-level ones under it."""
        found: list[tuple[Section, list[Section]]] = []
        for section in self.sections:
            if section.level == 2:
                found.append((section, []))
            elif section.level == 3 and found:
                found[-1][1].append(section)
        return found


@dataclass
class Chapter:
    """The manual, or one spec."""

    title: str
    documents: list[Document]


def relative(origin: str, target: str) -> str:
    """The URL by which one file of the site reaches another."""
    return quote(posixpath.relpath(f"/{target}", posixpath.dirname(f"/{origin}")), errors="backslashreplace")
