"""Draws the random plans.

Each plan may use only some of the commands and some of the kinds of step. With everything allowed at once,
steps undo each other, and no plan gets far from where it began.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from sessionwire.spec.behaviour import Flow
from sessionwire.spec.state_model import StateModel
from sessionwire.spec.steps import Send, Via
from sessionwire_conformance.plan import damage, steps
from sessionwire_conformance.plan.planner import Planner, commands_in
from sessionwire_conformance.plan.scope import Scope
from sessionwire_conformance.plan.steps import Plan, Step

_LENGTHS = (1, 2, 2, 3, 3, 4, 4, 6, 6, 8, 12, 30)
_KINDS_OF_EVENT = 12
_KINDS_OF_WORK = 16


@dataclass
class _Draft:
    """A plan as it is being drawn, with what it may use."""

    commands: dict[str, float]
    connections: int
    variety: float
    capability: str | None
    stay_open: bool
    steps: list[Step] = field(default_factory=list)
    joined: set[int] = field(default_factory=lambda: {0})
    after: str = ""
    """What has just happened."""


class Explorer:
    def __init__(self, scope: Scope, planner: Planner) -> None:
        self._scope, self._planner, self._random = scope, planner, planner.random
        self._survey, self._spec = scope.survey, scope.survey.spec
        self._played = Counter(
            step.command for each in scope.scenarios.values() for step in each.steps if isinstance(step, Send)
        )
        self._played.pop(self._spec.behaviour.connection.barrier or "", None)
        self._weights = self._weigh_commands()
        self._pairs = Counter[tuple[str, str]]()
        """How often each command has been drawn straight after each happening."""
        self._capabilities = Counter(self._optional(rule.capability) for rule in scope.rules.values())
        self._moves: dict[Callable[[_Draft], None], float] = {
            self._command: 6,
            self._midway: 3,
            self._race: 3,
            self._resume: 2,
            self._reconnect: 1.5,
            self._settle: 1.5,
            self._move_on: 1,
            self._flurry: 0.7,
            self._request: 0.4,
            self._misplaced: 0.4,
            self._garbage: 0.3,
            self._damaged: 0.2,
            self._stall: 0.2,
        }
        self._builds = (
            self._history,
            self._backlog,
            self._streams,
            self._churn,
            self._age,
            self._readers,
            self._churn,
        )
        self._built = 0

    def plan(self, build_seconds: float = 0) -> Plan:
        """An opening, steps of some kinds, and then the closing checks. The opening may build up state."""
        draft, chance = self._draft(), self._random.random
        length = self._random.choice(_LENGTHS)
        if build_seconds and draft.commands:
            self._build(draft, build_seconds)
            length = min(length, 8)
        elif chance() < 0.2 or not draft.commands:
            self._scenario(draft)
        elif chance() < 0.7:
            self._midway(draft)  # Most of what goes wrong does so while work is under way.
        moves = {move: weight for move, weight in self._moves.items() if chance() < 0.6} or self._moves
        for move in self._random.choices(
            list(moves), list(moves.values()), k=length if draft.commands else 0
        ):
            move(draft)
        if draft.commands and chance() < 0.3:  # What may end a connection is best tried when it has a past.
            draft.stay_open = False
            self._random.choice(
                (self._garbage, self._damaged, self._damaged, self._misplaced, self._command)
            )(draft)
        rules = self._spec.behaviour.rules
        closing = [
            replace(step, awkward=self._planner.awkward(draft.variety))
            for step in self._scope.epilogue
            if self._suits(rules[step.rule].capability, draft)
        ]
        return (*draft.steps, steps.Audit(), *closing)

    # What a plan may use.

    def _optional(self, capability: str | None) -> str | None:
        return None if capability is None or self._spec.capabilities[capability].required else capability

    def _weigh_commands(self) -> dict[str, float]:
        """Commands that do work, change state or are much talked about come up most."""
        spec, scope = self._spec, self._scope
        played = self._played
        stateful = {
            name
            for rule in scope.rules.values()
            if isinstance(rule.definition, Flow | StateModel)
            for name in commands_in(rule)
        }
        once = {
            name for name in scope.commands if not self._survey.welcomes(self._survey.working_state, name)
        }
        weights = {
            name: 1 + 4 * bool(spec.commands[name].effect) + (name in stateful) + min(played[name] / 4, 2)
            for name in scope.commands
        }
        return weights | dict.fromkeys(once, 0.1)

    def _suits(self, capability: str | None, draft: _Draft) -> bool:
        return self._optional(capability) in (None, draft.capability)

    def _all_commands(self, draft: _Draft) -> list[str]:
        """Those that the plan could have been given."""
        return [name for name in self._weights if self._suits(self._spec.commands[name].capability, draft)]

    def _draft(self) -> _Draft:
        """A plan keeps to one optional capability, so that its models know of all that it does."""
        chosen = self._random.choices(list(self._capabilities), list(self._capabilities.values()))[0]
        capability = None if None in self._capabilities and self._random.random() < 0.4 else chosen
        offered = {
            name: weight * (2 if own == capability else 1)
            for name, weight in self._weights.items()
            if (own := self._optional(self._spec.commands[name].capability)) in (None, capability)
        }
        share, heaviest = self._random.choice((0.15, 0.3, 0.6)), max(offered.values(), default=1)
        commands = {
            name: weight
            for name, weight in offered.items()
            if self._random.random() < share + 0.7 * (weight / heaviest) ** 2
        }
        connections = self._random.choice((1, 1, 2, 2, 2, 3, 4))
        variety, stay_open = self._random.choice((0.2, 0.5, 0.8, 1)), self._random.random() < 0.75
        return _Draft(commands or offered, connections, variety, capability, stay_open)

    # Parts of steps.

    def _slot(self, draft: _Draft) -> int:
        """A connection. A new one mostly begins by joining the first one's stream."""
        slot = self._random.randrange(draft.connections)
        if slot not in draft.joined and self._random.random() < 0.8:
            draft.steps += [steps.Resume(conn=slot, log=log) for log in self._logs(draft)[:1]]
        draft.joined.add(slot)
        return slot

    def _logs(self, draft: _Draft) -> list[str]:
        """Those of the plan's own capability come first."""
        capabilities = {
            log.name: self._optional(self._spec.commands[log.resume].capability) for log in self._scope.logs
        }
        own = [name for name, capability in capabilities.items() if capability in (None, draft.capability)]
        return sorted(own, key=lambda name: capabilities[name] is None)

    def _send(self, draft: _Draft, conn: int, wait: bool = True) -> steps.Send:
        """Of two commands, the one that has less often followed what has just happened."""
        two = self._random.choices(list(draft.commands), list(draft.commands.values()), k=2)
        command = min(two, key=lambda name: self._pairs[draft.after, name] / draft.commands[name])
        self._pairs[draft.after, command] += 1
        draft.after = command
        return self._planner.send(command, draft.variety, conn=conn, wait=wait, stay_open=draft.stay_open)

    def _work(self, draft: _Draft, conn: int, variety: float) -> steps.Send:
        """The command that is likeliest to set the server to work."""
        names = self._all_commands(draft)
        weights = [
            self._weights[name] ** 5 * (1 + self._played[name]) ** 2 * (1 + 9 * (name in draft.commands))
            for name in names
        ]
        return self._planner.send(
            self._random.choices(names, weights)[0], variety, conn=conn, odd_id=0, stay_open=True
        )

    def _reading(self, draft: _Draft, conn: int, wait: bool = True) -> list[Step]:
        """From the start, from near it, from near the end, or from anywhere."""
        draw = self._random.randrange
        cursor = self._random.choice((0, 0, draw(12), -1, -1 - draw(4), draw(1000)))
        stream = self._random.choice((0, 0, 0, -1, draw(8)))
        logs = self._logs(draft)
        return [
            steps.Resume(conn=conn, log=log, stream=stream, cursor=cursor, wait=wait)
            for log in self._random.sample(logs, min(len(logs), 1))
        ]

    # Kinds of step.

    def _command(self, draft: _Draft) -> None:
        slot = self._slot(draft)
        draft.steps.append(self._send(draft, slot, wait=self._random.random() < 0.8))

    def _midway(self, draft: _Draft) -> None:
        """Start some work, and act the moment that it reaches some point."""
        slot, point = self._slot(draft), self._random.randint(1, _KINDS_OF_EVENT)
        other = self._slot(draft)
        listen = steps.Listen(conn=slot, frames=point, kinds=self._random.random() < 0.75)
        draft.steps += [self._work(draft, slot, max(draft.variety, 0.8)), listen]
        draft.after = f"point {point}"
        act = self._random.choice(
            (self._command, self._command, self._race, self._resume, self._reconnect, self._move_on)
        )
        if act == self._command:
            draft.steps.append(self._send(draft, other))
        else:
            act(draft)

    def _race(self, draft: _Draft) -> None:
        """In one write on each connection, with the connections one straight after another."""
        slots = [self._slot(draft) for _ in range(self._random.choice((2, 2, 2, 3, 5)))]
        racing: list[Step] = [self._send(draft, slot) for slot in slots]
        if self._random.random() < 0.25:
            racing[1] = replace(racing[0], conn=slots[1])
        elif self._random.random() < 0.25 and draft.connections > 1:
            place = self._random.randrange(len(racing) + 1)
            racing[place:place] = self._reading(draft, draft.connections)
        draft.steps.append(steps.Together(steps=tuple(racing)))

    def _resume(self, draft: _Draft) -> None:
        slot = self._random.randrange(draft.connections + 1)
        draft.joined.add(slot)
        draft.steps += self._reading(draft, slot, wait=self._random.random() < 0.8)
        draft.after = "resume"

    def _reconnect(self, draft: _Draft) -> None:
        slot = self._slot(draft)
        if self._random.random() < 0.3:
            draft.steps.append(self._send(draft, slot, wait=False))
        draft.steps.append(steps.Drop(conn=slot, abruptly=self._random.random() < 0.5))
        draft.steps += self._reading(draft, slot)
        draft.after = "drop"

    def _move_on(self, draft: _Draft) -> None:
        """Turn to a new stream with a command unanswered."""
        slot = self._slot(draft)
        draft.steps.append(self._send(draft, slot, wait=False))
        resumes = [log.resume for log in self._scope.logs if log.name in self._logs(draft)[:1]]
        draft.steps += [self._planner.send(name, 0, conn=slot) for name in resumes]

    def _settle(self, draft: _Draft) -> None:
        slot = self._slot(draft)
        draft.after = "end"
        draft.steps += [steps.Settle(), self._send(draft, slot)]

    def _flurry(self, draft: _Draft) -> None:
        slot = self._slot(draft)
        send = self._send(draft, slot, wait=self._random.random() < 0.5)
        draft.steps.append(steps.Repeat(steps=(send,), times=self._random.choice((2, 3, 5, 12)), seconds=3))

    def _request(self, draft: _Draft) -> None:
        contracts = self._spec.contracts
        own = [n for n in self._planner.requestable if self._suits(contracts[n].capability, draft)]
        draft.steps += [self._planner.request(name) for name in self._random.sample(own, min(len(own), 1))]

    def _misplaced(self, draft: _Draft) -> None:
        """Any command in any state, on a connection of its own or on one that is in use."""
        slot = self._random.choice((self._slot(draft), draft.connections + 1))
        command, state = self._random.choice(list(self._weights)), self._random.choice(self._survey.states)
        if self._suits(self._spec.commands[command].capability, draft):
            draft.steps.append(self._planner.send(command, draft.variety, conn=slot, state=state))
            draft.after = "refusal"

    def _garbage(self, draft: _Draft) -> None:
        if any(refusal.when.kind == "malformed" for refusal in self._spec.behaviour.connection.refusals):
            slot, sample = self._slot(draft), self._random.choice(["truncated", *damage.NOT_COMMANDS])
            draft.steps.append(steps.Garbage(conn=slot, sample=sample))
            draft.after = "refusal"

    def _damaged(self, draft: _Draft) -> None:
        send = self._send(draft, self._slot(draft))
        record, tag = self._survey.variants(send.command)[send.variant], (self._spec.transport.discriminator,)
        ways = [
            way for way in damage.damages(self._survey, send.command, record) if way[0] not in damage.LARGE
        ]
        how, path = self._random.choice([*ways, ("unknown_tag", tag)])
        draft.after = "refusal"
        draft.steps += [replace(send, damage=how, damaged=path), self._send(draft, send.conn)]
        # Nothing says what state that leaves the connection in, so little more could be judged on it.
        draft.steps += [steps.Drop(conn=send.conn), *self._reading(draft, send.conn)]

    def _stall(self, draft: _Draft) -> None:
        slot = self._slot(draft)
        draft.steps.append(steps.Stall(conn=slot))
        draft.joined.discard(slot)

    def _scenario(self, draft: _Draft) -> None:
        """The steps after it go on with its connections."""
        rules = self._spec.behaviour.rules
        calm = [
            rule
            for rule in self._scope.scenarios
            if not self._planner.disturbs(rule)
            and self._suits(rules[rule].capability, draft)
            # One that only makes HTTP requests starts no work for the commands after it to meet.
            and any(isinstance(step, Send | Via) for step in self._survey.steps[rule])
        ]
        own = [rule for rule in calm if rules[rule].capability == draft.capability] or calm
        draft.steps += [self._planner.play(rule) for rule in self._random.sample(own, min(len(own), 1))]

    # Building up state.

    def _build(self, draft: _Draft, seconds: float) -> None:
        """The first of each kind is the plainest and the largest."""
        first, ending_open = self._built < len(self._builds), draft.stay_open
        draft.stay_open = True
        repeat = self._builds[self._built % len(self._builds)](draft, 0 if first else draft.variety)
        self._built += 1
        times = repeat.times if first else self._random.randint(repeat.times // 10 + 2, repeat.times)
        draft.steps.append(
            replace(
                repeat, times=times, seconds=seconds if first or self._random.random() < 0.3 else seconds / 2
            )
        )
        draft.after, draft.stay_open = "build", ending_open
        own = self._all_commands(draft)
        for cursor in (2, 9, self._random.randrange(1000), -2):  # Among them, where positions gain a digit.
            draft.steps += [
                steps.Resume(conn=draft.connections, log=log, cursor=cursor) for log in self._logs(draft)[:1]
            ]
            draft.steps.append(self._send(draft, 0))
        harmless = [name for name in own if self._weights[name] >= 1 and not self._spec.commands[name].effect]
        resumes = {log.resume for log in self._scope.logs}
        draft.steps += [
            self._planner.send(name, draft.variety, stay_open=ending_open)
            for name in self._random.sample(harmless, len(harmless))
            if name not in resumes
        ]

    def _history(self, draft: _Draft, variety: float) -> steps.Repeat:
        """One piece of work after another."""
        return steps.Repeat(steps=(self._work(draft, 0, variety), steps.Settle()), times=300)

    def _backlog(self, draft: _Draft, variety: float) -> steps.Repeat:
        """More work while the first goes on."""
        draft.steps += [self._work(draft, 0, 1), steps.Listen(frames=self._random.randint(1, 5), kinds=True)]
        more = replace(self._work(draft, 0, variety), wait=self._random.random() < 0.6)
        return steps.Repeat(steps=(more,), times=150)

    def _streams(self, draft: _Draft, variety: float) -> steps.Repeat:
        """Many streams, each with some work in it."""
        logs = [log for log in self._scope.logs if log.name in self._logs(draft)[:1]]
        fresh: list[Step] = [self._planner.send(log.resume, 0) for log in logs]
        draft.steps += [
            self._work(draft, 0, variety),
            *(self._send(draft, 0) for _ in range(3)),
            steps.Settle(),
        ]
        return steps.Repeat(steps=(*(fresh or [steps.Drop()]), self._work(draft, 0, variety)), times=70)

    def _readers(self, draft: _Draft, variety: float) -> steps.Repeat:
        """Many connections at once."""
        draft.steps.append(self._work(draft, 0, variety))
        reading: list[Step] = [steps.Resume(log=log) for log in self._logs(draft)[:1]]
        return steps.Repeat(steps=tuple(reading or [self._work(draft, 0, variety)]), times=24, spread=True)

    def _age(self, draft: _Draft, variety: float) -> steps.Repeat:
        """Every kind of work, and then nothing but time."""
        command = self._work(draft, 0, variety).command
        draft.steps += [self._planner.send(command, 1, stay_open=True) for _ in range(_KINDS_OF_WORK)]
        return steps.Repeat(steps=(steps.Pause(seconds=1),), times=15)

    def _churn(self, draft: _Draft, variety: float) -> steps.Repeat:
        """Doing and undoing: some work, and then one other command at its plainest."""
        work = self._work(draft, 0, 1 if self._built > len(self._builds) else variety)
        others = {
            name: self._weights[name] ** 2 for name in self._all_commands(draft) if name != work.command
        }
        undo = self._random.choices(list(others), list(others.values())) if others else []
        body = (work, *(self._planner.send(name, 0, stay_open=True) for name in undo))
        return steps.Repeat(steps=body, times=300)
