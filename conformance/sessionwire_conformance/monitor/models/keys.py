"""The keys of one model, as one trace comes to them: which are judged, and what is known of each at first."""

from collections import OrderedDict
from collections.abc import Hashable
from typing import Any

from sessionwire.spec.state_model import WRITES, StateModel
from sessionwire_conformance.monitor.ledger import Ledger
from sessionwire_conformance.monitor.models.operations import ANYTHING, BEFORE_ALL, Cell, comparable
from sessionwire_conformance.monitor.models.queues import QueueCell
from sessionwire_conformance.monitor.models.store import ModelStore
from sessionwire_conformance.monitor.models.values import ValueCell, Write
from sessionwire_conformance.monitor.observed import key_of

_KEPT_KEYS = 20_000
_OUTSIDER = "a command of another capability may have changed the state"


class Keys:
    def __init__(
        self, rule: str, model: StateModel, store: ModelStore, ledger: Ledger, recorded: bool
    ) -> None:
        self.touched: OrderedDict[Hashable, Cell] = OrderedDict()
        """Those that this trace has written, or asked about by name."""
        self._rule, self._model, self._ledger = rule, model, ledger
        self._table, self._tick = store.tables[rule], store.tick
        self._is_queue = model.is_queue
        self._needs_start = any(clause.verb == "start" for clause in model.clauses)
        self._can_change = any(clause.verb in WRITES for clause in model.clauses)
        self._lenient = recorded and self._can_change

    def cell(self, key: Any, own: bool = True, starting: bool = False) -> Cell | None:
        """None if the key is not judged. A key is not `own` if this trace only saw it among others."""
        table, slot = self._table, key_of(key)
        if (cell := table.cells.get(slot)) is None:
            if self._needs_start and not starting:
                return None
            cell = table.cells[slot] = self._new_cell(key, starting)
            if len(table.cells) > _KEPT_KEYS:
                self._drop(next(iter(table.cells)))
                self._ledger.unjudged[self._rule, f"only the last {_KEPT_KEYS:,} keys are kept"] += 1
            cell.owned = own
        if table.has_outsider and not cell.owned:  # Nobody would be told that an outsider changed it.
            cell.reset(self._tick())
        if own:
            self.touched[slot], cell.owned = cell, True
        cell.lenient |= self._lenient and (own or not cell.owned)
        return cell if cell.judged else None

    def _new_cell(self, key: Any, started: bool) -> Cell:
        strays = self._table.strays
        if self._is_queue:
            return QueueCell(key=key, strays=strays, started=started)
        known = self._model.starts_known and self._table.complete and not self._lenient
        first = comparable(self._model.initially) if known else ANYTHING
        return ValueCell(key=key, strays=strays, writes=[Write(first, BEFORE_ALL, BEFORE_ALL)])

    def _drop(self, slot: Hashable) -> None:
        self.touched.pop(slot, None)
        self._table.cells.pop(slot).abandon()
        self._table.complete = False

    def restarted(self) -> None:
        """The server may have forgotten anything."""
        for slot in list(self._table.cells):
            self._drop(slot)

    def outsider(self, reported: bool) -> None:
        """This trace has sent something that may change its keys, now or later."""
        if not self._can_change:
            return
        self._lenient = self._table.has_outsider = True
        cells = set(self.touched.values())
        self.touched.clear()
        if self._model.clauses[0].per is None:  # Every plan has the one key.
            whole = self._table.cells.get(()) or self.cell(())
            cells |= {whole} if whole else set()
        for cell in cells:
            if reported and not cell.lenient:
                self._ledger.unjudged[self._rule, _OUTSIDER] += 1
            cell.lenient = True
            cell.reset(self._tick())
