# Each target sets up what it needs in $(VENV). Choose another Python with: make test PYTHON=...
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python
FLOORS = $(VENV)-floors
WORKERS = --numprocesses auto --maxprocesses 4 --dist worksteal

.PHONY: demo test test-floors lint docs benchmarks-setup

demo: $(VENV)/.product
	$(BIN)/riskbound demo

# Compiling first spares each of the processes that the tests start.
test: $(VENV)/.test
	$(BIN)/python -m compileall -q src
	$(BIN)/pytest $(WORKERS)

# The same tests, with the oldest libraries that pyproject.toml allows.
test-floors: | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(FLOORS)
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(FLOORS)/bin/python \
		--resolution lowest-direct --editable '.[dask]' --group test
	$(FLOORS)/bin/pytest $(WORKERS)

lint: $(VENV)/.lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.docs
	PATH="$(BIN):$$PATH" $(BIN)/mkdocs build --quiet

benchmarks-setup: $(VENV)/.benchmarks

$(BIN)/uv:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv==0.14.0

$(VENV)/.product: pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable .
	touch $@

$(VENV)/.test $(VENV)/.lint $(VENV)/.docs $(VENV)/.benchmarks: $(VENV)/.%: pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable '.[dask]' --group $*
	touch $@
