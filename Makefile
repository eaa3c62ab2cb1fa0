BIN := .venv/bin
READY := .venv/.ready
# A file stays with one worker, so that its fixtures are made once.
PYTEST := $(BIN)/python -m pytest --dist loadfile --no-loadscope-reorder

.PHONY: run quick test integration check gpu-check setup

run: $(READY)
	$(BIN)/python -m harness run lstm_baseline

# The tests that train and load no model.
quick: $(READY)
	$(PYTEST) --numprocesses 2 -m "not slow"

# All tests but those of `make integration`.
test: $(READY)
	$(PYTEST) --numprocesses 2 -m "not integration"

# Slurm, a real language-model server, a full disk, killed processes and rehearsals from an empty cache.
# `.ci/slurm make integration` starts a Slurm for them.
integration: $(READY)
	$(PYTEST) --numprocesses 3 -m integration

check: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The GPU tests and timings, with no network. So it installs nothing, and takes python3 if there is no .venv.
# `make gpu-check OPTIONS=--help` lists its options.
gpu-check:
	$(or $(PYTHON),$(wildcard $(BIN)/python),python3) -m benchmarks.gpu_check $(OPTIONS)

# `make setup PYTHON=… TORCH=…` names the Python, or another version of torch.
setup:
	PYTHON="$(PYTHON)" TORCH="$(TORCH)" .ci/setup
	touch $(READY)

$(READY): requirements.txt setup.cfg
	$(MAKE) setup
