PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: run test check setup

run: $(READY)
	$(BIN)/python -m harness run lstm_baseline

test: $(READY)
	$(BIN)/python -m pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder

check: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: $(READY)

$(READY): requirements.txt setup.cfg
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps OpenNMT-py==3.5.1 --editable .
	touch $@
