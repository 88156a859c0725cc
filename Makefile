PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo test lint bench ship docs

demo: .venv/installed
	$(BIN)/oddsmith run --out demo

# The tests already fill the cores. Those about threads ask for their own.
test: export OMP_NUM_THREADS = 1
test: .venv/installed-dev
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks $(ONLY)

ship: .venv/installed-deep
	$(BIN)/python scripts/ship_results.py $(if $(ADBENCH),--data-dir $(ADBENCH))

docs: .venv/installed-dev
	$(BIN)/python scripts/reference.py
	$(BIN)/python scripts/leaderboard.py

# Checked first, since a .venv made by an old Python would block the retry with a newer one.
.venv/pyvenv.cfg:
	@$(PYTHON) -c "import sys; sys.version_info >= (3, 15) or sys.exit('oddsmith needs Python 3.15 or later. Name one, as in: make $(MAKECMDGOALS) PYTHON=python3.15')"
	$(PYTHON) -m venv .venv || (rm -rf .venv; false)

.venv/installed: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml requirements-dev.txt | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --requirement requirements-dev.txt --editable .
	touch $@ .venv/installed

.venv/installed-deep: requirements-deep.txt .venv/installed-dev
	$(BIN)/python -m pip install --quiet --no-compile --requirement requirements-deep.txt
	touch $@
