# Every target does its own set-up in .venv. It needs Python 3.11 or later and a C compiler.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
KERNELS := $(shell find bfit -name '*.pyx' -o -name '*.pxd' -o -name '*.pxi')

BENCHMARKS := $(patsubst scripts/bench_%.py,%,$(wildcard scripts/bench_*.py))
WITH_PEERS := models speed peers nuts global charm jelli
REFERENCES := flavio smeft decays dispersive thesis
# Draws of flavio's inputs for its theory errors. With none, the stored errors are kept.
DRAWS ?= 0
PYTEST := pytest -q --numprocesses auto --maxprocesses 4 --dist loadfile

.PHONY: fit paper gallery site test test-slow test-lowest lint lint-kernels hooks bench $(BENCHMARKS:%=bench-%) references $(REFERENCES:%=%-reference) ablation kills clean
.DELETE_ON_ERROR:

fit: $(VENV)/.built
	$(BIN)/bfit run current/c9
	$(BIN)/bfit run thesis/all

paper: $(VENV)/.built
	$(BIN)/bfit scan paper

gallery: $(VENV)/.built
	$(BIN)/python scripts/gallery.py

site: $(VENV)/.with-docs
	$(BIN)/mkdocs build --strict

test: $(VENV)/.with-test
	$(BIN)/$(PYTEST) -m "not slow"

test-slow: $(VENV)/.with-test
	$(BIN)/$(PYTEST) -m slow

# The tests again, in an environment of its own with the lowest versions that pyproject.toml allows.
test-lowest:
	$(PYTHON) -m venv --clear $(VENV)-lowest
	$(VENV)-lowest/bin/pip install --quiet $$($(PYTHON) scripts/requirements.py --lowest dask flavio wilson test)
	$(VENV)-lowest/bin/pip install --quiet --no-build-isolation --no-deps --editable .
	$(VENV)-lowest/bin/$(PYTEST)

lint: lint-kernels
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

lint-kernels: $(VENV)/.with-lint
	PATH="$(abspath $(BIN)):$$PATH" cython-lint $(KERNELS)

hooks: $(VENV)/.with-lint $(VENV)/.with-hooks
	$(BIN)/pre-commit install

bench: $(BENCHMARKS:%=bench-%)

$(BENCHMARKS:%=bench-%): bench-%: $(VENV)/.built
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python scripts/bench_$*.py

$(WITH_PEERS:%=bench-%): $(VENV)/.with-peers

references: $(REFERENCES:%=%-reference)

flavio-reference decays-reference: %-reference: $(VENV)/.with-peers
	$(BIN)/python scripts/$*_reference.py --draws $(DRAWS)

smeft-reference dispersive-reference thesis-reference: %-reference: $(VENV)/.built
	$(BIN)/python scripts/$*_reference.py

dispersive-reference: $(VENV)/.with-peers
# It takes its observables and their errors from flavio.yaml.
smeft-reference: flavio-reference

ablation: $(VENV)/.built
	$(BIN)/python scripts/ablation.py

kills: $(VENV)/.built
	$(BIN)/python scripts/kills.py 100

include thesis.mk

clean:
	rm -rf $(VENV) $(VENV)-lowest build bfit.egg-info
	find bfit -name '*.so' -delete

$(BIN)/python:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "bfit needs Python 3.11 or later: make PYTHON=...")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.built: pyproject.toml setup.py $(KERNELS) | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

# An extra's packages alone: installing `.[extra]` would compile the kernels again.
EXTRA = $(BIN)/python scripts/requirements.py $(1)

$(VENV)/.with-%: $(VENV)/.built
	$(BIN)/pip install --quiet $$($(call EXTRA,$*))
	touch $@

# The peers are optional: a benchmark leaves out one that is not there.
$(VENV)/.with-peers: $(VENV)/.built
	for peer in $$($(call EXTRA,peers)); do $(BIN)/pip install --quiet $$peer || echo "going on without $$peer"; done
	touch $@
