"""Failing plans kept on disk, so that the next run plays them first."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from sessionwire_conformance.drive.venue import Venue, Venues
from sessionwire_conformance.known import Fault
from sessionwire_conformance.plan import steps
from sessionwire_conformance.plan.survey import Survey

FORMAT = 1


class SavedFailures:
    """Plans are symbolic, so they hold no secret. A folder that cannot be written is only noted."""

    def __init__(self, folder: Path | None, venues: Venues, notes: list[str]) -> None:
        spec = next(iter(venues.values())).scope.survey.spec
        self._folder = folder / (spec.parent or spec).name if folder else None
        self._venues = venues
        self._notes = notes

    def _path(self, fault: Fault) -> Path:
        assert self._folder is not None
        digest = hashlib.sha256(fault.cause.encode(errors="backslashreplace")).hexdigest()[:10]
        return self._folder / f"{_stem(fault.rule)}{f'@{digest}' if fault.cause else ''}.json"

    def load(self) -> dict[Fault, tuple[Venue, steps.Plan]]:
        plans = {}
        rules = {_stem(rule): rule for venue in self._venues.values() for rule in venue.scope.rules}
        for path in sorted(self._folder.glob("*.json")) if self._folder else ():
            if not (rule := rules.get(path.stem) or rules.get(path.stem.rpartition("@")[0])):
                continue
            try:
                data = json.loads(path.read_bytes())
                if data["format"] != FORMAT:
                    raise ValueError
                venue, plan = self._venues.get(data.get("endpoint")), steps.plan_from_json(data["plan"])
                if venue is None:
                    continue  # It is for an endpoint that this run leaves alone.
                if not all(self._fits(venue.scope.survey, step) for step in steps.flattened(plan)):
                    raise ValueError
                plans[Fault(rule, str(data.get("cause", "")))] = venue, plan
            except (OSError, ValueError, KeyError, TypeError, AttributeError):
                self._notes.append(f"passed over {path}: it is not a plan for this spec")
        return plans

    def _fits(self, survey: Survey, step: steps.Step) -> bool:
        spec = survey.spec
        if getattr(step, "state", None) not in (None, *survey.states):
            return False
        match step:
            case steps.Begin():
                return type(step.node) is int
            case steps.Send():
                return step.command in spec.commands and step.variant < len(survey.variants(step.command))
            case steps.Request() | steps.Probe():
                return step.contract in spec.contracts
            case steps.Resume():
                return any(log.name == step.log for log in spec.behaviour.logs)
            case steps.Play():
                return step.rule in spec.behaviour.rules
        return True

    def save(self, fault: Fault, venue: Venue, plan: steps.Plan) -> None:
        if self._folder is None:
            return
        place = {"endpoint": venue.endpoint} if venue.endpoint else {}
        text = json.dumps(
            {"format": FORMAT, **fault._asdict(), **place, "plan": steps.plan_to_json(plan)}, indent=1
        )
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._path(fault).write_text(text + "\n")
        except OSError as error:
            self._notes.append(
                f"could not save the plan for {fault.rule} in {self._folder}: {error.strerror}"
            )

    def discard(self, fault: Fault) -> None:
        with suppress(OSError):
            self._path(fault).unlink()


def _stem(rule: str) -> str:
    return rule.replace("/", "_")
