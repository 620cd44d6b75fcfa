# Each target makes the environment that it needs. Python 3.11 or later: make PYTHON=python3.12 ...
PYTHON ?= python3
BIN := .venv/bin
PYTEST := -m pytest -q -n 2
UV_INSTALL := $(BIN)/uv pip install -q --python

.PHONY: demo test lint docs pictures
.PHONY: test-app test-studies test-variants test-compiled test-oldest test-newest test-install

demo: .venv/has-package
	$(BIN)/fewrows demo

test: .venv/has-dev
	$(BIN)/python $(PYTEST)

# One at a time, since the app uses the cores itself. They are skipped without Chromium.
test-app: .venv/has-dev
	$(BIN)/python -m pytest -q -m journeys tests/app

test-variants: .venv/has-dev
	$(BIN)/python $(PYTEST) -m variants tests/test_estimators.py

# One at a time, since `fewrows fit` uses the cores itself.
test-studies: .venv-studies/ready
	.venv-studies/bin/python -m pytest -q -m studies tests/test_docs.py

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/has-docs
	$(BIN)/mkdocs build --strict

# Runs the worked studies and the gallery, and redraws their pictures and the app's, with Chromium.
pictures: .venv-studies/ready
	.venv-studies/bin/python -m tests.worked_pages
	.venv-studies/bin/python -m benchmarks.mixtures_figures

# Compiled code checks no bounds, so its tests also run with checks on and with no compiler.
test-compiled: .venv/has-dev
	cache=$$(mktemp -d) && trap 'rm -rf "$$cache"' EXIT && \
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$$cache $(BIN)/python $(PYTEST) tests/deepboost tests/mixtures
	NUMBA_DISABLE_JIT=1 $(BIN)/python $(PYTEST) \
		tests/deepboost/test_boost_trees.py tests/mixtures/test_mixture_objective.py

# The tests at the lowest version of each dependency that pyproject.toml declares. Deprecations
# pass here, since old libraries cause them in their own newer dependencies.
test-oldest: .venv/has-dev
	$(BIN)/uv venv -q --clear --python $(BIN)/python .venv-oldest
	$(UV_INSTALL) .venv-oldest --resolution lowest-direct -e '.[test]'
	.venv-oldest/bin/python $(PYTEST) -o filterwarnings=

# The tests with what a new user gets. The package goes in alone first, and its dependencies are
# then pinned, so that the install fails if a test library would hold one back.
test-newest: .venv/has-dev
	$(BIN)/uv venv -q --clear --python "$$(.ci/newest-python)" .venv-newest
	$(UV_INSTALL) .venv-newest --upgrade -e .
	$(BIN)/uv pip freeze -q --python .venv-newest --exclude-editable >.venv-newest/pins.txt
	$(UV_INSTALL) .venv-newest --constraint .venv-newest/pins.txt -e '.[test]'
	.venv-newest/bin/python $(PYTEST)

test-install: .venv/has-dev
	.ci/check-install $(BIN)/uv $(BIN)/python "$$(.ci/newest-python)"

# One study takes its table from lifelines, which would hold pandas back in any other environment.
.venv-studies/ready: .venv/has-dev
	$(BIN)/uv venv -q --clear --python $(BIN)/python .venv-studies
	$(UV_INSTALL) .venv-studies -e '.[test]' lifelines
	touch $@

.venv/has-package: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/has-%: .venv/has-package
	$(BIN)/python -m pip install -q -e '.[$*]'
	touch $@
