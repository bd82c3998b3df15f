"""What the rule files of one run share."""

from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Cache:
    tables: OrderedDict[Hashable, object] = field(default_factory=OrderedDict)
