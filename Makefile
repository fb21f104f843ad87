PYTHON ?= python3
BIN := .venv/bin
PACKAGES := businesses ledger memory reports trials
INSTALL := $(BIN)/uv pip install -q --compile-bytecode --python $(BIN)/python -c constraints.txt

.PHONY: demo test lint docs golden pins

demo: .venv/ready
	$(BIN)/daybook run

test: .venv/ready-dev
	$(BIN)/python -m compileall -q $(PACKAGES)
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal

lint: .venv/ready-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/deptry .

docs: .venv/ready
	$(BIN)/python -m trials.cli.reference > docs/cli.md

golden: .venv/ready
	$(BIN)/python -m tests.golden.ledgers $(WORLDS)

pins: .venv/ready
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --all-extras --no-header --no-annotate pyproject.toml -o constraints.txt

$(BIN)/uv:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Daybook needs Python 3.11 or newer. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c constraints.txt uv

.venv/ready: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) -e .
	touch $@

.venv/ready-dev: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) -e '.[dev]'
	touch $@ .venv/ready
