"""The built console, and how it is served."""

import shutil

from console import build
from tests.console.page import serving


def test_the_bundle_is_what_the_source_builds(tmp_path):
    built = build.build()
    assert not build.stale(built), "run `nox -s console`"
    assert b"Permission is hereby granted" in built["licenses.txt"]
    copy = shutil.copytree(build.STATIC, tmp_path / "static")
    (copy / "console.js").write_text("")
    assert build.stale(built, copy) == ["console.js"]


def test_the_page_has_a_strict_policy_and_is_cached_until_it_changes(tmp_path):
    with serving(tmp_path) as server:
        policy = server.get("/").headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
        script = server.get("/console/console.js")
        assert script.content == (build.STATIC / "console.js").read_bytes()
        again = server.get("/console/console.js", headers={"if-none-match": script.headers["etag"]})
        assert again.status_code == 304
