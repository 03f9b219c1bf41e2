"""Reports, known failures, saved failures, the pytest helper and the CI recipe."""

import json
import os
import shlex
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from sessionwire.spec import load
from tests.conformance.command_line import free_port, having, rules_in, sessionwire
from tests.conformance.jobs_server import jobs_server
from tests.manual import blocks
from tests.server.running import environment, serve_command
from tests.spec.writing import write_spec

# Leaves out the log, which this server makes no attempt at, and the timeout, which takes ten seconds.
RULES = (
    "replies.*",
    "connection.bad_frame",
    "connection.too_early",
    "start.*",
    "job.*",
    "progress.*",
    "names.*",
)


@pytest.fixture
def faults():
    return set()


@pytest.fixture
def check(tmp_path, jobs_folder, faults):
    def run(*flags):
        spec = ("--spec", jobs_folder, "--set", "token=hunter22", "--set", "timeout=30", "--allow", "spends")
        only = [word for rule in RULES for word in ("--rule", rule)]
        done = sessionwire(
            "check",
            url,
            *spec,
            *only,
            "--plans",
            0,
            "--seed",
            1,
            "--report",
            "json:r.json",
            *flags,
            cwd=tmp_path,
        )
        return done, rules_in(tmp_path / "r.json")

    with jobs_server(faults) as url:
        yield run


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


