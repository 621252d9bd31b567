# The GPU backend's kernels, emulator and build flags. docs/gpu.md describes the targets.

# A Makefile that includes this one keeps its own default goal.
gpu_default_goal := $(.DEFAULT_GOAL)

ifndef CUDA_HOME
CUDA_HOME := $(or $(patsubst %/bin/nvcc,%,$(shell command -v nvcc)),/usr/local/cuda)
endif
# NVIDIA's installer has the first layout, and conda the second.
cuda_include := $(patsubst %/cuda.h,%,$(firstword $(wildcard \
	$(CUDA_HOME)/include/cuda.h $(CUDA_HOME)/targets/*-linux/include/cuda.h)))

GO_TAGS :=
GO_ENV :=
ifneq ($(cuda_include),)
GO_TAGS := cuda
GO_ENV := CGO_CFLAGS="$(or $(CGO_CFLAGS),-O2 -g) '-I$(CURDIR)/gpu/internal/driver/compat' '-I$(abspath $(cuda_include))'"
endif

kernel_sources := $(sort $(wildcard kernels/*.cu kernels/*.cuh))
# Machine code also serves the later cards of its major version. Drivers before 550 read only the "speed" compression.
nvcc_fatbin = $(CUDA_HOME)/bin/nvcc -fatbin -std=c++17 -Werror all-warnings --threads 0 \
	$(addprefix -I,$(cuda_include)) -Xfatbin -compress-all,-compress-mode=speed \
	$(foreach arch,75 80 90 100 120,-gencode arch=compute_$(arch),code=sm_$(arch)) \
	-gencode arch=compute_90,code=compute_90 kernels/all.cu

.PHONY: kernels check-kernels emulator emulator-fast

kernels:
	$(nvcc_fatbin) -o kernels/kernels.fatbin
	cd kernels && sha256sum $(notdir $(kernel_sources)) kernels.fatbin > kernels.sha256

check-kernels:
	@mkdir -p build
	$(nvcc_fatbin) -o build/kernels.fatbin
	@cmp build/kernels.fatbin kernels/kernels.fatbin || { echo 'run "make kernels" with CUDA 12.9.86' >&2; exit 1; }
	kernels/check.sh $(CUDA_HOME) kernels/kernels.fatbin

EMULATOR_ROOT ?= build
EMULATOR_KERNELS ?= kernels/all.cu
emulator_native := internal/test/emulator/_native
emulator_cxx = $(CXX) -std=c++17 -O2 -g1 -Wall -Wextra -Wno-unknown-pragmas -fPIC -fvisibility=hidden \
	-fno-exceptions -fcf-protection=none $(shell grep -qsw fma /proc/cpuinfo && echo -mfma) -I$(emulator_native) -Ikernels

emulator: $(EMULATOR_ROOT)/emulator/libcuda.so.1
emulator-fast: $(EMULATOR_ROOT)/emulator-fast/libcuda.so.1

# The thread sanitizer's instrumentation calls a function at each access to memory. The emulator supplies those
# functions itself, so the sanitizer's own library is not linked. Its sources form one unit, so that they inline.
$(EMULATOR_ROOT)/emulator/libcuda.so.1: emulator_checks := -DCHECKED
$(EMULATOR_ROOT)/emulator/libcuda.so.1: emulator_hooks := -fsanitize=thread --param tsan-instrument-func-entry-exit=0

$(EMULATOR_ROOT)/%/libcuda.so.1: $(EMULATOR_KERNELS) $(kernel_sources) $(wildcard $(emulator_native)/*) gpu.mk
	@mkdir -p $(@D)
	$(emulator_cxx) $(emulator_checks) $(emulator_hooks) -x c++ -c $(EMULATOR_KERNELS) -o $(@D)/kernels.o
	$(emulator_cxx) $(emulator_checks) -shared -Wl,-soname,libcuda.so.1,-z,defs \
		$(addprefix -include ,$(wildcard $(emulator_native)/*.cc)) -x c++ /dev/null -x none $(@D)/kernels.o -o $@
	@rm $(@D)/kernels.o

.DEFAULT_GOAL := $(gpu_default_goal)
