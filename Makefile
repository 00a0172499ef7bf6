PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
INSTALLED := .venv/installed

.PHONY: install test test-plugins test-install test-lowest lint demo

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	"$(BIN)/python" -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

lint: $(INSTALLED)
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports" --no-cache

# The tests start hundreds of processes. Where Python may not write bytecode, each would compile tspsel again.
# By default xdist would start the files with fewest tests last, and those are the slowest.
test: lint
	"$(BIN)/python" -m compileall -q tspsel
	"$(BIN)/pytest" --numprocesses 2 --dist loadfile --no-loadscope-reorder
	$(MAKE) test-plugins

# Into a folder of their own, and without their pins, which would downgrade packages in .venv.
test-plugins: $(INSTALLED)
	"$(BIN)/python" -m pip install --quiet --upgrade --no-deps --no-build-isolation --target build/plugins \
		$(wildcard ./plugins/tspsel-*) lkh==2.0.0 Deprecated==1.2.18 wrapt==1.17.3 tabulate==0.8.10
	PYTHONPATH="$(CURDIR)/build/plugins" "$(BIN)/pytest" plugins

# Not part of `test`, since it installs all dependencies again.
test-install:
	PYTHON="$(PYTHON)" tests/install.sh

# Nor is this, which installs the lowest versions that pyproject.toml allows. Those have wheels for Python 3.11.
test-lowest:
	PYTHON="$(PYTHON)" tests/lowest.sh

demo: $(INSTALLED)
	mkdir -p build/demo
	cp examples/instance.tsp examples/lattice.tsp build/demo
	cd build/demo && "$(BIN)/tspsel" select instance.tsp --model shipped-select
	cd build/demo && "$(BIN)/tspsel" solve instance.tsp
	cd build/demo && "$(BIN)/tspsel" generate
	cd build/demo && "$(BIN)/tspsel" label --solvers eax,lkh
	cd build/demo && "$(BIN)/tspsel" train --model mp-ge
	cd build/demo && "$(BIN)/tspsel" select instance.tsp lattice.tsp
	cd build/demo && "$(BIN)/tspsel" report
