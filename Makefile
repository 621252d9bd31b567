# make             build/lento
# make test        all tests; those that need the shared data sets skip without them
# make lint        golangci-lint and go vet, and ruff and mypy for the Python
# make bench       lento bench, then lento against its peers and its limits (docs/reference/performance.md)
# make dist        release archives in build/dist
# make wheel       the Python package's wheels, in the same place
# make docs        regenerates the reference in docs/commands.md
# make gpu-bundle  build/gpu-bundle, which checks and times everything on a GPU machine
# make asm         regenerates the assembly loops; check-asm checks that they are fresh
#
# gpu.mk has the targets for the CUDA kernels and the emulator.

GO ?= go
simd := cpu/internal/simd
bundle := build/gpu-bundle
# Go itself records no commit in a linked work tree of Git.
commit_flag := -X github.com/lento/lento/internal/base/version.commit=$(shell test -e .git && git rev-parse HEAD)

.PHONY: all build/lento test test-cuda lint bench docs gpu-bundle asm check-asm clean

all: build/lento

include gpu.mk dist.mk

build/lento:
	$(GO_ENV) $(GO) build -tags "$(GO_TAGS)" -ldflags '$(commit_flag)' -o $@ ./cmd/lento

# The first run also compiles the GPU emulator, which takes minutes on a slow machine.
test:
	$(GO) test -timeout 30m ./...

# The GPU tests again, through gorgonia.org/cu.
test-cuda:
	@test -n "$(GO_TAGS)" || { echo 'no cuda.h under $(CUDA_HOME): set CUDA_HOME' >&2; exit 1; }
	$(GO_ENV) $(GO) test -tags cuda ./gpu/... ./device

# A cached finding names the checkout that made it, where its nolint comment is then looked for. So each has its own cache.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/build/lint-cache
lint:
	$(GO) vet ./...
	golangci-lint run
	GOARCH=arm64 $(GO) vet ./cpu/...
	GOARCH=arm64 golangci-lint run ./cpu/...
	cd $(simd)/_asm && $(GO) vet ./... && golangci-lint run
	$(if $(GO_TAGS),$(GO_ENV) golangci-lint run --build-tags cuda ./gpu/...)
	ruff check
	ruff format --check
	mypy bench/peers python/lento python/build_backend.py

# The peers run in an environment of their own, unless PYTHON names another interpreter.
PYTHON ?= build/peers/bin/python

build/peers/bin/python: bench/peers/environment.yml
	@command -v micromamba >/dev/null || { echo 'install micromamba, or set PYTHON to a Python with NumPy and SciPy' >&2; exit 1; }
	micromamba create -y -q -p $(CURDIR)/build/peers -f $<
	@touch $@

build/first-release/lento:
	mkdir -p $(@D)
	git archive 1a1a71f | tar -x -C $(@D)
	$(GO) -C $(@D) build -o lento ./cmd/lento

# OpenBLAS chooses its own kernels, since older ones would slow the peers. Every script runs, even if one misses a target.
bench: build/lento build/first-release/lento emulator-fast $(filter build/peers/%,$(PYTHON))
	build/lento bench
	unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE; status=0; \
	for script in 'compare.py --release build/first-release/lento --json build/peers.json' limits.py from_python.py classifiers.py; do \
		echo; PYTHONPATH=python:$$PYTHONPATH $(PYTHON) bench/peers/$$script build/lento $(BENCH_FLAGS) || status=1; \
	done; \
	exit $$status

docs:
	$(GO) test ./cmd/lento -run TestCommandsPage -update

gpu-bundle:
	rm -rf $(bundle)
	mkdir -p $(bundle)/peers
	CGO_ENABLED=1 $(GO) build -ldflags '-s -w $(commit_flag)' -o $(bundle)/lento ./cmd/lento
	$(if $(GO_TAGS),$(GO_ENV) $(GO) build -tags cuda -ldflags '-s -w $(commit_flag)' -o $(bundle)/lento-cu ./cmd/lento && gzip $(bundle)/lento-cu,\
		@echo 'no cuda.h under $(CUDA_HOME), so the bundle lacks the gorgonia.org/cu binding' >&2)
	cp bench/peers/*.py $(bundle)/peers
	cp bench/run.sh $(bundle)

asm:
	$(GO) generate ./$(simd)

check-asm:
	@mkdir -p build/asm
	cp $(simd)/*.s $(simd)/stubs_*.go build/asm
	$(MAKE) asm
	@for file in build/asm/*; do cmp $$file $(simd)/$${file##*/} || { echo 'the assembly was stale: commit it' >&2; exit 1; }; done

clean:
	rm -rf build
