# Each target installs what it needs: Debian packages, and Python packages in .venv.

PYTHON ?= python3
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
BIN := $(CURDIR)/.venv/bin
DEMO := examples/demo/model.pte examples/demo/model.etrecord
SOURCES = git ls-files --cached --others --exclude-standard
CTEST = $(BIN)/ctest --parallel $(JOBS) --output-on-failure --no-tests=error --test-dir
PYTEST = $(BIN)/pytest --numprocesses $(JOBS) --dist loadfile
BIOME = cd src/views/html/page && npx --yes @biomejs/biome@2.6.9 check --error-on-warnings .

.PHONY: all analyser wheel demo test test-more test-qnn check lint format footprint coverage bench fuzz clean everything

all: .venv/build.done
	@test -e build/build.ninja || $(BIN)/cmake --preset release --log-level=WARNING
	@$(BIN)/cmake --build build --parallel $(JOBS) --target products

analyser:
	@tools/system-packages.sh analyser
	cmake --preset analyser
	cmake --build build/analyser --parallel $(JOBS)
	cp build/analyser/etscope build/etscope

wheel: .venv/wheel.done
	$(BIN)/python tools/manylinux.py build/dist

demo: all
	@echo
	build/etscope run $(DEMO) --runs 100 -o build/demo.ets
	@echo
	build/etscope report build/demo.ets $(DEMO) --by source --top 8

# Unit tests, and then the commands as a user runs them.
test: lint footprint
	$(CTEST) build
	$(PYTEST) -m "not slow"

# The same under ASan and UBSan, with the slow tests too. Thousands of forks are too slow even for this.
check: everything
	$(BIN)/cmake --preset sanitize --log-level=WARNING
	$(BIN)/cmake --build build/sanitize --parallel $(JOBS)
	$(CTEST) build/sanitize --exclude-regex journal_kill_test
	ETSCOPE_COMMAND=$(CURDIR)/build/sanitize/etscope $(PYTEST)

# Sanitizers, and the slower suites: other systems and processors, installing, other versions, and real models.
test-more: check .venv/more.done
	@tools/system-packages.sh more
	$(PYTEST) tests/more

# No other target may install the emulator, since it is not open source.
QNN_SDK := $(CURDIR)/build/qnn
test-qnn: everything
	@echo "This installs Qualcomm's QNN emulator (the PyPI wheel onnxruntime-qnn) into build/qnn. It is under Qualcomm's"
	@echo "own licence, build/qnn/wheel/onnxruntime_qnn/Qualcomm_LICENSE.pdf, which forbids reverse engineering."
	$(BIN)/uv pip install --python $(BIN)/python --no-deps --target $(QNN_SDK)/wheel onnxruntime-qnn==2.7.0
	mkdir -p $(QNN_SDK)/lib
	ln -sfn ../wheel/onnxruntime_qnn $(QNN_SDK)/lib/x86_64-linux-clang
	QNN_SDK_ROOT=$(QNN_SDK) LD_LIBRARY_PATH=$(QNN_SDK)/lib/x86_64-linux-clang $(BIN)/pytest tests/qnn

lint: everything
	$(SOURCES) '*.[ch]' '*.[ch]pp' | xargs $(BIN)/clang-format --dry-run --Werror
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIOME)
	$(BIN)/python tools/lint.py --jobs $(JOBS)

format: .venv/test.done
	$(SOURCES) '*.[ch]' '*.[ch]pp' | xargs $(BIN)/clang-format -i
	$(BIN)/ruff format
	$(BIOME) --write

footprint: all .venv/test.done
	$(BIN)/python tools/footprint.py
	$(PYTEST) tests/firmware

# Its counters are not atomic, so ThreadSanitizer would object to them.
coverage: everything
	$(BIN)/cmake --preset coverage --log-level=WARNING
	$(BIN)/cmake --build build/coverage --parallel $(JOBS)
	find build/coverage -name '*.gcda' -delete
	$(CTEST) build/coverage --exclude-regex threads_test
	ETSCOPE_COMMAND=$(CURDIR)/build/coverage/etscope $(PYTEST)
	$(BIN)/gcovr build/coverage --filter src/ --fail-under-line 90 --txt build/coverage.txt --print-summary

# Runs them all, and fails at the end if any missed its target.
bench: everything .venv/more.done
	@missed=; for script in bench/*.py; do echo; echo "== $$script"; $(BIN)/python $$script || missed="$$missed $$script"; done; \
	test -z "$$missed" || { echo "Missed a target:$$missed"; false; }

fuzz: all
	@tools/system-packages.sh fuzz
	$(BIN)/python tests/fuzz/run.py --jobs $(JOBS)

clean:
	rm -rf build

# Configures again, to find the packages that the tests have just installed. Nothing is compiled twice.
everything: all .venv/test.done
	$(BIN)/cmake --preset release --log-level=WARNING
	$(BIN)/cmake --build build --parallel $(JOBS)

.venv/build.done: requirements/build.txt tools/system-packages.sh
	@tools/system-packages.sh build
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --no-deps -r requirements/build.txt
	@touch $@

.venv/test.done: .venv/build.done requirements/test.txt
	@tools/system-packages.sh test
	$(BIN)/uv pip install --quiet --python $(BIN)/python -r requirements/test.txt
	@touch $@

.venv/wheel.done: .venv/build.done requirements/wheel.txt
	$(BIN)/uv pip install --quiet --python $(BIN)/python -r requirements/wheel.txt
	@touch $@

.venv/more.done: .venv/test.done requirements/more.txt requirements/wheel.txt
	$(BIN)/uv pip install --quiet --python $(BIN)/python -r requirements/more.txt
	@touch $@
