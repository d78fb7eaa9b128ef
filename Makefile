# The commands that people type. CMake and Ninja do the building.
BUILD := build
CMAKE_FLAGS ?=
NINJA := cmake --build $(BUILD) --target
CTEST := ctest --output-on-failure --no-tests=error --parallel $(shell nproc)
WARPSIM := bin/warpsim

.PHONY: all deps demo test test-all lint format bench clean
.NOTPARALLEL:

all: $(BUILD)/build.ninja
	$(NINJA) all

deps:
	@scripts/install_dependencies.sh build

$(BUILD)/build.ninja: | deps
	cmake -S . -B $(BUILD) -G Ninja $(CMAKE_FLAGS)

demo: all
	$(NINJA) demo
	$(WARPSIM) run -- $(BUILD)/programs/transpose_demo

test: all
	$(NINJA) tests
	$(CTEST) --test-dir $(BUILD) --label-exclude heavy

# What `make test` leaves out: the workloads at full size, zsh, and the tests under sanitizers.
test-all: test
	@scripts/install_dependencies.sh test-all
	$(CTEST) --test-dir $(BUILD) --label-regex heavy
	cmake -S . -B $(BUILD)/sanitized -G Ninja $(CMAKE_FLAGS) \
	  -DWARPSIM_SANITIZERS=address,undefined -DWARPSIM_ROOT=$(abspath $(BUILD)/sanitized)
	ln -sfn $(abspath configs) $(BUILD)/sanitized/configs
	cmake --build $(BUILD)/sanitized --target unit_tests
	$(BUILD)/sanitized/tests/unit_tests --gtest_brief=1

lint: all
	@scripts/install_dependencies.sh lint
	scripts/lint.sh $(BUILD)

format:
	@scripts/install_dependencies.sh lint
	scripts/lint.sh $(BUILD) --format

bench: all
	$(NINJA) workloads allocation_meter
	python3 bench/speed.py
	python3 bench/accuracy.py

clean:
	rm -rf $(BUILD) bin lib
