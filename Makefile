PYTHON ?= python3
UV := .tools/uv/bin/uv
BIN := .venv/bin
SYNC := $(UV) sync --frozen --inexact --compile-bytecode --python $(PYTHON)

.PHONY: demo serve login test lint install install-dev install-all

demo: install  ## Open the app on a synthetic log
	$(BIN)/taskmine demo $(ARGS)

serve: install  ## Open the app on your own data
	$(BIN)/taskmine serve $(ARGS)

login: install  ## Print a fresh sign-in link
	@$(BIN)/taskmine login

test: install-dev
	$(BIN)/pytest -n auto -q -rs $(ARGS)

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

install: $(UV)
	@$(SYNC) --no-dev

install-dev: $(UV)
	@$(SYNC)

install-all: $(UV)  ## With Spark, and the peers that the benchmarks run against
	@$(SYNC) --all-extras --all-groups

$(UV):
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/pip install --quiet uv
