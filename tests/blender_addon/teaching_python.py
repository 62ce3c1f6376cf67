"""Stands in for the backend's Python when it teaches. The action's name picks a fault."""

import json
import os
import shutil
import sys
import time
from pathlib import Path

folder, *arguments = sys.argv[1:]
file, name = arguments[-2:]
shutil.copy(file, Path(folder, "clip.bvh"))
variables = {key: os.environ.get(key) for key in ("HF_HUB_OFFLINE", "BODYDOUBLE_ACTIONS")}
record = {"arguments": arguments, "variables": variables, "pid": os.getpid()}
Path(folder, "call.json").write_text(json.dumps(record))
print("Learning: 40%", flush=True)
if name == "taken" and "--replace" not in arguments:
    print('Error: You have taught "taken" already. Use another name, or --replace.')
    sys.exit(2)
if name == "crash":
    raise ModuleNotFoundError("No module named 'torch'")
if name != "endless":
    print(f'Learned "{name}". To forget it, delete its file.')
if name in ("endless", "slow to exit"):
    print("Learning: 50%", flush=True)
    time.sleep(60)
