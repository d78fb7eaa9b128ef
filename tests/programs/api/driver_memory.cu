// The driver's memory, streams, events and graphs, and the errors that they give.
#include "driver.h"

CUdeviceptr address_of(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

void show_memory(const char* name, CUdeviceptr data, size_t bytes) {
  std::vector<char> copy(bytes);
  MUST(cuMemcpyDtoH(copy.data(), data, bytes));
  show_digest(name, copy.data(), bytes);
}

void allocations() {
  CUdeviceptr data = 1;
  CUdeviceptr base = 0;
  size_t bytes = 0;
  void* host = nullptr;
  unsigned flags = 0;
  TRY(cuMemAlloc(&data, 0));
  TRY(cuMemAlloc(nullptr, 4));
  TRY(cuMemAlloc(&data, size_t{1} << 50));
  TRY(cuMemFree(0));
  MUST(cuMemAlloc(&data, 1000));
  TRY(cuMemGetAddressRange(&base, &bytes, data + 999));
  std::printf("%d, %zu bytes\n", base == data, bytes);
  TRY(cuMemGetAddressRange(&base, &bytes, address_of(&bytes)));
  TRY(cuMemFree(data + 4));
  TRY(cuMemFreeHost(reinterpret_cast<void*>(data)));
  TRY(cuMemFree(data));
  TRY(cuMemFree(data));
  TRY(cuMemAllocPitch(&data, &bytes, 100, 3, 3));
  TRY(cuMemAllocPitch(&data, &bytes, 0, 3, 4));
  TRY(cuMemAllocPitch(&data, &bytes, 600, 3, 4));
  VALUE(bytes);
  TRY(cuMemAllocManaged(&data, 0, CU_MEM_ATTACH_GLOBAL));
  TRY(cuMemAllocManaged(&data, 4, 0));
  TRY(cuMemAllocManaged(&data, 4096, CU_MEM_ATTACH_GLOBAL));
  const CUmemLocation gpu{CU_MEM_LOCATION_TYPE_DEVICE, 0};
  TRY(cuMemAdvise(data, 4096, CU_MEM_ADVISE_SET_READ_MOSTLY, gpu));
  TRY(cuMemPrefetchAsync(data, 4096, gpu, 0, nullptr));
  TRY(cuMemRangeGetAttribute(&flags, 4, CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY, data, 4096));
  VALUE(flags);
  TRY(cuMemFree(data));

  TRY(cuMemAllocHost(&host, 0));
  TRY(cuMemHostAlloc(&host, 4, 0x100));
  TRY(cuMemHostAlloc(&host, 64, CU_MEMHOSTALLOC_PORTABLE));
  MUST(cuMemHostGetFlags(&flags, host));
  VALUE(flags);
  TRY(cuMemHostGetDevicePointer(&data, host, 1));
  TRY(cuMemHostGetDevicePointer(&data, host, 0));
  VALUE(data == address_of(host));
  TRY(cuMemHostUnregister(host));
  TRY(cuMemFreeHost(host));
  TRY(cuMemFreeHost(host));
  TRY(cuMemFreeHost(nullptr));
  alignas(4096) static char own[8192];
  TRY(cuMemHostGetDevicePointer(&data, own, 0));
  TRY(cuMemHostRegister(own, sizeof own, 0));
  TRY(cuMemHostRegister(own, sizeof own, 0));
  TRY(cuMemHostUnregister(own));
  TRY(cuMemHostUnregister(own));
}

void copies() {
  const CUdeviceptr data = device_words(1024, 0);
  const CUdeviceptr other = device_words(1024, 0);
  unsigned char host[4096];
  for (size_t i = 0; i < sizeof host; ++i) host[i] = i * 7 + i / 256;
  TRY(cuMemcpyHtoD(data, host, 0));
  TRY(cuMemcpyHtoD(0, host, 4));
  TRY(cuMemcpyHtoD(data, nullptr, 4));
  TRY(cuMemcpyHtoD(data + 4000, host, 100));
  TRY(cuMemcpyDtoH(host, 0, 4));
  TRY(cuMemcpyDtoD(data, address_of(host), 4));
  TRY(cuMemcpy(data, address_of(host), 4096));
  TRY(cuMemcpyDtoDAsync(other, data + 1, 100, nullptr));
  show_memory("linear", other, 4096);

  TRY(cuMemsetD16(data + 1, 1, 2));
  TRY(cuMemsetD32(data + 2, 1, 2));
  TRY(cuMemsetD32(data, 1, 1025));
  TRY(cuMemsetD8(0, 1, 1));
  TRY(cuMemsetD8(0, 1, 0));
  TRY(cuMemsetD2D32(data, 6, 1, 1, 2));
  TRY(cuMemsetD2D8(data, 4, 1, 8, 2));
  MUST(cuMemsetD8(data + 1, 0xab, 3));
  MUST(cuMemsetD16Async(data + 6, 0x1234, 5, nullptr));
  MUST(cuMemsetD2D8(data + 100, 32, 0x77, 5, 3));
  MUST(cuMemsetD2D16(data + 300, 32, 0x5678, 5, 3));
  MUST(cuMemsetD2D32Async(data + 500, 64, 0x9abcdef0, 5, 3, nullptr));
  show_memory("fills", data, 4096);

  CUDA_MEMCPY2D plane{};
  plane.srcMemoryType = CU_MEMORYTYPE_HOST;
  plane.srcHost = host;
  plane.srcPitch = 50;
  plane.srcXInBytes = 3;
  plane.srcY = 2;
  plane.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  plane.dstDevice = other;
  plane.dstPitch = 512;
  plane.dstXInBytes = 8;
  plane.dstY = 1;
  plane.WidthInBytes = 20;
  plane.Height = 4;
  TRY(cuMemcpy2D(&plane));
  show_memory("plane", other, 4096);
  plane.srcPitch = 10;
  TRY(cuMemcpy2D(&plane));
  plane.srcPitch = 50;
  plane.Height = 9;
  TRY(cuMemcpy2DUnaligned(&plane));
  plane.Height = 1;
  plane.dstMemoryType = CUmemorytype(0);
  TRY(cuMemcpy2D(&plane));
  TRY(cuMemcpy2D(nullptr));

  CUDA_MEMCPY3D box{};
  box.srcMemoryType = CU_MEMORYTYPE_DEVICE;
  box.srcDevice = data;
  box.srcPitch = 64;
  box.srcHeight = 8;
  box.srcZ = 1;
  box.dstMemoryType = CU_MEMORYTYPE_UNIFIED;
  box.dstDevice = other;
  box.dstPitch = 32;
  box.dstHeight = 5;
  box.dstY = 1;
  box.WidthInBytes = 12;
  box.Height = 3;
  box.Depth = 4;
  TRY(cuMemcpy3DAsync(&box, nullptr));
  show_memory("box", other, 4096);
  box.dstHeight = 2;
  TRY(cuMemcpy3D(&box));
  CUcontext context = nullptr;
  MUST(cuCtxGetCurrent(&context));
  TRY(cuMemcpyPeer(other, context, data, context, 64));
  show_memory("peer", other, 4096);
}

void describe(const char* name, CUdeviceptr pointer) {
  CUcontext context = nullptr;
  MUST(cuCtxGetCurrent(&context));
  std::printf("%s:", name);
  for (const int attribute : {1, 2, 3, 4, 6, 8, 9, 11, 12, 13, 16, 17}) {
    CUpointer_attribute which = CUpointer_attribute(attribute);
    unsigned long long values[2] = {};
    void* second = &values[1];
    const CUresult result = cuPointerGetAttribute(&values[0], which, pointer);
    MUST(cuPointerGetAttributes(1, &which, &second, pointer));
    const auto text = [&](unsigned long long value) -> std::string {
      if (value == address_of(context)) return "context";
      if (pointer - value <= 8) return "pointer-" + std::to_string(pointer - value);
      return value >> 32 != 0 || (attribute == 17 && value != 0) ? "some" : std::to_string(value);
    };
    std::printf(" %d=%s/%s", attribute, result == CUDA_SUCCESS ? text(values[0]).c_str() : "error",
                text(values[1]).c_str());
  }
  std::printf("\n");
}

void pointers() {
  const CUdeviceptr data = device_words(100, 0);
  CUdeviceptr managed = 0;
  void* pinned = nullptr;
  MUST(cuMemAllocManaged(&managed, 4096, CU_MEM_ATTACH_GLOBAL));
  MUST(cuMemAllocHost(&pinned, 4096));
  describe("device", data + 8);
  describe("managed", managed + 8);
  describe("pinned", address_of(pinned) + 8);
  describe("pageable", address_of(&pinned));
  unsigned long long ids[2];
  MUST(cuPointerGetAttribute(&ids[0], CU_POINTER_ATTRIBUTE_BUFFER_ID, data));
  MUST(cuPointerGetAttribute(&ids[1], CU_POINTER_ATTRIBUTE_BUFFER_ID, managed));
  VALUE(ids[0] != ids[1]);
  TRY(cuPointerGetAttribute(ids, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 0));
  TRY(cuPointerGetAttribute(nullptr, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, data));
  TRY(cuPointerGetAttribute(ids, CUpointer_attribute(99), data));
  const int yes = 1;
  TRY(cuPointerSetAttribute(&yes, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, data));
  TRY(cuPointerSetAttribute(&yes, CU_POINTER_ATTRIBUTE_IS_MANAGED, data));
  describe("synchronous", data);
}

void virtual_memory() {
  CUmemAllocationProp kind{CU_MEM_ALLOCATION_TYPE_PINNED};
  kind.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
  size_t page = 0;
  MUST(cuMemGetAllocationGranularity(&page, &kind, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED));
  VALUE(page);
  MUST(cuMemGetAllocationGranularity(&page, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  VALUE(page);
  CUdeviceptr range = 0;
  CUmemGenericAllocationHandle first = 0;
  CUmemGenericAllocationHandle second = 0;
  TRY(cuMemAddressReserve(&range, 0, 0, 0, 0));
  TRY(cuMemAddressReserve(&range, 1000, 0, 0, 0));
  TRY(cuMemAddressReserve(&range, page, 3, 0, 0));
  TRY(cuMemAddressReserve(&range, page, 0, 0, 1));
  TRY(cuMemAddressReserve(&range, 4 * page, 8 * page, 0, 0));
  VALUE(range % (8 * page));
  TRY(cuMemCreate(&first, 4096, &kind, 0));
  TRY(cuMemCreate(&first, page, nullptr, 0));
  TRY(cuMemCreate(&first, page << 20, &kind, 0));
  MUST(cuMemCreate(&first, page, &kind, 0));
  MUST(cuMemCreate(&second, page, &kind, 0));
  TRY(cuMemMap(range + 4096, page, 0, first, 0));
  TRY(cuMemMap(range, 2 * page, 0, first, 0));
  TRY(cuMemMap(range + 64 * page, page, 0, first, 0));
  TRY(cuMemMap(range, page, 0, first, 0));
  TRY(cuMemMap(range, page, 0, second, 0));
  TRY(cuMemMap(range + page, page, 0, second, 0));
  TRY(cuMemMap(range + 2 * page, page, 0, first, 0));
  TRY(cuMemsetD32(range, 1, 1));
  unsigned long long access = 9;
  MUST(cuMemGetAccess(&access, &kind.location, range));
  VALUE(access);
  const CUmemAccessDesc grant{kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  TRY(cuMemSetAccess(range, 4 * page, &grant, 1));
  TRY(cuMemSetAccess(range, 3 * page, &grant, 1));
  MUST(cuMemGetAccess(&access, &kind.location, range + page));
  VALUE(access);
  describe("mapped", range + 8);
  CUmemGenericAllocationHandle retained = 0;
  CUmemAllocationProp found{};
  MUST(cuMemRetainAllocationHandle(&retained, reinterpret_cast<void*>(range + page + 8)));
  MUST(cuMemGetAllocationPropertiesFromHandle(&found, retained));
  VALUE(retained == second && found.location.type == CU_MEM_LOCATION_TYPE_DEVICE);
  MUST(cuMemRelease(retained));
  MUST(cuMemRelease(second));

  // One fill and one kernel cross from the first piece to the second; the third is the first again.
  TRY(cuMemsetD32(range + page - 64, 5, 32));
  Affine arguments{2, range + page - 64, 1};
  MUST(cuLaunchKernel(load_function("affine"), 1, 1, 1, 32, 1, 1, 0, 0, arguments.pointers, 0));
  VALUE(word_at(range + page));
  VALUE(word_at(range + 3 * page - 4));
  TRY(cuMemFree(range + 3 * page));
  TRY(cuMemAddressFree(range, 4 * page));
  TRY(cuMemUnmap(range, 4096));
  TRY(cuMemUnmap(range, 2 * page));
  TRY(cuMemsetD32(range, 1, 1));
  VALUE(word_at(range + 3 * page - 4));
  TRY(cuMemUnmap(range + 2 * page, page));
  TRY(cuMemRelease(first));
  TRY(cuMemAddressFree(range, page));
  TRY(cuMemAddressFree(range, 4 * page));
  TRY(cuMemAddressFree(range, 4 * page));
}

void shareable_memory() {
  CUmemAllocationProp kind{CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR};
  kind.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
  const size_t page = 2 << 20;
  CUmemGenericAllocationHandle handles[2] = {};
  CUdeviceptr range = 0;
  int file = -1;
  MUST(cuMemCreate(&handles[0], page, &kind, 0));
  TRY(cuMemExportToShareableHandle(&file, handles[0], kind.requestedHandleTypes, 0));
  TRY(cuMemImportFromShareableHandle(&handles[1], (void*)size_t(file), kind.requestedHandleTypes));
  MUST(cuMemAddressReserve(&range, 2 * page, 0, 0, 0));
  for (const int i : {0, 1}) MUST(cuMemMap(range + i * page, page, 0, handles[i], 0));
  const CUmemAccessDesc grant{kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  MUST(cuMemSetAccess(range, 2 * page, &grant, 1));
  MUST(cuMemsetD32(range, 31, 1));
  VALUE(word_at(range + page));
}

void pools() {
  CUstream stream = nullptr;
  CUdeviceptr data = 0;
  CUmemoryPool pools[2] = {};
  MUST(cuStreamCreate(&stream, 0));
  MUST(cuDeviceGetDefaultMemPool(&pools[0], 0));
  MUST(cuDeviceGetMemPool(&pools[1], 0));
  VALUE(pools[0] == pools[1]);
  TRY(cuMemPoolDestroy(pools[0]));
  TRY(cuMemAllocAsync(&data, 1024, stream));
  TRY(cuMemFreeAsync(data, stream));
  CUmemPoolProps kind{CU_MEM_ALLOCATION_TYPE_PINNED};
  TRY(cuMemPoolCreate(&pools[1], &kind));
  kind.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
  TRY(cuMemPoolCreate(&pools[1], &kind));
  MUST(cuMemAllocFromPoolAsync(&data, 1024, pools[1], stream));
  MUST(cuMemsetD32Async(data, 8, 256, stream));
  MUST(cuStreamSynchronize(stream));
  VALUE(word_at(data));
  cuuint64_t used = 0;
  MUST(cuMemPoolGetAttribute(pools[1], CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &used));
  VALUE(used);
  MUST(cuPointerGetAttribute(&pools[0], CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, data));
  VALUE(pools[0] == pools[1]);
  MUST(cuMemFreeAsync(data, stream));
  MUST(cuStreamSynchronize(stream));
  TRY(cuMemPoolTrimTo(pools[1], 0));
  TRY(cuMemPoolDestroy(pools[1]));
}

void streams() {
  CUstream stream = nullptr;
  CUstream other = nullptr;
  TRY(cuStreamCreate(nullptr, 0));
  TRY(cuStreamCreate(&stream, 8));
  TRY(cuStreamDestroy(nullptr));
  TRY(cuStreamDestroy(CU_STREAM_PER_THREAD));
  MUST(cuStreamCreateWithPriority(&stream, CU_STREAM_NON_BLOCKING, -100));
  MUST(cuStreamCreate(&other, CU_STREAM_NON_BLOCKING));
  int priority = 0;
  unsigned flags = 0;
  CUdevice device = -1;
  CUcontext contexts[2];
  MUST(cuStreamGetPriority(stream, &priority));
  MUST(cuStreamGetFlags(stream, &flags));
  MUST(cuStreamGetDevice(stream, &device));
  MUST(cuStreamGetCtx(stream, &contexts[0]));
  MUST(cuCtxGetCurrent(&contexts[1]));
  std::printf("priority %d, flags %u, device %d, %d\n", priority, flags, device,
              contexts[0] == contexts[1]);

  CUevent start = nullptr;
  CUevent stop = nullptr;
  CUevent untimed = nullptr;
  float milliseconds = 0;
  TRY(cuEventCreate(&start, 0x100));
  TRY(cuEventDestroy(nullptr));
  TRY(cuEventRecord(nullptr, stream));
  MUST(cuEventCreate(&start, 0));
  MUST(cuEventCreate(&stop, 0));
  MUST(cuEventCreate(&untimed, CU_EVENT_DISABLE_TIMING));
  TRY(cuEventQuery(start));
  TRY(cuEventElapsedTime(&milliseconds, start, stop));

  // The stream is held until the host sets a flag, and the other until the first writes a word.
  volatile unsigned* flag = nullptr;
  MUST(cuMemAllocHost((void**)&flag, 4));
  *flag = 0;
  const CUfunction affine = load_function("affine");
  Affine arguments{2, device_words(8, 3), 1};
  const CUdeviceptr word = arguments.data + 8;
  MUST(launch(affine, arguments.pointers, other));
  MUST(cuStreamSynchronize(other));
  MUST(cuEventRecord(start, stream));
  TRY(cuStreamWaitValue32(stream, CUdeviceptr(flag), 1, CU_STREAM_WAIT_VALUE_EQ));
  TRY(cuStreamWriteValue32(stream, arguments.data, 20, 0));
  TRY(cuStreamWriteValue64(stream, word, 0x500000004, 0));
  TRY(cuStreamWaitValue64(other, word, 0x400000000, CU_STREAM_WAIT_VALUE_GEQ));
  MUST(launch(affine, arguments.pointers, other));
  MUST(cuEventRecord(stop, other));
  TRY(cuStreamQuery(other));
  TRY(cuEventQuery(stop));
  TRY(cuEventElapsedTime(&milliseconds, start, stop));
  *flag = 1;
  TRY(cuEventSynchronize(stop));
  VALUE(word_at(arguments.data));
  TRY(cuEventElapsedTime(&milliseconds, start, stop));
  VALUE(milliseconds > 0);
  MUST(cuEventRecord(untimed, stream));
  MUST(cuStreamWaitEvent(other, untimed, 0));
  MUST(cuStreamSynchronize(other));
  TRY(cuEventElapsedTime(&milliseconds, start, untimed));
  TRY(cuStreamWriteValue32(stream, word + 1, 0, 0));
  TRY(cuStreamWriteValue32(stream, 0, 0, 0));
  TRY(cuStreamWaitValue32(stream, word, 0, 0x20));

  CUstreamBatchMemOpParams batch[3] = {};
  batch[0].writeValue = {CU_STREAM_MEM_OP_WRITE_VALUE_32, word, {6}};
  batch[1].waitValue = {CU_STREAM_MEM_OP_WAIT_VALUE_32, word, {2}, CU_STREAM_WAIT_VALUE_AND};
  batch[2].writeValue = {CU_STREAM_MEM_OP_WRITE_VALUE_32, arguments.data, {77}};
  TRY(cuStreamBatchMemOp(stream, 3, batch, 0));
  int calls = 0;
  MUST(cuLaunchHostFunc(
      stream, [](void* calls) { *static_cast<int*>(calls) += 1; }, &calls));
  MUST(cuStreamAddCallback(
      stream,
      [](CUstream, CUresult status, void* calls) { *static_cast<int*>(calls) *= 10 + status; },
      &calls, 0));
  TRY(cuLaunchHostFunc(stream, nullptr, nullptr));
  MUST(cuStreamSynchronize(stream));
  VALUE(calls);
  VALUE(word_at(arguments.data));
  TRY(cuEventDestroy(start));
  TRY(cuStreamDestroy(stream));
}

void graphs() {
  CUcontext context = nullptr;
  CUstream stream = nullptr;
  MUST(cuCtxGetCurrent(&context));
  MUST(cuStreamCreate(&stream, 0));
  Affine arguments{2, device_words(64, 0), 1};
  const CUfunction affine = load_function("affine");
  unsigned* result = nullptr;
  MUST(cuMemAllocHost(reinterpret_cast<void**>(&result), 4));

  CUgraph graph = nullptr;
  CUgraphNode nodes[4];
  TRY(cuGraphCreate(&graph, 1));
  MUST(cuGraphCreate(&graph, 0));
  CUDA_MEMSET_NODE_PARAMS fill{arguments.data, 0, 5, 4, 64, 1};
  MUST(cuGraphAddMemsetNode(&nodes[0], graph, nullptr, 0, &fill, context));
  CUDA_KERNEL_NODE_PARAMS kernel{affine, 2, 1, 1, 32, 1, 1, 0, arguments.pointers};
  MUST(cuGraphAddKernelNode(&nodes[1], graph, &nodes[0], 1, &kernel));
  CUDA_MEMCPY3D copy{};
  copy.srcMemoryType = CU_MEMORYTYPE_DEVICE;
  copy.srcDevice = arguments.data;
  copy.srcXInBytes = 252;
  copy.srcPitch = 256;
  copy.dstMemoryType = CU_MEMORYTYPE_HOST;
  copy.dstHost = result;
  copy.WidthInBytes = 4;
  copy.Height = copy.Depth = 1;
  MUST(cuGraphAddMemcpyNode(&nodes[2], graph, &nodes[1], 1, &copy, context));
  const CUDA_HOST_NODE_PARAMS host{[](void* result) { *static_cast<unsigned*>(result) += 1000; },
                                   result};
  MUST(cuGraphAddHostNode(&nodes[3], graph, nullptr, 0, &host));
  MUST(cuGraphAddDependencies(graph, &nodes[2], &nodes[3], nullptr, 1));
  TRY(cuGraphAddDependencies(graph, &nodes[2], &nodes[3], nullptr, 1));
  size_t count = 0;
  MUST(cuGraphGetEdges(graph, nullptr, nullptr, nullptr, &count));
  VALUE(count);
  for (const CUgraphNode node : nodes) {
    CUgraphNodeType type;
    MUST(cuGraphNodeGetType(node, &type));
    VALUE(type);
  }
  CUDA_KERNEL_NODE_PARAMS read{};
  MUST(cuGraphKernelNodeGetParams(nodes[1], &read));
  VALUE(read.func == affine && read.gridDimX == 2 && *static_cast<int*>(read.kernelParams[2]) == 1);
  TRY(cuGraphKernelNodeGetParams(nodes[0], &read));
  CUDA_MEMCPY3D read_copy{};
  MUST(cuGraphMemcpyNodeGetParams(nodes[2], &read_copy));
  VALUE(read_copy.srcDevice == arguments.data && read_copy.srcXInBytes == 252);

  CUgraphExec executable = nullptr;
  const auto run = [&] {
    MUST(cuGraphLaunch(executable, stream));
    MUST(cuStreamSynchronize(stream));
    return *result;
  };
  MUST(cuGraphInstantiate(&executable, graph, 0));
  VALUE(run());
  arguments.factor = 7;
  MUST(cuGraphExecKernelNodeSetParams(executable, nodes[1], &kernel));
  VALUE(run());
  fill.value = 9;
  MUST(cuGraphMemsetNodeSetParams(nodes[0], &fill));
  CUgraphExecUpdateResultInfo outcome{};
  TRY(cuGraphExecUpdate(executable, graph, &outcome));
  VALUE(run());
  MUST(cuGraphNodeSetEnabled(executable, nodes[1], 0));
  VALUE(run());
  CUgraphNodeParams general{CU_GRAPH_NODE_TYPE_KERNEL};
  general.kernel = {affine, 2, 1, 1, 32, 1, 1, 0, arguments.pointers};
  CUgraphNode added = nullptr;
  MUST(cuGraphAddNode(&added, graph, &nodes[3], nullptr, 1, &general));
  TRY(cuGraphExecUpdate(executable, graph, &outcome));
  VALUE(outcome.result);
  MUST(cuGraphExecDestroy(executable));
  MUST(cuGraphDestroy(graph));

  CUstreamCaptureStatus status;
  TRY(cuStreamBeginCapture(nullptr, CU_STREAM_CAPTURE_MODE_GLOBAL));
  TRY(cuStreamEndCapture(stream, &graph));
  MUST(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  MUST(cuStreamIsCapturing(stream, &status));
  VALUE(status);
  MUST(cuStreamWriteValue32(stream, arguments.data, 3, 0));
  MUST(launch(affine, arguments.pointers, stream));
  MUST(cuMemcpyDtoHAsync(result, arguments.data, 4, stream));
  MUST(cuStreamEndCapture(stream, &graph));
  MUST(cuGraphGetNodes(graph, nullptr, &count));
  VALUE(count);
  CUDA_GRAPH_INSTANTIATE_PARAMS how{};
  MUST(cuGraphInstantiateWithParams(&executable, graph, &how));
  VALUE(run());
  SHOW(cudaGraphLaunch(executable, stream));
  MUST(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  TRY(cuStreamSynchronize(stream));
  TRY(cuStreamEndCapture(stream, &graph));
  TRY(cuGraphLaunch(nullptr, stream));
}

// A function as an older toolkit's programs get it.
template <class... Args>
CUresult call_as_of(int version, const char* name, Args... args) {
  void* function = nullptr;
  MUST(cuGetProcAddress(name, &function, version, CU_GET_PROC_ADDRESS_LEGACY_STREAM, nullptr));
  return reinterpret_cast<CUresult (*)(Args...)>(function)(args...);
}

void older_graphs() {
  CUcontext context = nullptr;
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  CUgraphNode nodes[2] = {};
  MUST(cuCtxGetCurrent(&context));
  MUST(cuGraphCreate(&graph, 0));
  Affine arguments{2, device_words(1, 0), 1};
  CUstreamBatchMemOpParams store{};
  store.writeValue = {CU_STREAM_MEM_OP_WRITE_VALUE_32, arguments.data, {6}};
  CUDA_BATCH_MEM_OP_NODE_PARAMS batch{context, 1, &store};
  TRY(cuGraphAddBatchMemOpNode(&nodes[0], graph, nullptr, 0, &batch));
  CUDA_KERNEL_NODE_PARAMS_v1 kernel{load_function("affine"), 1, 1, 1, 1, 1, 1, 0,
                                    arguments.pointers};
  const size_t none = 0;
  TRY(call_as_of(11000, "cuGraphAddKernelNode", &nodes[1], graph, nullptr, none, &kernel));
  TRY(call_as_of(11000, "cuGraphAddDependencies", graph, &nodes[0], &nodes[1], size_t{1}));
  TRY(call_as_of(11000, "cuGraphInstantiate", &executable, graph, nullptr, nullptr, none));
  MUST(cuGraphLaunch(executable, nullptr));
  VALUE(word_at(arguments.data));
  store.writeValue.value = 20;
  TRY(cuGraphExecBatchMemOpNodeSetParams(executable, nodes[0], &batch));
  MUST(cuGraphLaunch(executable, nullptr));
  VALUE(word_at(arguments.data));
  MUST(cuGraphBatchMemOpNodeGetParams(nodes[0], &batch));
  VALUE(batch.paramArray[0].writeValue.value);
}

int main(int, char** arguments) {
  use_primary_context();
  run_sections(arguments, {SECTION(allocations), SECTION(copies), SECTION(pointers),
                           SECTION(virtual_memory), SECTION(shareable_memory), SECTION(pools),
                           SECTION(streams), SECTION(graphs), SECTION(older_graphs)});
}
