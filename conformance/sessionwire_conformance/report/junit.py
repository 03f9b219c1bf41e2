"""The JUnit XML report: a test case for each rule."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from sessionwire_conformance.report.conversation import as_text, printable, remarks
from sessionwire_conformance.results import Report, RuleResult


def render(report: Report) -> str:
    suite = Element("testsuite", name=f"sessionwire {report.spec}", time=f"{report.seconds:.2f}")
    suite.set("timestamp", f"{report.date:%Y-%m-%dT%H:%M:%S}")  # The format has no zone. It is UTC.
    properties = SubElement(suite, "properties")
    for name, value in (("target", printable(report.target)), ("seed", str(report.seed))):
        SubElement(properties, "property", name=name, value=value)
    for rule in report.rules:
        _add_case(suite, report, rule)
    if report.exit_code == 2:
        case = SubElement(suite, "testcase", classname=report.spec, name="the run itself")
        SubElement(case, "error", message=printable(report.incomplete or ""))
    if lines := remarks(report):
        SubElement(suite, "system-out").text = "\n".join(lines)
    counted = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    suite.attrib.update({name: str(len(suite.findall(path))) for name, path in counted.items()})
    suites = Element("testsuites")
    suites.append(suite)
    indent(suites)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(suites, encoding="unicode")}\n'


def _add_case(suite: Element, report: Report, rule: RuleResult) -> None:
    """A case fails only if it fails the run, so a SHOULD or a known failure is skipped, with its trace."""
    case = SubElement(suite, "testcase", classname=report.spec, name=printable(rule.id))
    message = printable(rule.message or "")
    if len(rule.findings) > 1:
        message += f" (the first of {len(rule.findings)} causes)"
    if rule.fails_the_run:
        SubElement(case, "failure", message=message, type=rule.level).text = as_text(rule, report)
    elif rule.status != "passed":
        SubElement(case, "skipped", message=f"{rule.verdict}: {message}")
        if rule.finding:
            SubElement(case, "system-out").text = as_text(rule, report)
