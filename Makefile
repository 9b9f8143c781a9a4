PYTHON ?= python3
VENV ?= .venv
BIN = $(abspath $(VENV))/bin

CYTHON = $(wildcard $(foreach folder,rcnnparse/text rcnnparse/parsing rcnnparse/model decoders rerank, \
	$(folder)/*.pyx $(folder)/*.pxd))
COMPILED = setup.py $(CYTHON) $(wildcard rerank/*.h)

.PHONY: run build test lint sanitize check-install

run: $(VENV)/for-parsing
	@$(MAKE) --silent $(VENV)/built
	$(BIN)/rcnnparse parse examples/example.conllu

build: $(VENV)/for-development
	@$(MAKE) --silent $(VENV)/built

test: build
	$(BIN)/python -m pytest

# cython-lint finds pycodestyle on the PATH.
lint: $(VENV)/for-development
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	@PATH="$(BIN):$$PATH" cython-lint $(CYTHON)
	$(BIN)/mypy

SANITIZED = build/sanitize
SANITIZER_FLAGS = -fsanitize=address,undefined -fno-sanitize-recover=all -fno-wrapv -O1 -g1 \
	-D_GLIBCXX_ASSERTIONS
SANITIZER_LIBRARIES = $(foreach name,asan stdc++,$(shell $(CXX) -print-file-name=lib$(name).so))
COMPILED_TESTS = constraints decoders equations kernels modelfile networks parser parser_sharing \
	training

# Python imports from the folder that it starts in. It frees little at exit, so leaks are ignored.
sanitize: $(VENV)/for-development
	EXTRA_FLAGS="$(SANITIZER_FLAGS)" $(BIN)/python setup.py --quiet \
		build --build-base $(SANITIZED) --build-lib $(SANITIZED)/lib
	cd $(SANITIZED)/lib && LD_PRELOAD="$(SANITIZER_LIBRARIES)" ASAN_OPTIONS=detect_leaks=0 \
		$(BIN)/python -m pytest --capture=sys $(COMPILED_TESTS:%=$(CURDIR)/tests/test_%.py)

check-install:
	PYTHON=$(PYTHON) .ci/check-install

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

# Each of these files marks a finished step. An install also builds.
$(VENV)/for-parsing: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable . "Cython>=3.1" "setuptools>=77"
	@touch $@ $(VENV)/built

# torch comes first, or the extras would choose another release.
$(VENV)/for-development: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pip install --quiet --editable ".[dev]"
	@touch $@ $(VENV)/for-parsing $(VENV)/built

$(VENV)/built: $(COMPILED)
	$(BIN)/python setup.py --quiet build_ext --inplace
	@touch $@
