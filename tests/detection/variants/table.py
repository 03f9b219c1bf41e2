from tests.detection.change import Change

VARIANTS = {}


def add(name, *parts, **details):
    """A variant, which has the hooks of `parts` to begin with."""
    assert name not in VARIANTS
    change = VARIANTS[name] = Change(name, **details)
    for part in parts:
        for place, hooks in part.hooks.items():
            change.hooks[place] += hooks
    return change


def variant(**places):
    """A decorator that makes a hook into a variant of the same name."""
    return lambda hook: add(hook.__name__).on(**places)(hook)
