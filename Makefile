# The bpy wheel exists for one Python version only.
PYTHON ?= $(shell python3.11 -c '' 2>/dev/null && echo python3.11 || echo python3)
BIN := .venv/bin
SOURCE := __init__.py backend blender_addon bridge rigs
WORKERS ?= 2
# Other releases of bpy that the zip must work in, each with the Python that it needs.
BLENDERS := 4.2.23 4.5.18 5.2.6
PYTHON_5.2.6 = $(PYTHON313)
PYTHON313 ?= python3.13
# Isaac Gym's worker is tested under Python 3.8: this one, or else one that micromamba fetches.
PYTHON38 ?= python3.8

# The tests start many processes, each of which would compile the same modules again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-blenders extension lint lint-style lint-types lint-imports setup libraries
.PHONY: python38

demo: setup
	$(BIN)/python tools/demo.py

# A file's tests share fixtures, so they share a worker. In folder order the slow ones come first.
test: setup python38
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 \
		$(BIN)/pytest -n $(WORKERS) --dist loadfile --no-loadscope-reorder --durations 10

test-blenders: setup $(BLENDERS:%=build/bpy-%/installed)
	BODYDOUBLE_TEST_BLENDERS="$(BIN)/python $(BLENDERS:%=build/bpy-%/bin/python)" \
		$(BIN)/pytest -v tests/blender_addon/test_extension_zip.py

build/bpy-%/installed:
	"$(or $(PYTHON_$*),$(PYTHON))" -m venv $(@D)
	$(@D)/bin/python -m pip install --disable-pip-version-check --no-compile bpy==$*
	touch $@

python38:
	@sh tools/python38.sh "$(PYTHON38)" build/python38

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

setup: libraries .venv/compiled

.venv/compiled: .venv/installed $(wildcard backend/physics/kernels/*.py)
	$(BIN)/python -c 'from bodydouble.backend.physics.warming import warm_tracker; warm_tracker()'
	touch $@

libraries:
	@sh tools/system_libraries.sh

.venv/installed: requirements-dev.txt | $(BIN)/pip
	sh tools/install_packages.sh $(BIN)/python
	test -x $(BIN)/bodydouble || \
		$(BIN)/python -m pip install --disable-pip-version-check --no-build-isolation -e .
	touch $@

$(BIN)/pip:
	@"$(PYTHON)" -c 'import sys; sys.exit(sys.version_info[:2] != (3, 11))' 2>/dev/null || { \
		echo "Python 3.11 was not found, and Blender's bpy 5.0.1 wheel runs on no other."; \
		echo "Install it, or name it: make $(MAKECMDGOALS) PYTHON=/path/to/python3.11"; \
		exit 1; } >&2
	"$(PYTHON)" -m venv .venv
