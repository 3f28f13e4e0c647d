PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin

.PHONY: install demo test test-quick test-servers test-install lint bench requirements

install: .venv/installed

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Needs Python 3.11 or later: make PYTHON=python3.11")'
	@echo "Installing into .venv; this takes a minute or two."
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --requirement requirements.txt --editable .
	@# A test oracle. The part that the tests use needs none of its heavy dependencies.
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps crowd-kit==1.4.2
	$(BIN)/python -m compileall -q tagstudy clustering evaluation
	touch $@

demo: install
	$(BIN)/tagstudy demo --port $(PORT)

test: install
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal -m "not install"

# Only the tests that need no server and no browser.
test-quick: install
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal -m "not slow"

# The tests that use the database, again, on PostgreSQL, Redis and S3.
test-servers: install
	$(BIN)/python -m tests.support.on_servers

# The wheel and a git URL, each in a clean environment.
test-install: install
	$(BIN)/pytest --numprocesses 2 -m install

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	$(BIN)/python -m benchmarks $(BENCH)

# Pin what pyproject.toml asks for; needs uv.
requirements:
	uv pip compile --quiet --no-header --no-annotate --all-extras --python-version 3.11 pyproject.toml -o requirements.txt
