# Every target does its own set-up: a conda-forge environment in .env, then a build in build/.

ENV := $(CURDIR)/.env
CONDA := $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))
JOBS ?= $(shell nproc)
export PATH := $(ENV)/bin:$(PATH)
# Paths relative to the checkout let ccache serve another clone.
export CCACHE_BASEDIR := $(CURDIR)
export LSAN_OPTIONS := suppressions=$(CURDIR)/tests/leaks.supp:print_suppressions=0
export TSAN_OPTIONS := suppressions=$(CURDIR)/tests/races.supp

BUILD := $(ENV)/bin/cmake --build build --parallel $(JOBS)
CTEST := $(ENV)/bin/ctest --parallel $(JOBS) --output-on-failure
SOURCES = $(shell git ls-files --cached --others --exclude-standard '*.cpp' '*.hpp' '*.h')

.PHONY: pllf all python demo test sanitize races fuzz kills paper paper-quick lint format clean

pllf: build/build.ninja
	$(BUILD) --target pllf

all: build/build.ninja
	$(BUILD)

python: build/build.ninja
	$(BUILD) --target _core

demo: build/build.ninja
	$(BUILD) --target pllf pllf-demo-data
	build/bin/pllf-demo-data build/demo
	build/bin/pllf tune build/demo/train.csv --targets 'time_*' --problem choice --out build/demo/model
	build/bin/pllf evaluate build/demo/model build/demo/test.csv
	build/bin/pllf decide build/demo/model build/demo/new.csv

test: all
	$(CTEST) --test-dir build

sanitize: $(ENV)/.ready
	$(ENV)/bin/cmake --preset sanitize
	$(ENV)/bin/cmake --build build-sanitize --parallel $(JOBS)
	$(CTEST) --test-dir build-sanitize

races: $(ENV)/.ready
	$(ENV)/bin/cmake --preset threads
	$(ENV)/bin/cmake --build build-threads --parallel $(JOBS) --target tuning_test
	build-threads/tests/tuning_test --gtest_filter='*OnPlainThreads'

FUZZ_SECONDS ?= 600
fuzz: fuzz-loss fuzz-graph fuzz-model

fuzz-%: fuzzer
	build-fuzz/bin/fuzzer build-fuzz/corpus/$* -max_total_time=$(FUZZ_SECONDS) -timeout=10 \
	  -artifact_prefix=build-fuzz/$*-

.PHONY: fuzzer
fuzzer: $(ENV)/.ready
	$(ENV)/bin/cmake --preset fuzz
	$(ENV)/bin/cmake --build build-fuzz --parallel $(JOBS) --target fuzzer

kills: pllf
	PLLF_BIN=$(CURDIR)/build/bin PLLF_KILLS=100 $(ENV)/bin/python -B -m pytest -q \
	  -p no:cacheprovider tests/command -k test_kills

# package-cmake, package-fetch, package-wheel, package-git and package-conda
package-%: all
	CONDA=$(CONDA) tests/packages/check.sh $*

paper paper-quick: build/build.ninja
	$(BUILD) --target pllf-paper
	build/bin/pllf-paper --out build/$@ $(if $(filter paper-quick,$@),--quick)

lint: build/build.ninja
	$(ENV)/bin/clang-format --dry-run --Werror $(SOURCES)
	$(ENV)/bin/ruff check
	$(ENV)/bin/ruff format --check
	$(ENV)/bin/mypy
	$(ENV)/bin/run-clang-tidy -p build -j $(JOBS) -quiet -hide-progress \
	  -extra-arg=-isystem$(ENV)/include '^(?!.*/\.env/)'

format: $(ENV)/.ready
	$(ENV)/bin/clang-format -i $(SOURCES)
	$(ENV)/bin/ruff format

clean:
	rm -rf build build-*

build/build.ninja: $(ENV)/.ready CMakePresets.json
	$(ENV)/bin/cmake --preset conda
	touch $@

$(ENV)/.ready: environment.yml
	@test -n "$(CONDA)" || { echo "pllf's set-up needs micromamba, mamba or conda. Get one from \
	https://mamba.readthedocs.io, or bring your own libraries: see docs/building.md." >&2; exit 1; }
	rm -rf $(ENV) build build-*
	$(CONDA) env create --quiet --yes --prefix $(ENV) --file environment.yml
	touch $@
