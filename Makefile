PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(CURDIR)/.tools/programs/bin:$(PATH)
export UV_CACHE_DIR := $(CURDIR)/.tools/uv-cache
LOCK := uv pip compile --quiet pyproject.toml --universal --python-version 3.11 --generate-hashes --no-header --no-annotate

.PHONY: demo test test-quick bench lint generate lock

demo: .venv/installed
	.venv/bin/loopwright demo

test: .tools/installed
	.venv/bin/pytest -q -n auto --dist worksteal

test-quick: .tools/installed
	.venv/bin/pytest -q -n auto --dist worksteal -m "not slow" --ignore tests/workflows

bench: .tools/installed
	.venv/bin/python -m tests.benchmarks $(ARGS)

lint: .tools/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports
	.tools/programs/bin/actionlint -ignore 'property "workflow_(sha|repository)" is not defined' \
		.github/workflows/*.yml workflows-templates/*.yml
	.venv/bin/zizmor --offline --quiet --config .github/zizmor.yml action.yml .github/workflows workflows-templates/*.yml

generate: .venv/installed
	.venv/bin/python -m tests.generated

lock: .venv/installed
	$(LOCK) --extra mcp -o requirements.lock
	$(LOCK) --extra mcp --group dev -c requirements.lock -o requirements-dev.lock

.venv/installed: pyproject.toml requirements-dev.lock
	test -x .venv/bin/uv || { $(PYTHON) -m venv .venv && .venv/bin/pip install --quiet uv; }
	.venv/bin/uv pip install --quiet --python .venv --compile-bytecode --require-hashes -r requirements-dev.lock
	.venv/bin/uv pip install --quiet --python .venv --no-deps --editable .
	touch $@

.tools/installed: .venv/installed requirements.lock tests/install_tools.py tests/proof/maven_sample/pom.xml
	.venv/bin/python tests/install_tools.py .tools
	touch $@
