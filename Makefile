PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet -c constraints.txt

.PHONY: demo test lint setup setup-dev contract benchmark peers

demo: setup
	$(BIN)/affect-monitor demo $(ARGS)

test: setup-dev
	$(BIN)/pytest -n 2 $(ARGS)

lint: setup-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

contract: setup
	$(BIN)/python -m monitor.outputs.schemas docs/contract

benchmark: peers
	$(BIN)/python -m benchmarks $(ARGS)

# Each set-up leaves a file behind, and is skipped until the dependencies change.
setup: .venv/.setup
setup-dev: .venv/.setup-dev
peers: setup-dev .venv-peers/.setup

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.setup: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) -e .
	touch $@

.venv/.setup-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) -e ".[dev]"
	touch $@ .venv/.setup

.venv-peers/.setup: benchmarks/peers.txt
	$(INSTALL) -e ".[benchmark]"
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet -r benchmarks/peers.txt
	touch $@
