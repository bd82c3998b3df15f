"""Print the seconds, the peak memory and the values of one call of a function of `scripts`."""

import json
import re
import sys
import time
from importlib import import_module
from pathlib import Path

name, imports, arguments, keys = json.loads(sys.argv[1])
for library in imports:
    import_module(library)
module, _, function = name.partition(".")
work = getattr(import_module(f"scripts.{module}"), function)

start = time.perf_counter()
values = work(*arguments, **keys)
seconds = time.perf_counter() - start

kilobytes = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]  # Linux only
print(json.dumps([seconds, int(kilobytes) * 1024 / 1e6, values], default=float))
