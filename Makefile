PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin

# DVC's stages call whichever `python` is first on the path.
export PATH := $(BIN):$(PATH)
export MLFLOW_DISABLE_TELEMETRY := true

.PHONY: all install test lock

all: install
	@test -e .git || $(BIN)/dvc config --local core.no_scm true
	$(BIN)/dvc repro
	@$(BIN)/python -m pipeline.repro table

install: .venv/installed

test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	@# The tests start hundreds of processes, and often wait for them: hence bytecode, and three.
	$(BIN)/python -m compileall -q pipeline
	$(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder

# After changing pyproject.toml: install the change into .venv, then `make lock`.
lock:
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' > requirements.lock

.venv/installed: pyproject.toml requirements.lock pipeline/__init__.py
	@test -x $(BIN)/python || $(PYTHON) -m venv .venv
	@sh scripts/cpu-torch.sh "$(BIN)" "$$(grep '^torch==' requirements.lock)"
	$(BIN)/python -m pip install --quiet --constraint requirements.lock --editable ".[dev]"
	@touch $@
