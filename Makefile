PYTHON ?= python3
BIN := .venv/bin
SHARED ?= ../shared
TEXTS ?= $(SHARED)/text/classical
WORK := build/training
GLYPHS := $(BIN)/wenyuan glyphs
BUILD := --sources build/sources --texts $(TEXTS) --work $(WORK) --out data/models
CLASSICAL := --punctuated $(SHARED)/text/punctuated/train
MODERN := $(CLASSICAL) --prose $(SHARED)/text/wikipedia

.PHONY: demo test compiled lint speed benchmarks models

demo: .venv/dev.installed
	$(BIN)/wenyuan digitize data/sample-book --archive build/demo
	$(BIN)/wenyuan export build/demo --format txt --out build/demo-text
	@cat build/demo-text/sample-book/page-1.txt

# Compiling the inner loops once spares every process of the tests from doing it.
compiled: .venv/dev.installed
	$(BIN)/wenyuan read data/sample-book --workers 1 --out build/compiled

test: compiled
	$(BIN)/python -m pytest -q -n 2 --dist loadfile --no-loadscope-reorder

# mypy and import-linter cannot follow the mapping of flows/ and tasks/ into the package, so they check a copy in the
# installed shape.
lint: .venv/dev.installed node_modules
	npx biome ci --error-on-warnings
	npx tsc
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/typed && mkdir -p build/typed
	cp -R wenyuan build/typed/ && cp -R flows tasks build/typed/wenyuan/
	cd build/typed && ../../$(BIN)/mypy --config-file ../../pyproject.toml wenyuan ../../benchmarks ../../scripts
	cd build/typed && PYTHONPATH=. ../../$(BIN)/lint-imports --config ../../pyproject.toml --no-cache

speed: .venv/dev.installed
	$(BIN)/python -m benchmarks.speed paired

benchmarks: .venv/benchmark.installed
	for name in speed pages modern networks glyphs corpus archive proofreading editions; do $(BIN)/python -m benchmarks.$$name || exit; done

# Everything is built from nothing, and goes on from its checkpoints. A first `classical` learns from the books that
# have boxes. It then labels those that have only page texts, and learns on from them all.
BOXED := dvsktt learn
ALIGNED := guangyun yongle-north yongle-south
tables = $(patsubst %,$(WORK)/%.parquet,$(1))
glyphs = $(addprefix --glyphs ,$(call tables,$(1)))

models: $(addprefix $(WORK)/,modern-print.done modern.done mqdf.done line-reader.done punctuator.done)

$(WORK)/sources.done: | .venv/train.installed
	scripts/fetch-sources build/sources
	mkdir -p $(WORK) && touch $@

$(WORK)/detector.done: $(WORK)/sources.done
	$(GLYPHS) build-detector $(BUILD) --book $(SHARED)/training/dvsktt.parquet --book $(SHARED)/pages/siku/learn
	touch $@

$(WORK)/dvsktt.parquet: $(WORK)/detector.done
	$(GLYPHS) cut $(SHARED)/training/dvsktt.parquet --detector $(WORK)/labeller.npz --out $@

$(WORK)/learn.parquet: $(WORK)/detector.done
	$(GLYPHS) cut $(SHARED)/pages/siku/learn --detector $(WORK)/labeller.npz --out $@

$(WORK)/language.done: $(WORK)/sources.done
	$(GLYPHS) build classical $(BUILD) $(CLASSICAL) --part language --part context
	touch $@

$(WORK)/first.npz: $(call tables,$(BOXED))
	$(GLYPHS) build classical $(BUILD) $(CLASSICAL) $(call glyphs,$(BOXED)) --part network
	cp data/models/classical-network.npz $@

$(call tables,$(ALIGNED)): $(WORK)/first.npz $(WORK)/language.done
	$(GLYPHS) cut $(SHARED)/training/$(@F) --out $@

$(WORK)/classical.done: $(call tables,$(ALIGNED))
	$(GLYPHS) build classical $(BUILD) $(CLASSICAL) $(call glyphs,$(BOXED) $(ALIGNED)) --part network --start $(WORK)/first.npz
	touch $@

$(WORK)/mqdf.done: $(call tables,$(ALIGNED))
	$(GLYPHS) build classical $(BUILD) $(CLASSICAL) $(call glyphs,$(BOXED) $(ALIGNED)) --part mqdf
	touch $@

$(WORK)/modern.done: $(WORK)/classical.done
	$(GLYPHS) build modern $(BUILD) $(MODERN) $(call glyphs,learn yongle-north yongle-south) --start data/models/classical-network.npz
	touch $@

$(WORK)/modern-print.done: $(WORK)/classical.done
	$(GLYPHS) build modern-print $(BUILD) $(MODERN) --start data/models/classical-network.npz
	touch $@

$(WORK)/line-reader.done: $(WORK)/sources.done
	$(GLYPHS) build-line-reader $(SHARED)/text/wikipedia --sources build/sources --work $(WORK) --out data/models
	touch $@

$(WORK)/punctuator.done: $(WORK)/sources.done
	$(GLYPHS) build-punctuator $(SHARED)/text/punctuated/train --work $(WORK) --out data/models
	touch $@

node_modules: package.json
	npm install --silent
	touch $@

.PRECIOUS: .venv/%.installed
.venv/%.installed: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile --editable '.[$*]'
	touch $@
