from tests.detection.change import Change

FAULTS = {}


def planter(area, capability="core", path="/"):
    """A decorator that makes a hook into a fault of the same name. `path` is that of the WebSocket."""

    def fault(rule, path=path, patch=None, **places):
        """With `patch`, a dotted path, the function is given what is there and returns its stand-in."""

        def plant(hook):
            assert hook.__name__ not in FAULTS, f"there is already a fault named {hook.__name__}"
            change = FAULTS[hook.__name__] = Change(hook.__name__, area, f"{capability}.{rule}")
            if patch:
                change.patches[patch] = hook
            return change.on(path, **places)(hook)

        return plant

    return fault
