# The commands that people type. CMake and Ninja do the building.
BUILD := build
CMAKE_FLAGS ?=
PREFIX ?= /usr/local
# Not every shell expands the tilde in PREFIX=~/folder.
prefix := $(patsubst ~/%,$(HOME)/%,$(PREFIX))
NINJA := cmake --build $(BUILD) --target
CTEST := ctest --output-on-failure --no-tests=error --parallel $(shell nproc)
WARPSIM := bin/warpsim

.PHONY: all deps demo install uninstall deb tarball test test-all lint format fuzz workloads tensor-workloads bench clean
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

install: all
	cmake --install $(BUILD) --prefix "$(prefix)"

uninstall:
	cd "$(DESTDIR)$(prefix)" && rm -rf bin/warpsim lib/warpsim lib/cmake/warpsim share/doc/warpsim share/man/man1/warpsim.1 \
	  share/bash-completion/completions/warpsim share/zsh/site-functions/_warpsim

# The packages appear in $(BUILD)/packages.
deb: all
	@scripts/install_dependencies.sh package
	cpack --config $(BUILD)/CPackConfig.cmake -G DEB

tarball: all
	cpack --config $(BUILD)/CPackConfig.cmake -G TGZ

test: all
	$(NINJA) tests
	$(CTEST) --test-dir $(BUILD) --label-exclude heavy

# What `make test` leaves out: the workloads at full size, PyTorch, zsh, Slurm, the packages, and the sanitizers.
test-all: test
	@scripts/install_dependencies.sh test-all
	$(CTEST) --test-dir $(BUILD) --label-regex heavy
	scripts/sanitize.sh $(BUILD) $(CMAKE_FLAGS)

lint: all
	@scripts/install_dependencies.sh lint
	scripts/lint.sh $(BUILD)

format:
	@scripts/install_dependencies.sh lint
	scripts/lint.sh $(BUILD) --format

FUZZ_SECONDS ?= 600
fuzz: all
	@scripts/install_dependencies.sh fuzz
	$(NINJA) fuzzer
	scripts/fuzz.sh $(BUILD) $(FUZZ_SECONDS)

# The programs that `warpsim correlate` runs.
workloads: all
	$(NINJA) workloads more_workloads

# Those that need CUTLASS and Triton.
tensor-workloads: all
	@scripts/install_dependencies.sh bench $(BUILD)
	$(NINJA) tensor_workloads

bench: workloads tensor-workloads
	$(NINJA) allocation_meter gemm_time interface_programs iterative_programs microbenchmarks opencl_speed repeat_launches
	scripts/build_reference.sh $(BUILD)/reference
	python3 -B bench/speed.py
	python3 -B bench/scaling.py
	python3 -B bench/input_sizes.py
	python3 -B bench/interfaces.py
	python3 -B bench/sanitizer.py
	python3 -B bench/debugger.py
	python3 -B bench/opencl.py
	python3 -B bench/pytorch.py
	python3 -B bench/sampling.py
	python3 -B bench/lowering/against_ptxas.py
	python3 -B bench/lowering/thresholds.py
	python3 -B bench/lowering/expansions.py
	python3 -B bench/accuracy.py
	python3 -B bench/warm_launches.py
	python3 -B bench/library_times.py
	python3 -B bench/links.py
	python3 -B bench/power.py

clean:
	rm -rf $(BUILD) bin include lib
