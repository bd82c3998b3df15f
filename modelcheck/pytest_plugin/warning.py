"""How a miss that does not close the gate reaches pytest's summary."""


class ModelcheckWarning(UserWarning):
    """A rule missed, but does not close the gate."""
