PYTHON ?= python3
# Extra arguments for pytest, as in: make unit ARGS='-k pairing'
ARGS ?=

export PATH := $(CURDIR)/.venv/bin:$(CURDIR)/.tools/bin:$(PATH)
# The tests start hundreds of Pythons, each of which would otherwise compile its libraries again.
unexport PYTHONDONTWRITEBYTECODE
VENV := .venv/bin
RESOLVE := $(VENV)/uv pip compile pyproject.toml --all-extras --group dev --universal \
	--python-version 3.11 --generate-hashes --no-header --quiet

.DEFAULT_GOAL := help
.PHONY: help install lock generate lint types unit check integration browser cluster-test test \
	system-packages interop fuzz limits chaos bench screenshot cluster-up cluster-down images push check-tag release demo clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  %-14s%s\n", $$1, $$2}' Makefile

install: .venv/.installed .tools/.installed ## Set up .venv/ and the programs in .tools/bin/

$(VENV)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11, 4) or sys.exit( \
		"Python 3.11.4 or newer is needed: name one with make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

# pip installs only uv, from its entry in the lock. uv is much quicker at the rest.
$(VENV)/uv: | $(VENV)/python
	sed -n '/^uv==/,/[^\\]$$/p' requirements.lock | $(VENV)/pip install --quiet -r /dev/stdin

.venv/.installed: requirements.lock pyproject.toml | $(VENV)/uv
	$(VENV)/uv pip install --quiet --python .venv --require-hashes -r requirements.lock
	$(VENV)/uv pip install --quiet --python .venv --no-deps --no-build-isolation --editable .
	@touch $@

.tools/.installed: hack/tools.py | .venv/.installed
	$(VENV)/python -m hack.tools
	@touch $@

lock: | $(VENV)/uv ## Rewrite requirements.lock from pyproject.toml; ARGS=--upgrade takes new versions
	$(RESOLVE) --output-file requirements.lock $(ARGS)

generate: install ## Rewrite the generated files
	$(VENV)/python -m hack.generate

lint: install ## Check style, import contracts, workflows, generated files and the lock
	$(VENV)/ruff check
	$(VENV)/ruff format --check
	$(VENV)/lint-imports
	.tools/bin/actionlint .github/workflows/*.yaml
	$(VENV)/python -m hack.generate --check
	cp requirements.lock .tools/fresh.lock && $(RESOLVE) --output-file .tools/fresh.lock
	@diff -u requirements.lock .tools/fresh.lock || { echo "The lock is stale: run make lock"; exit 1; }

types: install ## Check types
	$(VENV)/mypy -p switchboard -p switchboard_adapter -p hack -p demo
	$(VENV)/mypy examples/custom examples/http-agent examples/webhook

unit: install ## Run the unit tests
	$(VENV)/pytest -n 2 --dist worksteal tests/unit $(ARGS)

TWO_AT_A_TIME := --no-print-directory --keep-going --jobs 2

check: install ## Run the quick checks: lint, types and unit
	$(MAKE) $(TWO_AT_A_TIME) unit types lint

# These tests often wait, so more workers than cores still pays.
integration: install ## Test the programs together, on PostgreSQL and the emulators
	$(VENV)/python -m hack.promtool
	$(VENV)/pytest -n 5 --dist worksteal tests/integration tests/conformance $(ARGS)

browser: install ## Test the console in Chromium
	$(VENV)/python -m hack.browser
	$(VENV)/pytest -n 2 tests/browser $(ARGS)

screenshot: install ## Retake docs/images/console.png
	$(VENV)/python -m tests.browser.screenshot

# With ARGS they run one at a time, since either half might then be empty.
CLUSTER_TESTS := $(if $(ARGS),pytest tests/cluster $(ARGS),sh -c \
	'pytest tests/cluster -m alone && pytest tests/cluster -n 6 --dist worksteal -m "not alone"')

cluster-test: install ## Test the images and the chart on a cluster
	$(VENV)/python -m hack.cluster run $(CLUSTER_TESTS)

# The cluster's tests mostly wait, so they start first and the others run beside them.
test: system-packages ## Run everything that CI runs
	$(MAKE) $(TWO_AT_A_TIME) cluster-test lint types unit integration browser

# apt serves only one at a time, so tiers that run side by side must not each call it.
system-packages: install
	$(VENV)/python -m hack.browser
	$(VENV)/python -m hack.promtool

interop: install ## Test against other people's servers; ARGS names some, RECORD=1 records them
	$(VENV)/python -m hack.interop $(ARGS)

SEED ?= 1

fuzz: install ## Run every property on many more examples; SEED and EXAMPLES vary them
	$(VENV)/pytest -n 2 --dist worksteal tests/unit tests/integration/limits -m hypothesis --timeout 0 \
		--hypothesis-profile fuzz --hypothesis-seed $(SEED) $(ARGS)

limits: install ## Try the stated limits under caps, with the long trials that make test leaves out
	$(VENV)/pytest -n 2 --dist worksteal tests/integration/limits -m '' --timeout 900 $(ARGS)
	$(VENV)/python -m tests.integration.limits.trials --all

chaos: install ## Send 10,000 messages through kills, cuts and errors; ARGS='--seed 2' varies them
	$(VENV)/python -m tests.chaos $(ARGS)

PEER := tests/benchmarks/peer

$(PEER)/node_modules/.package-lock.json: $(PEER)/package-lock.json
	cd $(PEER) && npm ci --ignore-scripts --no-audit --no-fund

bench: install $(PEER)/node_modules/.package-lock.json ## Measure against the targets; ARGS names benchmarks
	$(VENV)/python -m tests.benchmarks $(ARGS)

cluster-up: install ## Start this checkout's cluster, or update it, and leave it running
	$(VENV)/python -m hack.cluster up

cluster-down: install ## Delete this checkout's cluster
	$(VENV)/python -m hack.cluster down

images: install ## Build the operator and adapter images
	$(VENV)/python -m hack.images build

push: install ## Push the images to REGISTRY, tagged with TAG or else the project's version
	$(if $(REGISTRY),,$(error Name a registry: make images push REGISTRY=registry.example.com/team))
	$(VENV)/python -m hack.images push $(REGISTRY) $(TAG)

check-tag: install ## Fail unless TAG is v and the project's version
	$(VENV)/python -m hack.release check '$(TAG)'

release: install ## Publish the images and the chart to REGISTRY, as the release TAG
	$(if $(REGISTRY),,$(error Name a registry: make release REGISTRY=registry.example.com/team TAG=v1.2.3))
	$(VENV)/python -m hack.release publish '$(REGISTRY)' '$(TAG)'

demo: install ## Walk a Channel through its phases
	$(VENV)/python -m demo

clean: ## Remove all that make made: the cluster, images, programs and .venv/
	if [ -e .tools/.installed ]; then $(MAKE) cluster-down && $(VENV)/python -m hack.images remove; fi
	rm -rf .tools .venv $(PEER)/node_modules .hypothesis .*_cache
	find . -name __pycache__ -prune -exec rm -rf {} +
