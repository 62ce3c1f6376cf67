# The bpy wheel exists for one Python version only.
PYTHON ?= $(shell python3.11 -c '' 2>/dev/null && echo python3.11 || echo python3)
BIN := .venv/bin
SOURCE := __init__.py backend blender_addon bridge rigs

.PHONY: demo test extension lint lint-style lint-types lint-imports setup libraries

demo: setup
	$(BIN)/python tools/demo.py

test: setup
	$(BIN)/pytest

extension: .venv/installed
	$(BIN)/python tools/build_extension.py

lint: lint-style lint-types lint-imports

lint-style: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy and import-linter name a package after its folder, so they read a copy of the right name.
IN_COPY = set -e; here="$$PWD"; copy="$$(mktemp -d)"; trap 'rm -rf "$$copy"' EXIT; \
	mkdir "$$copy/bodydouble"; cp -pR $(SOURCE) "$$copy/bodydouble"; \
	cp pyproject.toml "$$copy"; cd "$$copy"

lint-types: .venv/installed
	@$(IN_COPY); "$$here/$(BIN)/mypy" --cache-dir "$$here/.mypy_cache" -p bodydouble

lint-imports: .venv/installed
	@$(IN_COPY); "$$here/$(BIN)/lint-imports" --no-cache

setup: libraries .venv/installed

libraries:
	@sh tools/system_libraries.sh

.venv/installed: requirements-dev.txt | $(BIN)/pip
	$(BIN)/python -m pip install --disable-pip-version-check -r requirements-dev.txt
	test -x $(BIN)/bodydouble || \
		$(BIN)/python -m pip install --disable-pip-version-check --no-build-isolation -e .
	touch $@

$(BIN)/pip:
	@"$(PYTHON)" -c 'import sys; sys.exit(sys.version_info[:2] != (3, 11))' 2>/dev/null || { \
		echo "Python 3.11 was not found, and Blender's bpy 5.0.1 wheel runs on no other."; \
		echo "Install it, or name it: make $(MAKECMDGOALS) PYTHON=/path/to/python3.11"; \
		exit 1; } >&2
	"$(PYTHON)" -m venv .venv
