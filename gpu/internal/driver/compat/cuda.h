// Lets gorgonia.org/cu v0.9.6 compile with CUDA 13, which changed the parameters of five calls. lento makes none of
// them, so they need only be declared as that package expects. This folder goes before the toolkit's in CGO_CFLAGS.
#pragma once

#include_next <cuda.h>

#if CUDA_VERSION >= 13000
#undef cuCtxCreate
#define cuCtxCreate lento_old_ctx_create
CUresult cuCtxCreate(CUcontext *context, unsigned flags, CUdevice device);

#undef cuMemAdvise
#define cuMemAdvise lento_old_mem_advise
CUresult cuMemAdvise(CUdeviceptr p, size_t bytes, CUmem_advise advice, CUdevice device);

#undef cuMemPrefetchAsync
#define cuMemPrefetchAsync lento_old_mem_prefetch
CUresult cuMemPrefetchAsync(CUdeviceptr p, size_t bytes, CUdevice device, CUstream stream);

#undef cuGraphGetEdges
#define cuGraphGetEdges lento_old_get_edges
CUresult cuGraphGetEdges(CUgraph graph, CUgraphNode *from, CUgraphNode *to, size_t *count);

#undef cuGraphAddDependencies
#define cuGraphAddDependencies lento_old_add_dependencies
CUresult cuGraphAddDependencies(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to, size_t count);
#endif
