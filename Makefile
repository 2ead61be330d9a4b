PYTHON ?= python3
BIN := .venv/bin
TEXTS ?= ../shared/text/classical

.PHONY: demo test compiled lint benchmarks models

demo: .venv/dev.installed
	$(BIN)/wenyuan digitize data/sample-book --archive build/demo
	$(BIN)/wenyuan export build/demo --format txt --out build/demo-text
	@cat build/demo-text/sample-book/page-1.txt

# Compiling the inner loops once spares every process of the tests from doing it.
compiled: .venv/dev.installed
	$(BIN)/wenyuan read data/sample-book --workers 1 --out build/compiled

test: compiled
	$(BIN)/python -m pytest -q -n 2 --dist loadfile --no-loadscope-reorder

# mypy cannot follow the mapping of flows/ and tasks/ into the package, so it checks a copy in the installed shape.
lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/typed && mkdir -p build/typed
	cp -R wenyuan build/typed/ && cp -R flows tasks build/typed/wenyuan/
	cd build/typed && ../../$(BIN)/mypy --config-file ../../pyproject.toml wenyuan ../../benchmarks ../../scripts

benchmarks: .venv/benchmark.installed
	for name in pages glyphs corpus archive proofreading; do $(BIN)/python -m benchmarks.$$name || exit; done

models: .venv/train.installed
	scripts/fetch-sources build/sources
	for name in classical modern; do \
	  $(BIN)/wenyuan glyphs build $$name --sources build/sources --texts $(TEXTS) --out data/models || exit; \
	done

.PRECIOUS: .venv/%.installed
.venv/%.installed: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile --editable '.[$*]'
	touch $@