def test_a_finding_is_shown_in_every_report_with_no_secret(tmp_path, check, faults, jobs_folder):
    faults.add("nameless")
    done, rules = check("--report", "junit:r.xml", "--report", "html:r.html")
    assert (done.returncode, having(rules, "failed")) == (1, {"start.names_job"})
    assert "A job that is started is given a name." in done.stdout
    assert rules["start.names_job"]["reproduced"] == {"times": 3, "of": 3}
    sent = [line["frame"] for line in rules["start.names_job"]["trace"] if line["dir"] == "send"]
    assert [(frame["type"], frame.get("token")) for frame in sent] == [("login", "***"), ("start", None)]

    suite = ElementTree.parse(tmp_path / "r.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), suite.get("errors")) == (str(len(rules)), "1", "0")
    assert '-> {"type": "start"' in suite.find("testcase[@name='start.names_job']/failure").text
    page = Page((tmp_path / "r.html").read_text())
    arrows = [attrs["class"] for tag, attrs in page.tags if tag == "li" and "arrow" in attrs["class"]]
    assert arrows == ["arrow send", "arrow recv"] * 2
    assert not any(tag in ("script", "link", "img") for tag, _ in page.tags)
    written = [path.read_text() for path in tmp_path.rglob("*") if path.is_file()]
    assert len(written) == 4
    assert "hunter22" not in "".join([done.stdout, done.stderr, *written])

    (tmp_path / "t.jsonl").write_text(
        "".join(json.dumps(line) + "\n" for line in rules["start.names_job"]["trace"])
    )
    sessionwire("verify", "t.jsonl", "--spec", jobs_folder, "--report", "json:v.json", cwd=tmp_path)
    assert having(rules_in(tmp_path / "v.json"), "failed") == {"start.names_job"}


def test_a_servers_text_stays_text(tmp_path, jobs_folder):
    frame = {"type": "</span><script>alert(1)</script>\x1b[2J\ud83d]]>\x00[/bold]"}
    (tmp_path / "t.jsonl").write_text(json.dumps({"t": 0, "dir": "recv", "frame": frame}))
    reports = ("--report", "junit:r.xml", "--report", "html:r.html")
    done = sessionwire("verify", "t.jsonl", "--spec", jobs_folder, *reports, cwd=tmp_path)
    page = Page((tmp_path / "r.html").read_text())
    shown = "<script>alert(1)</script>\\u001b[2J\\ud83d]]>\\u0000[/bold]"
    for text in (done.stdout, page.text, ElementTree.parse(tmp_path / "r.xml").find(".//failure").text):
        assert shown in text
    assert "script" not in dict(page.tags)


def test_the_printed_command_repeats_a_finding(tmp_path, check, faults):
    faults.add("wrong code")
    done, _ = check()
    (line,) = [line for line in done.stdout.splitlines() if "Repeat with: " in line]
    again = sessionwire(*shlex.split(line.partition("Repeat with: ")[2])[1:], cwd=tmp_path)
    assert again.returncode == 1
    assert "FAILED  connection.bad_frame" in again.stdout


def test_known_failures(tmp_path, check, faults):
    known = tmp_path / "known.txt"
    known.write_bytes("# ours\r\n\r\n connection.bad_frame  # for now\r\n".encode("utf-16"))
    faults.add("wrong code")
    done, rules = check("--known-failures", known)
    assert (done.returncode, having(rules, "known_failure")) == (0, {"connection.bad_frame"})
    faults.add("nameless")
    done, rules = check("--known-failures", known)
    assert (done.returncode, having(rules, "failed")) == (1, {"start.names_job"})
    faults.clear()
    done, rules = check("--known-failures", known)
    assert done.returncode == 0
    assert "connection.bad_frame is listed as a known failure, but passed" in done.stdout
    known.write_text("connection.badframe")
    done, _ = check("--known-failures", known)
    assert done.returncode == 2
    assert "did you mean `connection.bad_frame`?" in done.stderr


def test_a_saved_failure_is_played_first_and_removed_once_fixed(tmp_path, check, faults):
    faults.add("nameless")
    check()
    (saved,) = tmp_path.glob(".sessionwire/failures/jobs/start.names_job*.json")
    assert json.loads(saved.read_text())["format"] == 1
    done, _ = check()
    assert done.stderr.startswith("replaying saved failures: 1 plans")
    assert done.stderr.splitlines()[0].endswith("1 failing")
    faults.clear()
    assert check()[0].returncode == 0
    assert not saved.exists()
    saved.write_text('{"format": 1, "plan": [{"step": "send", "command": "gone"}]}')
    done, _ = check()
    assert done.returncode == 0
    assert "it is not a plan for this spec" in done.stdout


def test_a_python_rule_runs_only_when_its_module_is_named(check, jobs_folder, tmp_path):
    assert check()[1]["names.unique"]["status"] == "skipped"
    results = [
        {"t": 0, "dir": "recv", "frame": {"type": "result", "id": "1", "ok": True, "job": j}} for j in "aba"
    ]
    for count, status in ((1, "not_exercised"), (2, "passed"), (3, "failed")):
        (tmp_path / "t.jsonl").write_text("\n".join(map(json.dumps, results[:count])))
        flags = ("--spec", jobs_folder, "--python-rules", jobs_folder / "rules.py", "--report", "json:v.json")
        sessionwire("verify", "t.jsonl", *flags, cwd=tmp_path)
        assert rules_in(tmp_path / "v.json")["names.unique"]["status"] == status


def run_pytest(folder, code, url):
    (folder / "test_it.py").write_text(code)
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--junitxml", "out.xml"]
    subprocess.run(command, cwd=folder, env=environment(SERVER_URL=url), capture_output=True, timeout=300)
    cases = ElementTree.parse(folder / "out.xml").iter("testcase")
    return {case.get("name"): case[0].tag if len(case) else "passed" for case in cases}


def test_the_pytest_helper_gives_a_test_for_each_rule(tmp_path, server):
    code = blocks("daily-use.md", "python")[0]
    few = code.replace("plans=0", "plans=0, rules=['core.cancel.*', 'core.reload.*']")
    outcomes = run_pytest(tmp_path, few, server.url)
    rules = [rule for endpoint in load("sessionwire").endpoints for rule in endpoint.behaviour.rules]
    assert list(outcomes) == [f"test_protocol[{rule}]" for rule in rules]
    assert outcomes["test_protocol[core.cancel.idle]"] == "passed"
    assert outcomes["test_protocol[core.reload.phases]"] == "skipped"
    assert set(outcomes.values()) == {"passed", "skipped"}


def test_the_pytest_helper_fails_the_rule_that_is_broken_or_all_if_it_cannot_run(tmp_path, jobs_folder):
    code = blocks("daily-use.md", "python")[0].replace('"sessionwire")', f"{str(jobs_folder)!r})")
    code = code.replace("plans=0", "plans=0, rules=['connection.bad_frame', 'replies.*']")
    with jobs_server({"wrong code"}) as url:
        outcomes = run_pytest(tmp_path, code, url)
    assert [name for name in outcomes if outcomes[name] == "failure"] == [
        "test_protocol[connection.bad_frame]"
    ]
    assert set(run_pytest(tmp_path, code, "ftp://127.0.0.1").values()) == {"failure"}


def test_the_ci_recipe(tmp_path):
    steps = yaml.safe_load(blocks("daily-use.md", "yaml")[0])["jobs"]["check"]["steps"]
    (script,) = [step["run"] for step in steps if step.get("name") == "Check"]
    (tmp_path / "known-failures.txt").write_text(blocks("daily-use.md", "text")[0])
    port = free_port()
    variables = environment(
        URL=f"ws://127.0.0.1:{port}/",
        SERVER=shlex.join(serve_command(tmp_path, "--port", port)),
        PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    )
    script += " --rule 'core.cancel.*'"
    done = subprocess.run(["bash", "-c", script], cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert sorted(path.name for path in (tmp_path / "reports").iterdir()) == ["junit.xml", "report.html"]


def test_reports_link_to_the_published_rules(tmp_path):
    write_spec(tmp_path, "docs: https://example.com/spec/\nevents: {a: }")
    (tmp_path / "t.jsonl").write_text('{"t": 0, "dir": "recv", "frame": {}}')
    for flags, site in (((), "https://example.com/spec"), (("--docs", "site"), (tmp_path / "site").as_uri())):
        reports = ("--report", "json:r.json", "--report", "html:r.html")
        done = sessionwire("verify", "t.jsonl", "--spec", "spec.yaml", *reports, *flags, cwd=tmp_path)
        url = f"{site}/rules.html#rule-shapes.events"
        assert url in done.stdout
        assert rules_in(tmp_path / "r.json")["shapes.events"]["url"] == url
        assert ("a", {"href": url}) in Page((tmp_path / "r.html").read_text()).tags
