# Each target sets up all that it needs. Only Python 3.11 or later has to be there already.
PYTHON ?= $(shell for name in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$name -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$name && break; done)
BIN := .venv/bin
UV := $(BIN)/uv
INSTALL := $(UV) pip install --quiet --compile-bytecode
COMPILE := $(UV) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate
PYTEST := $(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal

.PHONY: demo console check test lint tools compiled test-packaging test-supabase test-llm bench recordings requirements

demo: .venv/core
	@$(BIN)/studymate demo

console: .venv/core
	$(INSTALL) --python $(BIN)/python -c requirements.txt -e '.[web]'
	@$(BIN)/studymate serve --demo

check: lint compiled
	$(PYTEST) -m 'not slow and not real_model and not packaging'

test: tools compiled
	$(PYTEST)

# Tests start many processes, each of which would compile the source again where PYTHONDONTWRITEBYTECODE is set.
compiled: .venv/dev
	@$(BIN)/python -m compileall -q backend tests/support

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy

tools: .venv/dev
	$(BIN)/python -m tests.support.programs

test-packaging: .venv/dev
	$(BIN)/pytest -q -m packaging

# Needs `supabase start` to be running in this folder.
test-supabase: tools
	$(BIN)/python -m tests.support.running_supabase -q -k supabase \
		tests/integration/test_memory.py tests/integration/test_supabase.py

test-llm: .venv/dev
	$(INSTALL) --python $(BIN)/python --group real-model
	$(BIN)/pytest -q -s -m real_model

# `make bench PARTS=recall-times` runs some parts, and only prints.
bench: tools
	$(UV) venv --quiet --allow-existing --python $(BIN)/python .cache/bench
	$(INSTALL) --python .cache/bench/bin/python -e '.[embeddings,fit,mcp,plot,web]' -r benchmarks/requirements.txt \
		--overrides benchmarks/overrides.txt
	.cache/bench/bin/python -m benchmarks $(PARTS)

# Writes the recordings that docs/testing.md lists again. Read the difference before you commit it.
recordings: tools
	STUDYMATE_TEST_RECORD=1 $(BIN)/pytest -q tests/acceptance/test_surface.py tests/acceptance/test_transcripts.py \
		tests/acceptance/test_openapi.py tests/integration/test_schema.py

requirements: $(UV)
	$(COMPILE) pyproject.toml --extra all -o requirements.txt
	$(COMPILE) --group dev -c requirements.txt -o requirements-dev.txt

$(UV):
	@test -n "$(PYTHON)" || { echo "Python 3.11 or later is needed. Name it with: make PYTHON=/path/to/python"; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check 'uv>=0.9'

.venv/core: pyproject.toml requirements.txt backend/__init__.py | $(UV)
	$(INSTALL) --python $(BIN)/python -c requirements.txt --reinstall-package studymate-memory -e .
	@touch $@

.venv/dev: .venv/core requirements-dev.txt
	$(INSTALL) --python $(BIN)/python -r requirements.txt -r requirements-dev.txt
	@touch $@
