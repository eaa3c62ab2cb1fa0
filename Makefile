BIN := .venv/bin
READY := .venv/.ready

.PHONY: run quick test check setup

run: $(READY)
	$(BIN)/python -m harness run lstm_baseline

quick: $(READY)
	$(BIN)/python -m pytest --numprocesses 2 -m "not slow"

test: $(READY)
	$(BIN)/python -m pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder

check: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# `make setup PYTHON=… TORCH=…` names the Python, or another version of torch.
setup:
	PYTHON="$(PYTHON)" TORCH="$(TORCH)" .ci/setup
	touch $(READY)

$(READY): requirements.txt setup.cfg
	$(MAKE) setup
