"""What a run leaves behind: reports, failing rows, a line of history and a message.

`named` takes the places as they were typed, `Outputs.prepared` clears them once the run's `inputs`
are known, and `Outputs.deliver` fills them. However a run ends, no old green report survives it.
"""

from modelcheck.outputs.delivery import Outputs, named
from modelcheck.outputs.protected import inputs

__all__ = ["Outputs", "inputs", "named"]
