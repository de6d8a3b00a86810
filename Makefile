PYTHON ?= python3
BIN := .venv/bin

.PHONY: compare images page quick test

compare: .venv/installed
	$(BIN)/regsim compare mixed

page: .venv/installed-web
	$(BIN)/regsim serve

# For everyday work: the numerical core, without the browser, the notebooks or whole processes.
quick: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/pytest -n auto --maxprocesses 8 tests/trials tests/game tests/test_imports.py

images: .venv/installed-dev
	$(BIN)/python docs/images/draw.py

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -n auto --maxprocesses 8 --dist loadfile

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$*]"
	@touch $@ .venv/installed
