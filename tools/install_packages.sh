#!/bin/sh
# Install requirements-dev.txt into the environment of the Python that is named.
set -eu
python=$1
pip="$python -m pip --disable-pip-version-check"

# pip fetches one package at a time, so uv goes first, with pip's index. pip has the last word: it
# installs whatever uv could not, and torch, of which pip's own settings may offer a CPU build.
$pip install --quiet --constraint requirements-dev.txt uv
index=$($pip config list | sed -n "s/^[^=]*\.index-url='\(.*\)'$/\1/p" | head -n 1)
grep -v '^torch==' requirements-dev.txt |
    "$python" -m uv pip install --python "$python" --no-deps ${index:+--index-url "$index"} -r - ||
    echo "uv failed, so pip will install everything." >&2
$pip install --quiet --no-compile -r requirements-dev.txt

# Compiling every module takes a minute, and few are used. Importing compiles those.
"$python" -E -c '
import matplotlib.pyplot, mujoco, pytest, scipy.optimize, scipy.signal, torch, typer
from transformers import AutoModel, AutoTokenizer, BertModel'
