"""A script that times shots with another checkout of the package, in a process of its own.

Its argument is that checkout. For each line of input, which is a shot as JSON, it prints how many
seconds the take took. It uses only what the user docs promise, and nothing of its own checkout.
"""

import importlib
import importlib.util
import json
import sys
import time
from pathlib import Path


def _main() -> None:
    spec = importlib.util.spec_from_file_location("bodydouble", Path(sys.argv[1], "__init__.py"))
    assert spec is not None and spec.loader is not None
    sys.modules[spec.name] = package = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    backend = importlib.import_module("bodydouble.backend.takes").Backend(device=sys.argv[2])
    read = importlib.import_module("bodydouble.bridge.shot_json").shot_from_dict
    for line in sys.stdin:
        shot, started = read(json.loads(line)), time.perf_counter()
        backend.make_take(shot)
        print(time.perf_counter() - started, flush=True)


if __name__ == "__main__":
    _main()
