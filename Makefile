# A thin front to CMake. Each target first installs the packages that it needs and lacks.
.PHONY: sources all demo check test test-slow test-packages fuzz lint lint-packages bench package
.PHONY: windows aarch64 install clean
PREFIX ?= /usr/local
PYTHON ?= /usr/bin/python3
FUZZ_SECONDS ?= 600

# $(call cmake,FOLDER,OPTIONS) configures and builds build/FOLDER.
cmake = cmake -S . -B build/$(1) -G Ninja --log-level=WARNING $(2) && cmake --build build/$(1)
QUICK_TESTS = api cli cut docs export layers locks query record report report_heap report_waits \
	sampling trace_file unit view_answers
CHECKED = -DWEFT_TESTS=ON -DWEFT_WERROR=ON
SAME_ENGINE = -DWEFT_ENGINE=$(CURDIR)/build/release/engine/engine.wasm
# Only tests run these builds, and they are waited for longer than they run.
QUICKLY = -DCMAKE_C_FLAGS_RELWITHDEBINFO='-O1 -g1' $(SAME_ENGINE)
SANITIZED = -DWEFT_TESTS=ON -DWEFT_SANITIZE=ON $(QUICKLY)
WITH_CLANG = $(CHECKED) $(SAME_ENGINE) -DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=Debug
FUZZING = -DCMAKE_C_COMPILER=clang -DWEFT_TESTS=ON -DWEFT_SANITIZE=ON -DWEFT_FUZZ=ON -DWEFT_VIEWER=OFF

all: sources
	@$(call cmake,release,$(RELEASE_OPTIONS))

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

test test-slow: RELEASE_OPTIONS = -DWEFT_TESTS=ON
test: test-packages windows aarch64
	@$(call cmake,sanitize,$(SANITIZED))
	@PYTHON=$(PYTHON) scripts/run-tests build/release build/sanitize

# Also what takes too long for every change. `make test` shows those tests as skipped.
test-slow: test-packages windows aarch64
	@scripts/install-packages slow
	@scripts/install-engines $(CURDIR)/build/engines pyspark openjdk=17
	@scripts/fetch-guests all
	@scripts/fetch-source lua5.4 build/sources/lua && scripts/fetch-source python3.11 build/sources/python || true
	@$(call cmake,clang,$(WITH_CLANG))
	@$(call cmake,sanitize,$(SANITIZED))
	@$(call cmake,threads,-DWEFT_SANITIZE_THREADS=ON $(SAME_ENGINE))
	@WEFT_SLOW_TESTS=1 WEFT_TEST_TIMEOUT=900 PYTHON=$(PYTHON) \
		scripts/run-tests build/release build/sanitize build/threads

test-packages:
	@scripts/install-packages build
	@scripts/install-packages test multilib rust wine aarch64 guest
	@scripts/install-pythons $(CURDIR)/build/pythons
	@scripts/install-engines $(CURDIR)/build/engines
	@scripts/fetch-guests arm

# make fuzz ONLY="trace import" FUZZ_SECONDS=60 runs some of the fuzzers, each for that long.
fuzz:
	@scripts/install-packages build fuzz
	@$(call cmake,fuzz,$(FUZZING))
	@scripts/fuzz build/fuzz $(FUZZ_SECONDS) $(ONLY)

lint: RELEASE_OPTIONS = $(CHECKED)
lint: CROSS_OPTIONS = -DWEFT_WERROR=ON
lint: lint-packages windows aarch64
	@cmake -S . -B build/clang -G Ninja --log-level=WARNING $(WITH_CLANG)
	@scripts/lint build/clang build/mingw build/release

lint-packages:
	@scripts/install-packages build lint rust

# make bench ONLY="zones sampling" runs some of the groups.
bench: all windows
	@scripts/install-packages bench rust wine
	@scripts/install-tracy $(CURDIR)/build/tracy
	@$(PYTHON) bench/run.py build/release $(ONLY)

package: all
	@scripts/install-packages package aarch64
	cpack --config build/release/CPackConfig.cmake -B build/package
	scripts/build-tarball x86_64
	scripts/build-tarball aarch64

# Installed under build/windows as bin/, include/ and lib/.
windows: all
	@scripts/install-packages windows
	@scripts/fetch-sources all
	@CMAKE_TOOLCHAIN_FILE=cmake/x86_64-windows.cmake $(call cmake,mingw,$(CROSS_OPTIONS) $(SAME_ENGINE))
	@cmake --install build/mingw --prefix build/windows >/dev/null

# For the tests in a guest. `make package` has the build for users.
aarch64: all
	@scripts/install-packages aarch64
	@scripts/fetch-sources all
	@CMAKE_TOOLCHAIN_FILE=cmake/aarch64-linux.cmake $(call cmake,aarch64,$(CROSS_OPTIONS) \
		$(SAME_ENGINE) -DCMAKE_C_FLAGS_RELWITHDEBINFO=-O0)

install: all
	cmake --install build/release --prefix $(PREFIX)

clean:
	rm -rf build
