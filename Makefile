# Each target sets up all that it needs, in .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint test-wheel test-debian test-browser test-n8n test-faults bench pins

run: .venv/.installed
	@echo "For the flightlog command in another terminal:  . $(CURDIR)/$(BIN)/activate"
	@exec $(BIN)/flightlog serve

test: .venv/.installed-dev
	$(BIN)/pytest -q -n 2

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-wheel: .venv/.installed-dev
	$(BIN)/pytest -q tests/wheel

# The code that rests on patterns, on Debian 12's own Python. Needs that, and a .venv of Python 3.11.
test-debian: .venv/.installed-dev
	PYTHONPATH=.venv/lib/python3.11/site-packages /usr/bin/python3.11 -m pytest -q tests/checks tests/intake tests/alerts/test_privacy.py

# Needs chromium on the PATH.
test-browser: .venv/.installed-dev
	$(BIN)/pytest -q tests/browser

# Installs n8n (2.3 GB) into the user's cache, once.
test-n8n: .venv/.installed-dev
	$(BIN)/pytest -q tests/n8n

# Needs pgbouncer. RUNS=2000 FUZZ_SECONDS=5 is the quick form.
test-faults: .venv/.installed-dev
	$(BIN)/pytest -q tests/faults

bench: .venv/.installed-dev
	$(BIN)/python -m benchmarks.ingest

# Needs uv. The pins hold for every Python and system that we support.
PIN := uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate
pins:
	$(PIN) pyproject.toml -o requirements.txt
	$(PIN) --group dev -c requirements.txt -o requirements-dev.txt

.venv/.installed: requirements.txt pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install -q -r requirements.txt -e .
	touch $@

.venv/.installed-dev: .venv/.installed requirements-dev.txt
	$(BIN)/pip install -q -r requirements-dev.txt
	touch $@
