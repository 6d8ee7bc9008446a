PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet -c constraints.txt

.PHONY: demo test lint format setup setup-dev setup-web contract benchmark peers

demo: setup
	$(BIN)/affect-monitor demo $(ARGS)

test: setup-dev
	$(BIN)/pytest -n 2 $(ARGS)

lint: setup-dev setup-web
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	.ci/web/check

format: setup-dev setup-web
	$(BIN)/ruff format .
	.ci/web/check --write

contract: setup
	$(BIN)/python -m monitor.outputs.schemas docs/contract

benchmark: peers
	$(BIN)/python -m benchmarks $(ARGS)

# Each set-up leaves a file behind, and is skipped until the dependencies change.
setup: .venv/.setup
setup-dev: .venv/.setup-dev
setup-web: .ci/web/node_modules/.setup
peers: setup-dev .venv-peers/.setup

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.setup: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) -e .
	touch $@

.venv/.setup-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) -e ".[dev]"
	touch $@ .venv/.setup

.ci/web/node_modules/.setup: .ci/web/package.json
	cd .ci/web && npm install --loglevel=error
	touch $@

.venv-peers/.setup: benchmarks/peers.txt
	$(INSTALL) -e ".[benchmark]"
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet -r benchmarks/peers.txt
	touch $@
