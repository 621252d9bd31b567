# The GPU backend's kernels, emulator and build flags. The READMEs of kernels, gpu and internal/test/emulator describe the targets.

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
# Machine code also serves the later cards of its major version, except for Jetson modules such as 8.7. All of it is made
# from the PTX that the fatbin keeps, which the emulator runs. Drivers before 550 read only the "speed" compression.
nvcc_fatbin = $(CUDA_HOME)/bin/nvcc -fatbin -std=c++17 -Werror all-warnings -Wno-deprecated-gpu-targets --threads 0 \
	$(addprefix -I,$(cuda_include)) -Xfatbin -compress-all,-compress-mode=speed \
	$(foreach arch,70 75 80 90,-gencode 'arch=compute_$(arch),code=[sm_$(arch),compute_$(arch)]') \
	-gencode arch=compute_80,code=sm_87 $(foreach arch,100 120,-gencode arch=compute_90,code=sm_$(arch)) kernels/all.cu

.PHONY: kernels check-kernels emulator emulator-fast emulator-ptx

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
ptx_translator := internal/test/emulator/ptx2cc
emulator_cxx = $(CXX) -std=c++17 -O2 -g1 -Wall -Wextra -Wno-unknown-pragmas -fPIC -fvisibility=hidden \
	-fno-exceptions -fcf-protection=none $(shell grep -qsw fma /proc/cpuinfo && echo -mfma) -I$(emulator_native) -Ikernels

emulator: $(EMULATOR_ROOT)/emulator/libcuda.so.1
emulator-fast: $(EMULATOR_ROOT)/emulator-fast/libcuda.so.1
emulator-ptx: $(EMULATOR_ROOT)/emulator-ptx/libcuda.so.1

# The thread sanitizer's instrumentation calls a function at each access to memory. The emulator supplies those
# functions itself, so the sanitizer's own library is not linked. Its sources form one unit, so that they inline.
emulator_checked := $(addprefix $(EMULATOR_ROOT)/,emulator/libcuda.so.1 emulator-ptx/libcuda.so.1)
$(emulator_checked): emulator_checks := -DCHECKED
$(emulator_checked): emulator_hooks := -fsanitize=thread --param tsan-instrument-func-entry-exit=0
emulator_sources := $(wildcard $(emulator_native)/*) gpu.mk

# The first prerequisite is the kernels' source, and the argument holds further flags for it.
define build_emulator
	@mkdir -p $(@D)
	$(emulator_cxx) $(emulator_checks) $(emulator_hooks) $(1) -x c++ -c $< -o $(@D)/kernels.o
	$(emulator_cxx) $(emulator_checks) -shared -Wl,-soname,libcuda.so.1,-z,defs \
		$(addprefix -include ,$(wildcard $(emulator_native)/*.cc)) -x c++ /dev/null -x none $(@D)/kernels.o -o $@
	@rm $(@D)/kernels.o
endef

$(EMULATOR_ROOT)/%/libcuda.so.1: $(EMULATOR_KERNELS) $(kernel_sources) $(emulator_sources)
	$(call build_emulator)

# In PTX integers wrap around, memory has no types, and a multiplication may fuse with an addition.
$(EMULATOR_ROOT)/emulator-ptx/libcuda.so.1: $(EMULATOR_ROOT)/emulator-ptx/kernels.cc $(emulator_sources)
	$(call build_emulator,-O1 -g0 -w -fwrapv -fno-strict-aliasing -fexpensive-optimizations -ffp-contract=fast)

$(EMULATOR_ROOT)/emulator-ptx/kernels.cc: kernels/kernels.fatbin $(wildcard $(ptx_translator)/*.go)
	@mkdir -p $(@D)
	$(or $(GO),go) run ./$(ptx_translator) $< >$@.partial && mv $@.partial $@

.DEFAULT_GOAL := $(gpu_default_goal)
