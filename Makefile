PYTHON ?= python3
UV_VERSION := 0.14.1
UV := .tools/uv-$(UV_VERSION)/bin/uv
BIN := .venv/bin
# With cached bytecode, no subprocess compiles the source again. tests/conftest.py has the scheduler.
PYTEST := OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses 2 \
	--dist loadfile --no-loadscope-reorder

.PHONY: run test test-fast test-install lint lock bench screenshot

run: .venv/.installed
	$(BIN)/wedge app

test: .venv/.test-tools
	$(PYTEST)

test-fast: .venv/.test-tools
	$(PYTEST) -m "not (slow or browser or postgres or cluster or oidc or install)"

test-install: .venv/.test-tools $(UV)
	PATH="$$PATH:$(abspath $(dir $(UV)))" $(BIN)/pytest -m install tests/installation

lint: .venv/.test-tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Pin the latest releases that pyproject.toml allows. The files record no index address.
COMPILE := $(UV) pip compile pyproject.toml --quiet --universal --upgrade --no-annotate \
	--no-strip-extras --custom-compile-command "make lock"
lock: $(UV)
	$(COMPILE) --all-extras --group dev --output-file requirements-dev.txt
	$(COMPILE) --extra postgres --constraints requirements-dev.txt --output-file requirements.txt

bench: .venv/.test-tools
	$(BIN)/python -m benchmarks.interfaces

screenshot: .venv/.test-tools
	$(BIN)/python -m tests.browser.screenshot docs/screenshot.png

$(UV):
	$(PYTHON) -m venv .tools/uv-$(UV_VERSION)
	$(dir $(UV))pip install --quiet uv==$(UV_VERSION)

# uv finds the interpreter that .python-version names, or downloads it.
.venv/.created: .python-version | $(UV)
	$(UV) venv --quiet --clear --no-project .venv
	touch $@

# warm_up_kernels() compiles the numba kernels now, so that the first real run does not.
.venv/.installed: .venv/.created requirements.txt pyproject.toml | $(UV)
	@echo "Installing Wedge into .venv. This needs a few GB of disk."
	$(UV) pip install --quiet --python .venv --compile-bytecode -r requirements.txt --editable .
	$(BIN)/python -c "from wedge_core.analysis.warmup import warm_up_kernels; warm_up_kernels()"
	touch $@

.venv/.test-tools: .venv/.installed requirements-dev.txt tests/provider/package.json | $(UV)
	$(UV) pip install --quiet --python .venv -r requirements-dev.txt
	$(BIN)/python -m tests.support.install
	touch $@
