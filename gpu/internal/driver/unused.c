//go:build linux && cgo && (amd64 || arm64) && cuda

// The other driver calls that gorgonia.org/cu refers to. The linker needs a definition of each, and lento makes none of
// them. The names pass through cuda.h, which adds the suffix of each call's current version.

#include <cuda.h>

__attribute__((visibility("hidden"))) int lento_unused_call(void) { return CUDA_ERROR_NOT_SUPPORTED; }

#define ALIAS(symbol) __asm__(".globl " #symbol "\n.hidden " #symbol "\n.set " #symbol ", lento_unused_call");
#define UNUSED(name) ALIAS(name)

UNUSED(cuArray3DCreate) UNUSED(cuArray3DGetDescriptor) UNUSED(cuArrayCreate) UNUSED(cuArrayDestroy)
UNUSED(cuArrayGetDescriptor) UNUSED(cuCtxCreate) UNUSED(cuCtxDestroy) UNUSED(cuCtxDisablePeerAccess)
UNUSED(cuCtxEnablePeerAccess) UNUSED(cuCtxGetApiVersion) UNUSED(cuCtxGetCacheConfig) UNUSED(cuCtxGetCurrent)
UNUSED(cuCtxGetDevice) UNUSED(cuCtxGetFlags) UNUSED(cuCtxGetLimit) UNUSED(cuCtxGetSharedMemConfig)
UNUSED(cuCtxGetStreamPriorityRange) UNUSED(cuCtxPopCurrent) UNUSED(cuCtxPushCurrent) UNUSED(cuCtxResetPersistingL2Cache)
UNUSED(cuCtxSetCacheConfig) UNUSED(cuCtxSetLimit) UNUSED(cuCtxSetSharedMemConfig) UNUSED(cuDeviceCanAccessPeer)
UNUSED(cuDeviceGetP2PAttribute) UNUSED(cuDeviceGetUuid) UNUSED(cuDevicePrimaryCtxGetState)
UNUSED(cuDevicePrimaryCtxReset) UNUSED(cuDevicePrimaryCtxSetFlags) UNUSED(cuEventElapsedTime) UNUSED(cuEventQuery)
UNUSED(cuFuncGetAttribute) UNUSED(cuFuncSetCacheConfig) UNUSED(cuFuncSetSharedMemConfig)
UNUSED(cuGraphAddChildGraphNode) UNUSED(cuGraphAddDependencies) UNUSED(cuGraphAddEmptyNode) UNUSED(cuGraphAddHostNode)
UNUSED(cuGraphAddKernelNode) UNUSED(cuGraphAddMemcpyNode) UNUSED(cuGraphAddMemsetNode) UNUSED(cuGraphClone)
UNUSED(cuGraphCreate) UNUSED(cuGraphDestroy) UNUSED(cuGraphDestroyNode) UNUSED(cuGraphExecDestroy)
UNUSED(cuGraphGetEdges) UNUSED(cuLinkAddData) UNUSED(cuLinkAddFile) UNUSED(cuLinkComplete) UNUSED(cuLinkCreate)
UNUSED(cuLinkDestroy) UNUSED(cuMemAdvise) UNUSED(cuMemAllocManaged) UNUSED(cuMemAllocPitch) UNUSED(cuMemGetAddressRange)
UNUSED(cuMemPrefetchAsync) UNUSED(cuMemcpy) UNUSED(cuMemcpy2D) UNUSED(cuMemcpy2DAsync) UNUSED(cuMemcpy2DUnaligned)
UNUSED(cuMemcpy3D) UNUSED(cuMemcpy3DAsync) UNUSED(cuMemcpy3DPeer) UNUSED(cuMemcpy3DPeerAsync) UNUSED(cuMemcpyAsync)
UNUSED(cuMemcpyAtoA) UNUSED(cuMemcpyAtoD) UNUSED(cuMemcpyAtoH) UNUSED(cuMemcpyAtoHAsync) UNUSED(cuMemcpyDtoA)
UNUSED(cuMemcpyDtoD) UNUSED(cuMemcpyDtoDAsync) UNUSED(cuMemcpyDtoHAsync) UNUSED(cuMemcpyHtoA) UNUSED(cuMemcpyHtoAAsync)
UNUSED(cuMemcpyHtoD) UNUSED(cuMemcpyPeer) UNUSED(cuMemcpyPeerAsync) UNUSED(cuMemsetD16) UNUSED(cuMemsetD16Async)
UNUSED(cuMemsetD2D16) UNUSED(cuMemsetD2D16Async) UNUSED(cuMemsetD2D32) UNUSED(cuMemsetD2D32Async) UNUSED(cuMemsetD2D8)
UNUSED(cuMemsetD2D8Async) UNUSED(cuMemsetD32) UNUSED(cuMemsetD32Async) UNUSED(cuMemsetD8Async) UNUSED(cuModuleGetGlobal)
UNUSED(cuModuleGetSurfRef) UNUSED(cuModuleGetTexRef) UNUSED(cuModuleLoad) UNUSED(cuModuleLoadDataEx)
UNUSED(cuModuleLoadFatBinary) UNUSED(cuOccupancyMaxActiveBlocksPerMultiprocessor)
UNUSED(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags) UNUSED(cuPointerGetAttribute) UNUSED(cuPointerSetAttribute)
UNUSED(cuStreamAttachMemAsync) UNUSED(cuStreamCreateWithPriority) UNUSED(cuStreamGetFlags) UNUSED(cuStreamGetPriority)
UNUSED(cuStreamQuery) UNUSED(cuStreamSynchronize) UNUSED(cuStreamWaitValue32) UNUSED(cuStreamWriteValue32)
UNUSED(cuSurfRefGetArray) UNUSED(cuSurfRefSetArray) UNUSED(cuTexRefGetAddress) UNUSED(cuTexRefGetAddressMode)
UNUSED(cuTexRefGetArray) UNUSED(cuTexRefGetBorderColor) UNUSED(cuTexRefGetFilterMode) UNUSED(cuTexRefGetFlags)
UNUSED(cuTexRefGetFormat) UNUSED(cuTexRefGetMaxAnisotropy) UNUSED(cuTexRefSetAddress) UNUSED(cuTexRefSetAddress2D)
UNUSED(cuTexRefSetAddressMode) UNUSED(cuTexRefSetArray) UNUSED(cuTexRefSetBorderColor) UNUSED(cuTexRefSetFilterMode)
UNUSED(cuTexRefSetFlags) UNUSED(cuTexRefSetFormat) UNUSED(cuTexRefSetMaxAnisotropy) UNUSED(cuTexRefSetMipmapFilterMode)
UNUSED(cuTexRefSetMipmapLevelBias) UNUSED(cuTexRefSetMipmapLevelClamp)
