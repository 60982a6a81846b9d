PYTHON ?= python3
BIN := .venv/bin
LOWEST ?= .venv/lowest
PYTEST_OPTIONS ?= -n 2

.PHONY: demo test test-lowest

demo: .venv/product
	$(BIN)/python examples/demo.py

test: .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/pytest $(PYTEST_OPTIONS)

test-lowest: $(LOWEST)/bounds.txt
	$(LOWEST)/bin/pytest $(PYTEST_OPTIONS)

.venv/product: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/tools: .venv/product
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

# Users' dependencies at their lower bounds. The test tools have none, so they are added after.
$(LOWEST)/bounds.txt: pyproject.toml
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/pip install --quiet uv
	$(LOWEST)/bin/uv pip compile --quiet --python $(LOWEST) --resolution lowest-direct --no-deps \
		--extra dask --extra onnx pyproject.toml --output-file $@.draft
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) --constraint $@.draft --editable '.[dev]'
	mv $@.draft $@
