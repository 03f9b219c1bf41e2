from tests.detection.change import Change

FAULTS = {}


def planter(area, capability="core", path="/"):
    """A decorator that makes a hook into a fault of the same name. `path` is that of the WebSocket."""

    def fault(rule, path=path, **places):
        def plant(hook):
            assert hook.__name__ not in FAULTS, f"there is already a fault named {hook.__name__}"
            change = FAULTS[hook.__name__] = Change(hook.__name__, area, f"{capability}.{rule}")
            return change.on(path, **places)(hook)

        return plant

    return fault
