PYTHON ?= python3
BIN := .venv/bin
TORCH := torch==2.13.0
# PYTHON only makes .venv. After that, it is the environment's own Python that counts.
INSTALL = $(shell test -x $(BIN)/python && echo $(BIN)/python || echo $(PYTHON)) scripts/install.py
# A kernel's signature is a DSL: calls as annotations, and no return type. Ruff requires the rest.
KERNEL_SIGNATURES := --allow-untyped-defs --allow-incomplete-defs --allow-untyped-decorators \
	--disable-error-code valid-type

# Packages are installed without bytecode, so Python must be free to keep what it compiles.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: serve book setup lint lint-package lint-rest test record translations pins check-pins

serve: .venv/has-site  ## Serve the book. ARGS="--port 8001" picks another port.
	$(BIN)/tilebook serve $(ARGS)

book: .venv/has-site  ## Build the book into site/. Any warning is an error.
	$(BIN)/tilebook build

setup: .venv/has-bytecode  ## Install what the examples and the tests need into .venv.

lint: .venv/has-everything
	@$(MAKE) --no-print-directory --jobs 2 --output-sync lint-package lint-rest

lint-package:
	$(BIN)/mypy

lint-rest:
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy --cache-dir .mypy_cache/examples $(KERNEL_SIGNATURES) docs/examples
	MYPYPATH=docs/exercises/solutions $(BIN)/mypy --cache-dir .mypy_cache/exercises \
		$(KERNEL_SIGNATURES) docs/exercises/solutions
	$(BIN)/codespell README.md CONTRIBUTING.md docs src scripts tests

test: lint  ## Run every check that needs no GPU.
	$(BIN)/python scripts/record.py --check
	$(BIN)/pytest --numprocesses auto --dist loadfile --no-loadscope-reorder

record: .venv/has-everything  ## Regenerate the records that need no GPU.
	$(BIN)/python scripts/record.py $(ARGS)

translations: .venv/has-site  ## Update the Chinese catalogues, and count what they lack.
	$(BIN)/python scripts/update_translations.py

pins: | $(BIN)/uv  ## Bring constraints.txt in line with pyproject.toml. ARGS=--upgrade renews it.
	$(BIN)/python scripts/pins.py $(TORCH) $(ARGS)

check-pins: | $(BIN)/uv  ## Check that every supported Python and C library gets wheels.
	$(BIN)/python scripts/pins.py $(TORCH) --check

$(BIN)/uv:
	@$(INSTALL) uv

.venv/has-site: pyproject.toml constraints.txt
	@$(INSTALL) site
	@touch $@

.venv/has-everything: pyproject.toml constraints.txt
	@$(INSTALL) everything $(TORCH)
	@touch $@ .venv/has-site

# For a shell that sets PYTHONDONTWRITEBYTECODE, where every import of torch would compile it anew.
# Some packages ship files that are not valid Python, so the status means nothing.
.venv/has-bytecode: .venv/has-everything
	@$(BIN)/python -W ignore -m compileall -qq -j 0 .venv/lib || true
	@touch $@
