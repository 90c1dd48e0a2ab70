# Every target sets up what it needs in $(VENV). Only Python 3.11 or later has to be there already.
PYTHON ?= python3
VENV ?= .venv
PINS ?= constraints.txt
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint $(PINS)
EXAMPLE := examples/data/fraud.csv --label fraud --score old --score new --weight weight

.PHONY: demo test lint bench fuzz docs test-install test-lowest

demo: $(VENV)/.product
	$(BIN)/rocpr evaluate $(EXAMPLE)
	@mkdir -p build
	$(BIN)/rocpr report $(EXAMPLE) --by country -o build/report.html

test: $(VENV)/.test
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadgroup

lint: $(VENV)/.lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# SUITES names files in benchmarks/, as in: make bench SUITES="areas coverage"
bench: $(VENV)/.bench
	$(BIN)/python -m benchmarks $(SUITES)

# Each target runs for SECONDS, under caps on time and memory. An input that breaks one is kept in build/fuzz/.
TARGETS ?= text json workbook counts
SECONDS ?= 60
fuzz: $(VENV)/.fuzz
	set -e; for target in $(TARGETS); do \
		$(BIN)/python -m fuzz $$target build/fuzz -max_total_time=$(SECONDS) -timeout=20 -rss_limit_mb=2000; \
	done

docs: $(VENV)/.test
	$(BIN)/python docs/generate.py

# A wheel, and this repository as a git URL, each installed afresh and run from another folder.
test-install: $(VENV)/.product
	set -e; scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; \
	$(BIN)/python -m pip wheel --quiet --no-deps --wheel-dir "$$scratch" .; \
	cp -r examples "$$scratch"; $(PYTHON) -m venv "$$scratch/venv"; cd "$$scratch"; \
	for source in "$$scratch"/*.whl "git+file://$(CURDIR)"; do \
		venv/bin/pip install --quiet --constraint "$(abspath $(PINS))" "$$source"; \
		venv/bin/rocpr report $(EXAMPLE) -o report.html; \
		venv/bin/pip uninstall --quiet --yes rocpr; \
	done

# The tests, with the oldest version of each dependency that pyproject.toml allows.
test-lowest:
	@mkdir -p build
	sed -n '/^dependencies/,/^\[dependency-groups/p' pyproject.toml | grep -o '[a-z][]a-z0-9.[-]*>=[0-9.]*' \
		| sed 's/\[.*\]//; s/>=/==/' > build/lowest.txt
	$(MAKE) test VENV=.venv-lowest PINS=build/lowest.txt

$(VENV)/.product: pyproject.toml $(PINS)
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.test: $(VENV)/.product
	$(INSTALL) --editable ".[sklearn,stats-files,spark]" --group test
	@touch $@

$(VENV)/.lint $(VENV)/.bench $(VENV)/.fuzz: $(VENV)/.%: $(VENV)/.test
	$(INSTALL) --group $*
	@touch $@
