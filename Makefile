# Every target does its own set-up in .venv. It needs Python 3.11 or later and a C compiler.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
KERNELS := $(shell find bfit -name '*.pyx' -o -name '*.pxd' -o -name '*.pxi')

.PHONY: fit test lint bench bench-speed bench-fits bench-targets bench-peers bench-recipe bench-current ablation kills clean
.DELETE_ON_ERROR:

fit: $(VENV)/.built
	$(BIN)/bfit run thesis/all

test: $(VENV)/.with-test
	$(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --dist loadfile

lint: $(VENV)/.with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(abspath $(BIN)):$$PATH" cython-lint $(KERNELS)
	$(BIN)/mypy

bench: bench-speed bench-fits bench-targets bench-peers bench-recipe bench-current

bench-speed bench-peers: bench-%: $(VENV)/.built $(VENV)/.with-peers
	$(BIN)/python scripts/bench_$*.py

bench-fits bench-targets bench-recipe bench-current: bench-%: $(VENV)/.built
	$(BIN)/python scripts/bench_$*.py

ablation: $(VENV)/.built
	$(BIN)/python scripts/ablation.py

kills: $(VENV)/.built
	$(BIN)/python scripts/kills.py 100

include thesis.mk

clean:
	rm -rf $(VENV) build bfit.egg-info
	find bfit -name '*.so' -delete

$(BIN)/python:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "bfit needs Python 3.11 or later: make PYTHON=...")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.built: pyproject.toml setup.py $(KERNELS) | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

# An extra's packages alone: installing `.[extra]` would compile the kernels again.
EXTRA = $(BIN)/python -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["optional-dependencies"]["$(1)"])'

$(VENV)/.with-%: $(VENV)/.built
	$(BIN)/pip install --quiet $$($(call EXTRA,$*))
	touch $@

# The peers are optional: a benchmark leaves out one that is not there.
$(VENV)/.with-peers: $(VENV)/.built
	for peer in $$($(call EXTRA,peers)); do $(BIN)/pip install --quiet $$peer || echo "going on without $$peer"; done
	touch $@
