PYTHON ?= python3
BIN := .venv/bin
# The public clips in data/, and their scorer and the peer in tools/.
SHARED ?= ../shared
BENCHMARK := $(BIN)/python -m tests.benchmarks

.PHONY: run test lint accuracy validation speed

run: .venv/.installed
	$(BIN)/motiscope serve --simulate

test: .venv/.installed-test
	$(BIN)/pytest -q -n 2 --dist worksteal

lint: .venv/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

accuracy: .venv/.installed-test .venv-peer/.installed
	$(BENCHMARK).accuracy $(SHARED) $(if $(HELD_OUT),--held-out $(HELD_OUT))

validation: .venv/.installed-test
	$(BENCHMARK).validation
	$(BENCHMARK).real_clips $(SHARED)

speed: .venv/.installed-test .venv-peer/.installed
	$(BENCHMARK).speed $(SHARED)
	for name in exam_time daemon live_view files history screen_waits; do \
		$(BENCHMARK).$$name || exit; \
	done

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.installed-test: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[test]'
	touch $@

.venv-peer/.installed:
	$(PYTHON) -m venv .venv-peer
	.venv-peer/bin/pip install --quiet numba opencv-python-headless pandas trackeval trackpy
	touch $@
