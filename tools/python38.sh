#!/bin/sh
# Make the Python 3.8 environment that Isaac Gym's worker is tested in, if this machine can.
set -eu
python=$1
folder=$2
requirements=tests/backend/physics/isaac/requirements.txt

if cmp -s "$requirements" "$folder/installed" || [ "$(uname)" != Linux ]; then
    exit 0
fi
rm -rf "$folder"
if "$python" -c 'import ensurepip, sys; sys.exit(sys.version_info[:2] != (3, 8))' 2>/dev/null; then
    "$python" -m venv "$folder"
elif command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "$PWD/$folder" --channel conda-forge python=3.8 pip
else
    echo "With neither Python 3.8 nor micromamba, the tests of Isaac Gym's worker are skipped." >&2
    exit 0
fi
"$folder/bin/python" -m pip install --quiet --disable-pip-version-check -r "$requirements"
cp "$requirements" "$folder/installed"
