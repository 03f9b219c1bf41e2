from tests.detection.change import Change

FAULTS = {}


def planter(area, capability="core"):
    """A decorator that makes a hook into a fault of the same name."""

    def fault(rule, **places):
        def plant(hook):
            assert hook.__name__ not in FAULTS
            change = FAULTS[hook.__name__] = Change(hook.__name__, area, f"{capability}.{rule}")
            return change.on(**places)(hook)

        return plant

    return fault
