"""Failing plans kept on disk, so that the next run plays them first."""

import json
from contextlib import suppress
from pathlib import Path

from sessionwire_conformance.drive.venue import Venue, Venues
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

    def _path(self, rule: str) -> Path:
        assert self._folder is not None
        return self._folder / f"{rule.replace('/', '_')}.json"

    def load(self) -> dict[str, tuple[Venue, steps.Plan]]:
        plans = {}
        rules = [rule for venue in self._venues.values() for rule in venue.scope.rules]
        for rule in rules if self._folder and self._folder.is_dir() else ():
            try:
                data = json.loads(self._path(rule).read_bytes())
                if data["format"] != FORMAT:
                    raise ValueError
                venue, plan = self._venues.get(data.get("endpoint")), steps.plan_from_json(data["plan"])
                if venue is None:
                    continue  # It is for an endpoint that this run leaves alone.
                if not all(self._fits(venue.scope.survey, step) for step in plan):
                    raise ValueError
                plans[rule] = venue, plan
            except FileNotFoundError:
                continue
            except (OSError, ValueError, KeyError, TypeError, AttributeError):
                self._notes.append(f"passed over {self._path(rule)}: it is not a plan for this spec")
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

    def save(self, rule: str, venue: Venue, plan: steps.Plan) -> None:
        if self._folder is None:
            return
        place = {"endpoint": venue.endpoint} if venue.endpoint else {}
        text = json.dumps(
            {"format": FORMAT, "rule": rule, **place, "plan": steps.plan_to_json(plan)}, indent=1
        )
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._path(rule).write_text(text + "\n")
        except OSError as error:
            self._notes.append(f"could not save the plan for {rule} in {self._folder}: {error.strerror}")

    def discard(self, rule: str) -> None:
        with suppress(OSError):
            self._path(rule).unlink()
