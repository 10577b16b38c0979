# A thin front to CMake. Each target first installs the packages that it needs and lacks.
.PHONY: sources all demo check test test-slow fuzz lint bench package windows aarch64 install clean
PREFIX ?= /usr/local
PYTHON ?= /usr/bin/python3
FUZZ_SECONDS ?= 600

# $(call cmake,FOLDER,OPTIONS) configures and builds build/FOLDER.
cmake = cmake -S . -B build/$(1) -G Ninja --log-level=WARNING $(2) && cmake --build build/$(1)
QUICK_TESTS = api cli cut docs export layers locks query record report report_heap report_waits \
	sampling trace_file unit view_answers
CHECKED = -DWEFT_TESTS=ON -DWEFT_WERROR=ON
SAME_ENGINE = -DWEFT_ENGINE=$(CURDIR)/build/release/engine/engine.wasm
# For the builds that only tests run, which are waited for far longer than they run.
QUICKLY = -DCMAKE_C_FLAGS_RELWITHDEBINFO='$(1)' $(SAME_ENGINE)
SANITIZED = $(CHECKED) -DCMAKE_C_COMPILER=clang -DWEFT_SANITIZE=ON $(call QUICKLY,-O0 -g1)
FUZZING = -DCMAKE_C_COMPILER=clang -DWEFT_TESTS=ON -DWEFT_SANITIZE=ON -DWEFT_FUZZ=ON -DWEFT_VIEWER=OFF

all: sources
	@$(call cmake,release,)

# Without these the build goes on, and says what will not work.
sources:
	@scripts/install-packages build
	@scripts/fetch-sources engine || true

demo: all
	build/release/bin/weft record -o build/demo.weft -- build/release/examples/particles
	build/release/bin/weft report build/demo.weft
	build/release/bin/weft report frames build/demo.weft --top 3
	build/release/bin/weft record -o build/store.weft --waits -- build/release/examples/store
	build/release/bin/weft why build/store.weft --zone request

# A first answer while editing: the release build, and the quick tests of each part.
check: sources
	@scripts/install-packages build test
	@$(call cmake,release,-DWEFT_TESTS=ON)
	@$(PYTHON) -m pytest -q -n auto $(QUICK_TESTS:%=tests/e2e/test_%.py)

test: sources windows
	@scripts/install-packages build test multilib rust wine
	@scripts/install-pythons $(CURDIR)/build/pythons
	@scripts/install-engines $(CURDIR)/build/engines
	@$(call cmake,release,-DWEFT_TESTS=ON)
	@$(call cmake,sanitize,-DWEFT_TESTS=ON -DWEFT_SANITIZE=ON $(SAME_ENGINE))
	@$(call cmake,threads,-DWEFT_SANITIZE_THREADS=ON $(SAME_ENGINE))
	@PYTHON=$(PYTHON) scripts/run-tests build/release build/sanitize build/threads

# What takes too long for every change. `make test` shows these as skipped.
test-slow: all
	@scripts/install-packages test rust aarch64 slow
	@scripts/install-pythons $(CURDIR)/build/pythons
	@scripts/install-engines $(CURDIR)/build/engines pyspark openjdk=17
	@scripts/fetch-guest-kernel build/guest/vmlinuz
	@scripts/fetch-arm64-root build/guest/arm64
	@scripts/fetch-source lua5.4 build/sources/lua && scripts/fetch-source python3.11 build/sources/python || true
	WEFT_SLOW_TESTS=1 WEFT_TEST_TIMEOUT=900 $(PYTHON) -m pytest -q -m slow
	@$(call cmake,sanitize,-DWEFT_TESTS=ON -DWEFT_SANITIZE=ON $(SAME_ENGINE))
	WEFT_BUILD=build/sanitize WEFT_SLOW_TESTS=1 $(PYTHON) -m pytest -q -n auto -m 'not slow' tests/e2e
	@$(call cmake,threads,-DWEFT_SANITIZE_THREADS=ON $(SAME_ENGINE))
	WEFT_BUILD=build/threads WEFT_SLOW_TESTS=1 WEFT_TEST_TIMEOUT=900 $(PYTHON) -m pytest -q

# make fuzz ONLY="trace import" FUZZ_SECONDS=60 runs some of the fuzzers, each for that long.
fuzz:
	@scripts/install-packages build fuzz
	@$(call cmake,fuzz,$(FUZZING))
	@scripts/fuzz build/fuzz $(FUZZ_SECONDS) $(ONLY)

lint: WINDOWS_OPTIONS = -DWEFT_WERROR=ON
lint: sources windows
	@scripts/install-packages build lint rust aarch64
	@CMAKE_TOOLCHAIN_FILE=cmake/aarch64-linux.cmake $(call cmake,aarch64,$(INSIDE_ONLY))
	@$(call cmake,release,$(CHECKED))
	@$(call cmake,lint-clang,$(CHECKED) $(SAME_ENGINE) -DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=Debug)
	@scripts/lint build/lint-clang build/mingw

# make bench ONLY="zones sampling" runs some of the groups.
bench: all windows
	@scripts/install-packages bench rust wine
	@$(PYTHON) bench/run.py build/release $(ONLY)

package: all
	@scripts/install-packages package
	cpack --config build/release/CPackConfig.cmake -B build/package

# Installed under build/windows as bin/, include/ and lib/.
windows: sources
	@scripts/install-packages windows
	@scripts/fetch-sources all
	@CMAKE_TOOLCHAIN_FILE=cmake/x86_64-windows.cmake $(call cmake,mingw,$(WINDOWS_OPTIONS))
	@cmake --install build/mingw --prefix build/windows >/dev/null

install: all
	cmake --install build/release --prefix $(PREFIX)

clean:
	rm -rf build
