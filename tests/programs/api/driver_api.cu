// The driver's devices, contexts, modules and launches, and the errors that they give.
#include <cudaTypedefs.h>

#include <thread>

#include "driver.h"

__global__ void add(unsigned* value, unsigned amount) { atomicAdd(value, amount); }

void start() {
  int number = 0;
  CUcontext context = nullptr;
  CUdeviceptr data = 0;
  TRY(cuDriverGetVersion(&number));
  TRY(cuDriverGetVersion(nullptr));
  TRY(cuDeviceGetCount(&number));
  TRY(cuCtxGetCurrent(&context));
  TRY(cuMemAlloc(&data, 4));
  TRY(cuInit(1));
  TRY(cuInit(0));
  TRY(cuInit(0));
  TRY(cuCtxGetCurrent(&context));
  VALUE(context == nullptr);
  CUmodule module;
  CUstream stream;
  CUevent event;
  size_t bytes;
  void* host;
  TRY(cuMemAlloc(&data, 4));
  TRY(cuMemAllocHost(&host, 4));
  TRY(cuMemGetInfo(&bytes, &bytes));
  TRY(cuModuleLoadData(&module, kPtx));
  TRY(cuStreamCreate(&stream, 0));
  TRY(cuStreamSynchronize(nullptr));
  TRY(cuEventCreate(&event, 0));
  TRY(cuCtxSynchronize());
  TRY(cuCtxGetDevice(&number));
  TRY(cuCtxPopCurrent(&context));
  TRY(cuCtxSetCurrent(nullptr));
}

void errors() {
  for (int code = 0; code <= 1000; ++code) {
    const char* name = nullptr;
    const char* text = nullptr;
    if (cuGetErrorName(CUresult(code), &name) == CUDA_SUCCESS && (code < 916 || code == 999)) {
      MUST(cuGetErrorString(CUresult(code), &text));
      std::printf("%d %s: %s\n", code, name, text);
    }
  }
  const char* text = "";
  TRY(cuGetErrorString(CUresult(12345), &text));
  VALUE(text == nullptr);
}

// What the driver and the runtime each say of the device.
void properties() {
  MUST(cuInit(0));
  cudaDeviceProp runtime;
  CHECK(cudaGetDeviceProperties(&runtime, 0));
  int clock = 0;
  int memory_clock = 0;
  CHECK(cudaDeviceGetAttribute(&clock, cudaDevAttrClockRate, 0));
  CHECK(cudaDeviceGetAttribute(&memory_clock, cudaDevAttrMemoryClockRate, 0));
  CUdevice device = -1;
  MUST(cuDeviceGet(&device, 0));
  VALUE(device);
  const auto compare = [&](const char* name, CUdevice_attribute attribute, size_t expected) {
    int value = -1;
    MUST(cuDeviceGetAttribute(&value, attribute, device));
    std::printf("%s %d, the runtime %zu\n", name, value, expected);
  };
#define COMPARE(name, expected) compare(#name, CU_DEVICE_ATTRIBUTE_##name, expected)
  COMPARE(COMPUTE_CAPABILITY_MAJOR, runtime.major);
  COMPARE(COMPUTE_CAPABILITY_MINOR, runtime.minor);
  COMPARE(MAX_REGISTERS_PER_BLOCK, runtime.regsPerBlock);
  COMPARE(WARP_SIZE, runtime.warpSize);
  COMPARE(MAX_PITCH, runtime.memPitch);
  COMPARE(MAX_THREADS_PER_BLOCK, runtime.maxThreadsPerBlock);
  COMPARE(MAX_SHARED_MEMORY_PER_BLOCK, runtime.sharedMemPerBlock);
  COMPARE(CLOCK_RATE, clock);
  COMPARE(MEMORY_CLOCK_RATE, memory_clock);
  COMPARE(TOTAL_CONSTANT_MEMORY, runtime.totalConstMem);
  COMPARE(INTEGRATED, runtime.integrated);
  COMPARE(MAX_THREADS_PER_MULTIPROCESSOR, runtime.maxThreadsPerMultiProcessor);
  COMPARE(MULTIPROCESSOR_COUNT, runtime.multiProcessorCount);
  COMPARE(MAX_BLOCK_DIM_X, runtime.maxThreadsDim[0]);
  COMPARE(MAX_BLOCK_DIM_Y, runtime.maxThreadsDim[1]);
  COMPARE(MAX_BLOCK_DIM_Z, runtime.maxThreadsDim[2]);
  COMPARE(MAX_GRID_DIM_X, runtime.maxGridSize[0]);
  COMPARE(MAX_GRID_DIM_Y, runtime.maxGridSize[1]);
  COMPARE(MAX_GRID_DIM_Z, runtime.maxGridSize[2]);
  char name[256];
  MUST(cuDeviceGetName(name, sizeof name, device));
  std::printf("name %s, the runtime %s\n", name, runtime.name);
  size_t total = 0;
  MUST(cuDeviceTotalMem(&total, device));
  std::printf("total memory %zu, the runtime %zu\n", total, runtime.totalGlobalMem);
  // Other processes may allocate between the two calls.
  size_t free[2] = {0, 1};
  for (int i = 0; i < 1000 && free[0] != free[1]; ++i) {
    CHECK(cudaMemGetInfo(&free[0], &total));
    MUST(cuMemGetInfo(&free[1], &total));
  }
  VALUE(free[0] == free[1] && free[0] <= total);
  CUuuid uuid;
  MUST(cuDeviceGetUuid(&uuid, device));
  VALUE(std::memcmp(&uuid, &runtime.uuid, sizeof uuid));
  MUST(cuDeviceGetPCIBusId(name, sizeof name, device));
  TRY(cuDeviceGetByPCIBusId(&device, name));
  CHECK(cudaDeviceReset());
  MUST(cuCtxSetCurrent(nullptr));
}

void devices() {
  MUST(cuInit(0));
  int value = 0;
  int minor = 0;
  char name[8] = "???????";
  size_t bytes;
  TRY(cuDeviceGet(&value, 99));
  TRY(cuDeviceGet(&value, -1));
  TRY(cuDeviceGet(nullptr, 0));
  TRY(cuDeviceGetCount(nullptr));
  TRY(cuDeviceGetName(name, 4, 0));
  std::printf("%s\n", name);
  TRY(cuDeviceGetName(name, 4, 99));
  TRY(cuDeviceTotalMem(nullptr, 0));
  TRY(cuDeviceTotalMem(&bytes, 99));
  TRY(cuDeviceGetAttribute(&value, CUdevice_attribute(0), 0));
  TRY(cuDeviceGetAttribute(&value, CUdevice_attribute(9999), 0));
  TRY(cuDeviceGetAttribute(&value, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 99));
  TRY(cuDeviceGetAttribute(nullptr, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 0));
  TRY(cuDeviceGetByPCIBusId(&value, "ffff:ff:1f.0"));
  TRY(cuDeviceGetByPCIBusId(&value, "nonsense"));
  TRY(cuDeviceCanAccessPeer(&value, 0, 0));
  VALUE(value);
  TRY(cuDeviceComputeCapability(&value, &minor, 0));
  VALUE(value * 10 + minor);
  CUdevprop old;
  MUST(cuDeviceGetProperties(&old, 0));
  show_digest("cuDeviceGetProperties", &old, 1);
  for (const auto attribute : {CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED,
                               CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS,
                               CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR,
                               CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED}) {
    MUST(cuDeviceGetAttribute(&value, attribute, 0));
    std::printf("attribute %d is %d\n", attribute, value);
  }
}

CUcontext current() {
  CUcontext context = nullptr;
  MUST(cuCtxGetCurrent(&context));
  return context;
}

int primary_state() {
  unsigned flags = 0;
  int is_active = 0;
  MUST(cuDevicePrimaryCtxGetState(0, &flags, &is_active));
  return flags * 10 + is_active;
}

void primary_contexts() {
  MUST(cuInit(0));
  CUcontext primary = nullptr;
  CUcontext again = nullptr;
  CUdeviceptr data = 0;
  VALUE(primary_state());
  TRY(cuDevicePrimaryCtxRetain(&primary, 99));
  TRY(cuDevicePrimaryCtxRetain(nullptr, 0));
  TRY(cuDevicePrimaryCtxSetFlags(0, 0x1000));
  TRY(cuDevicePrimaryCtxSetFlags(0, CU_CTX_SCHED_BLOCKING_SYNC));
  MUST(cuDevicePrimaryCtxRetain(&primary, 0));
  MUST(cuDevicePrimaryCtxRetain(&again, 0));
  VALUE(primary == again);
  VALUE(current() == nullptr);
  VALUE(primary_state());
  TRY(cuDevicePrimaryCtxSetFlags(0, CU_CTX_SCHED_YIELD));
  VALUE(primary_state());
  MUST(cuCtxSetCurrent(primary));
  TRY(cuCtxDestroy(primary));
  data = device_words(1, 7);
  TRY(cuDevicePrimaryCtxRelease(0));
  VALUE(word_at(data));
  TRY(cuDevicePrimaryCtxReset(0));
  VALUE(primary_state());
  VALUE(current() == primary);
  CUdeviceptr refused = 0;
  TRY(cuMemAlloc(&refused, 4));
  MUST(cuDevicePrimaryCtxRetain(&again, 0));
  VALUE(primary == again);
  TRY(cuMemFree(data));
  TRY(cuMemAlloc(&data, 4));
  TRY(cuDevicePrimaryCtxRelease(0));
  VALUE(primary_state());
  MUST(cuCtxSetCurrent(nullptr));
}

void contexts() {
  MUST(cuInit(0));
  CUcontext first = nullptr;
  CUcontext second = nullptr;
  CUcontext popped = nullptr;
  TRY(cuCtxCreate(nullptr, nullptr, 0, 0));
  TRY(cuCtxCreate(&first, nullptr, 0, 99));
  TRY(cuCtxCreate(&first, nullptr, 0x1000, 0));
  TRY(cuCtxCreate(&first, nullptr, 3, 0));
  TRY(cuCtxPushCurrent(nullptr));
  TRY(cuCtxDestroy(nullptr));
  MUST(cuCtxCreate(&first, nullptr, CU_CTX_SCHED_SPIN, 0));
  const CUdeviceptr of_first = device_words(1, 1);
  unsigned flags = 0;
  MUST(cuCtxGetFlags(&flags));
  VALUE(flags);
  MUST(cuCtxGetApiVersion(first, &flags));
  VALUE(flags);
  MUST(cuCtxCreate(&second, nullptr, 0, 0));
  VALUE(current() == second);
  const CUdeviceptr of_second = device_words(1, 2);
  CUcontext owner = nullptr;
  MUST(cuPointerGetAttribute(&owner, CU_POINTER_ATTRIBUTE_CONTEXT, of_first));
  VALUE(owner == first);
  VALUE(word_at(of_first));
  unsigned long long ids[2];
  MUST(cuCtxGetId(first, &ids[0]));
  MUST(cuCtxGetId(nullptr, &ids[1]));
  VALUE(ids[0] != ids[1]);
  std::thread([] { VALUE(current() == nullptr); }).join();

  MUST(cuCtxPushCurrent(first));
  MUST(cuCtxPopCurrent(&popped));
  VALUE(popped == first && current() == second);
  MUST(cuCtxSetCurrent(nullptr));
  VALUE(current() == first);
  MUST(cuCtxPushCurrent(second));
  MUST(cuCtxDestroy(second));
  VALUE(current() == first);
  TRY(cuMemFree(of_second));
  VALUE(word_at(of_first));

  size_t limit = 0;
  for (int i = CU_LIMIT_STACK_SIZE; i <= CU_LIMIT_MALLOC_HEAP_SIZE; ++i) {
    MUST(cuCtxGetLimit(&limit, CUlimit(i)));
    VALUE(limit);
  }
  TRY(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 2000));
  MUST(cuCtxGetLimit(&limit, CU_LIMIT_STACK_SIZE));
  VALUE(limit);
  TRY(cuCtxGetLimit(&limit, CUlimit(99)));
  CUfunc_cache cache;
  MUST(cuCtxSetCacheConfig(CU_FUNC_CACHE_PREFER_L1));
  MUST(cuCtxGetCacheConfig(&cache));
  VALUE(cache);
  int range[2];
  MUST(cuCtxGetStreamPriorityRange(&range[0], &range[1]));
  std::printf("priorities %d to %d\n", range[0], range[1]);

  // Another thread destroys it while it is current here.
  std::thread([first] { TRY(cuCtxDestroy(first)); }).join();
  CUdeviceptr data;
  VALUE(current() == first);
  TRY(cuMemAlloc(&data, 4));
  TRY(cuCtxSynchronize());
  TRY(cuCtxPopCurrent(nullptr));
  VALUE(current() == nullptr);
}

void modules() {
  use_primary_context();
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  CUdeviceptr address = 0;
  size_t bytes = 0;
  TRY(cuModuleLoadData(&module, nullptr));
  TRY(cuModuleLoadData(nullptr, kPtx));
  TRY(cuModuleLoadData(&module, ""));
  TRY(cuModuleLoadData(&module, "this is not an image of any kind"));
  TRY(cuModuleLoadData(&module, ".version 8.0\n.target sm_80\n.address_size 64\n.entry k( {"));
  TRY(cuModuleLoad(&module, "no such file.ptx"));
  TRY(cuModuleLoad(&module, nullptr));
  TRY(cuModuleUnload(nullptr));
  TRY(cuModuleGetFunction(&function, nullptr, "affine"));

  char log[512] = "?";
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void* values[] = {log, reinterpret_cast<void*>(sizeof log)};
  TRY(cuModuleLoadDataEx(&module, ".version 8.0\n.target sm_80\n.entry k() { nop; }", 2, options,
                         values));
  VALUE(std::strstr(log, "nop") != nullptr);
  VALUE(reinterpret_cast<size_t>(values[1]) - std::strlen(log));
  values[1] = reinterpret_cast<void*>(sizeof log);
  TRY(cuModuleLoadDataEx(&module, kPtx, 2, nullptr, nullptr));
  options[0] = CUjit_option(999);
  TRY(cuModuleLoadDataEx(&module, kPtx, 1, options, values));
  options[0] = CU_JIT_ERROR_LOG_BUFFER;
  TRY(cuModuleLoadDataEx(&module, kPtx, 2, options, values));
  VALUE(std::strlen(log));
  VALUE(reinterpret_cast<size_t>(values[1]));

  TRY(cuModuleGetFunction(&function, module, "absent"));
  TRY(cuModuleGetFunction(&function, module, "counter"));
  TRY(cuModuleGetFunction(&function, module, nullptr));
  TRY(cuModuleGetFunction(nullptr, module, "bump"));
  TRY(cuModuleGetGlobal(&address, &bytes, module, "absent"));
  TRY(cuModuleGetGlobal(&address, &bytes, module, "bump"));
  TRY(cuModuleGetGlobal(nullptr, nullptr, module, "table"));
  MUST(cuModuleGetGlobal(&address, &bytes, module, "table"));
  VALUE(bytes);
  const unsigned thirty = 30;
  MUST(cuMemcpyHtoD(address + 8, &thirty, 4));
  CUfunction again = nullptr;
  MUST(cuModuleGetFunction(&function, module, "bump"));
  MUST(cuModuleGetFunction(&again, module, "bump"));
  VALUE(function == again);
  MUST(launch(function, nullptr));
  MUST(cuModuleGetGlobal(&address, nullptr, module, "counter"));
  VALUE(word_at(address));
  TRY(cuMemFree(address));

  unsigned count = 0;
  MUST(cuModuleGetFunctionCount(&count, module));
  VALUE(count);
  CUfunction all[2];
  TRY(cuModuleEnumerateFunctions(all, 2, module));
  VALUE(all[0] == function || all[1] == function);
  CUmodule home = nullptr;
  const char* name = "";
  MUST(cuFuncGetModule(&home, function));
  MUST(cuFuncGetName(&name, function));
  std::printf("%s %d\n", name, home == module);

  // Each load has variables of its own.
  CUmodule other = nullptr;
  MUST(cuModuleLoadData(&other, kPtx));
  MUST(cuModuleGetGlobal(&address, nullptr, other, "counter"));
  VALUE(word_at(address));
  TRY(cuModuleUnload(other));
  TRY(cuModuleUnload(module));
}

void libraries() {
  MUST(cuInit(0));
  MUST(cuCtxSetCurrent(nullptr));
  CUlibrary library = nullptr;
  CUkernel kernel = nullptr;
  CUfunction function = nullptr;
  TRY(cuLibraryLoadData(&library, nullptr, nullptr, nullptr, 0, nullptr, nullptr, 0));
  TRY(cuLibraryLoadFromFile(&library, "absent.ptx", nullptr, nullptr, 0, nullptr, nullptr, 0));
  TRY(cuLibraryLoadData(&library, kPtx, nullptr, nullptr, 0, nullptr, nullptr, 0));
  TRY(cuLibraryGetKernel(&kernel, library, "bump"));
  TRY(cuKernelGetFunction(&function, kernel));
  int value = 0;
  TRY(cuKernelGetAttribute(&value, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel, 0));
  VALUE(value);

  use_primary_context();
  CUkernel absent = nullptr;
  TRY(cuLibraryGetKernel(&absent, library, "absent"));
  TRY(cuLibraryGetKernel(&absent, nullptr, "bump"));
  TRY(cuKernelSetAttribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 60000, kernel, 0));
  TRY(cuKernelGetFunction(&function, kernel));
  MUST(cuFuncGetAttribute(&value, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, function));
  VALUE(value);
  TRY(launch(function, nullptr));
  TRY(launch(reinterpret_cast<CUfunction>(kernel), nullptr));
  SHOW(cudaLaunchKernel(static_cast<const void*>(kernel), 1, 1, nullptr, 0, nullptr));
  CUdeviceptr address = 0;
  size_t bytes = 0;
  MUST(cuLibraryGetGlobal(&address, &bytes, library, "counter"));
  VALUE(word_at(address));
  TRY(cuLibraryGetManaged(&address, &bytes, library, "counter"));
  TRY(cuLibraryGetManaged(&address, &bytes, library, "both"));
  VALUE(word_at(address));
  CUmodule module = nullptr;
  CUfunction again = nullptr;
  MUST(cuLibraryGetModule(&module, library));
  MUST(cuModuleGetFunction(&again, module, "bump"));
  VALUE(again == function);
  TRY(cuModuleUnload(module));
  unsigned count = 0;
  const char* name = "";
  CUlibrary home = nullptr;
  MUST(cuLibraryGetKernelCount(&count, library));
  MUST(cuKernelGetName(&name, kernel));
  MUST(cuKernelGetLibrary(&home, kernel));
  std::printf("%u kernels, %s, %d\n", count, name, home == library);
  TRY(cuLibraryUnload(library));
  TRY(cuLibraryUnload(nullptr));
}

void linking() {
  use_primary_context();
  const std::string head = ".version 8.0\n.target sm_80\n.address_size 64\n";
  std::string caller = head + R"(
    .extern .func (.param .u32 out) twice(.param .u32 in);
    .extern .global .u32 result;
    .visible .entry run() {
      .reg .u32 %r;
      .param .u32 in;
      .param .u32 out;
      st.param.u32 [in], 21;
      call (out), twice, (in);
      ld.param.u32 %r, [out];
      st.global.u32 [result], %r;
      ret;
    })";
  std::string callee = head + R"(
    .visible .global .u32 result;
    .visible .func (.param .u32 out) twice(.param .u32 in) {
      .reg .u32 %r;
      ld.param.u32 %r, [in];
      add.u32 %r, %r, %r;
      st.param.u32 [out], %r;
      ret;
    })";
  CUlinkState state = nullptr;
  void* image = nullptr;
  size_t bytes = 0;
  const auto add_ptx = [&](std::string text) {
    return cuLinkAddData(state, CU_JIT_INPUT_PTX, text.data(), text.size() + 1, "part", 0, 0, 0);
  };
  CUmodule module = nullptr;
  TRY(cuModuleLoadData(&module, caller.c_str()));
  TRY(cuLinkCreate(0, nullptr, nullptr, nullptr));
  TRY(cuLinkDestroy(nullptr));

  MUST(cuLinkCreate(0, nullptr, nullptr, &state));
  TRY(add_ptx(caller));
  TRY(cuLinkComplete(state, &image, &bytes));
  MUST(cuLinkDestroy(state));

  MUST(cuLinkCreate(0, nullptr, nullptr, &state));
  TRY(add_ptx(head + "nonsense"));
  TRY(cuLinkAddData(state, CU_JIT_INPUT_PTX, nullptr, 0, nullptr, 0, nullptr, nullptr));
  TRY(cuLinkAddFile(state, CU_JIT_INPUT_PTX, "absent.ptx", 0, nullptr, nullptr));
  MUST(cuLinkDestroy(state));

  float milliseconds = -1;
  CUjit_option option = CU_JIT_WALL_TIME;
  void* value = nullptr;
  std::memcpy(&value, &milliseconds, sizeof milliseconds);
  MUST(cuLinkCreate(1, &option, &value, &state));
  TRY(add_ptx(caller));
  TRY(add_ptx(callee));
  TRY(cuLinkComplete(state, &image, &bytes));
  std::memcpy(&milliseconds, &value, sizeof milliseconds);
  VALUE(milliseconds >= 0);
  const std::vector<char> copy(static_cast<char*>(image), static_cast<char*>(image) + bytes);
  MUST(cuLinkDestroy(state));
  CUfunction function = nullptr;
  CUdeviceptr result = 0;
  MUST(cuModuleLoadData(&module, copy.data()));
  MUST(cuModuleGetFunction(&function, module, "run"));
  MUST(cuModuleGetGlobal(&result, nullptr, module, "result"));
  MUST(launch(function, nullptr));
  VALUE(word_at(result));
}

void launches() {
  use_primary_context();
  const CUfunction affine = load_function("affine");
  const CUfunction bump = load_function("bump");
  Affine arguments{3, device_words(2048, 1), 4};
  void** pointers = arguments.pointers;
  TRY(cuLaunchKernel(affine, 4, 1, 1, 64, 1, 1, 0, nullptr, pointers, nullptr));
  VALUE(word_at(arguments.data + 255 * 4));
  TRY(launch(nullptr, pointers));
  TRY(launch(affine, nullptr));
  TRY(cuLaunchKernel(affine, 0, 1, 1, 1, 1, 1, 0, nullptr, pointers, nullptr));
  TRY(cuLaunchKernel(affine, 1, 1, 1, 1025, 1, 1, 0, nullptr, pointers, nullptr));
  TRY(cuLaunchKernel(affine, 1, 1, 1, 1, 1, 1, 49153, nullptr, pointers, nullptr));
  TRY(cuLaunchKernel(bump, 1, 1, 1, 65, 1, 1, 0, nullptr, nullptr, nullptr));

  size_t bytes = 20;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &arguments, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                   CU_LAUNCH_PARAM_END};
  const auto launch_packed = [&](void** also) {
    return cuLaunchKernel(affine, 1, 1, 1, 1, 1, 1, 0, nullptr, also, extra);
  };
  TRY(launch_packed(nullptr));
  VALUE(word_at(arguments.data));
  TRY(launch_packed(pointers));
  arguments.term = 0;
  arguments.factor = 1;
  for (const size_t size : {0, 16, 21, 24, 32}) {
    bytes = size;
    std::printf("%zu bytes: %s\n", size, name_of(launch_packed(nullptr)));
  }
  extra[2] = CU_LAUNCH_PARAM_END;
  TRY(launch_packed(nullptr));
  extra[2] = reinterpret_cast<void*>(77);
  TRY(launch_packed(nullptr));
  MUST(cuMemsetD32(arguments.data, 1, 2048));

  arguments.term = 10;
  TRY(cuLaunchCooperativeKernel(affine, 2, 1, 1, 32, 1, 1, 0, nullptr, pointers));
  TRY(cuLaunchCooperativeKernel(affine, 100000, 1, 1, 32, 1, 1, 0, nullptr, pointers));
  CUlaunchAttribute attribute{CU_LAUNCH_ATTRIBUTE_COOPERATIVE};
  attribute.value.cooperative = 1;
  CUlaunchConfig how{4, 1, 1, 32, 1, 1, 0, nullptr, &attribute, 1};
  TRY(cuLaunchKernelEx(&how, affine, pointers, nullptr));
  TRY(cuLaunchKernelEx(nullptr, affine, pointers, nullptr));
  attribute.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
  attribute.value.clusterDim = {2, 1, 1};
  TRY(cuLaunchKernelEx(&how, affine, pointers, nullptr));
  attribute.value.clusterDim = {3, 1, 1};
  TRY(cuLaunchKernelEx(&how, affine, pointers, nullptr));
  VALUE(word_at(arguments.data));

  // The calls of CUDA 3.
  MUST(cuFuncSetBlockShape(affine, 8, 1, 1));
  MUST(cuParamSeti(affine, 0, 2));
  MUST(cuParamSetv(affine, 8, &arguments.data, 8));
  MUST(cuParamSeti(affine, 16, 100));
  MUST(cuParamSetSize(affine, 20));
  TRY(cuLaunchGrid(affine, 2, 1));
  VALUE(word_at(arguments.data + 15 * 4));
}

size_t shared_for(int threads) { return threads * 40; }

void functions() {
  use_primary_context();
  const CUfunction affine = load_function("affine");
  const CUfunction bump = load_function("bump");
  int value = 0;
  for (const CUfunction function : {affine, bump}) {
    for (int attribute = 0; attribute < 16; ++attribute) {
      MUST(cuFuncGetAttribute(&value, CUfunction_attribute(attribute), function));
      if (attribute != CU_FUNC_ATTRIBUTE_NUM_REGS) std::printf("%d ", value);
    }
    int grid = 0;
    int block = 0;
    MUST(cuOccupancyMaxActiveBlocksPerMultiprocessor(&value, function, 64, 20000));
    MUST(cuOccupancyMaxPotentialBlockSize(&grid, &block, function, nullptr, 0, 0));
    std::printf("\n%d blocks; best %d of %d", value, grid, block);
    MUST(cuOccupancyMaxPotentialBlockSize(&grid, &block, function, nullptr, 30000, 300));
    std::printf(", %d of %d", grid, block);
    MUST(cuOccupancyMaxPotentialBlockSize(&grid, &block, function, shared_for, 0, 0));
    std::printf(", %d of %d; shared", grid, block);
    for (const int blocks : {1, 5, 8, 32}) {
      size_t bytes = 0;
      MUST(cuOccupancyAvailableDynamicSMemPerBlock(&bytes, function, blocks, 64));
      std::printf(" %zu", bytes);
    }
    std::printf("\n");
  }
  TRY(cuFuncGetAttribute(&value, CUfunction_attribute(99), affine));
  TRY(cuFuncGetAttribute(nullptr, CU_FUNC_ATTRIBUTE_NUM_REGS, affine));
  TRY(cuFuncGetAttribute(&value, CU_FUNC_ATTRIBUTE_NUM_REGS, nullptr));
  TRY(cuFuncSetAttribute(affine, CU_FUNC_ATTRIBUTE_NUM_REGS, 8));
  TRY(cuFuncSetAttribute(affine, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 232449));
  TRY(cuFuncSetAttribute(affine, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 232448));
  TRY(cuFuncSetAttribute(affine, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 101));
  TRY(cuFuncSetCacheConfig(affine, CU_FUNC_CACHE_PREFER_SHARED));
  TRY(cuOccupancyMaxActiveBlocksPerMultiprocessor(&value, affine, 0, 0));
  TRY(cuOccupancyMaxActiveBlocksPerMultiprocessor(&value, nullptr, 32, 0));
  size_t offset = 0;
  size_t bytes = 0;
  for (size_t i = 0; i < 3; ++i) {
    MUST(cuFuncGetParamInfo(affine, i, &offset, &bytes));
    std::printf("parameter of %zu bytes at %zu\n", bytes, offset);
  }
  TRY(cuFuncGetParamInfo(affine, 3, &offset, &bytes));
}

void* find(const char* name, int version, cuuint64_t flags = 0) {
  void* address = &address;
  auto status = CUdriverProcAddressQueryResult(9);
  const CUresult result = cuGetProcAddress(name, &address, version, flags, &status);
  std::printf("%s %d %d: %s, status %d, %s\n", name, version, int(flags), name_of(result), status,
              address == nullptr    ? "null"
              : address == &address ? "untouched"
                                    : "found");
  return address;
}

void addresses() {
  const CUcontext primary = use_primary_context();
  find("cuAbsent", 13000);
  find("cuMemAlloc_v2", 13000);
  find("cuMemAllocAsync", 11000);
  find("cuMemAlloc", 0);
  find("cuMemAlloc", 99000);
  find("cuMemAlloc", 13000, 7);
  VALUE(find("cuMemAlloc", 3010) != find("cuMemAlloc", 3020));
  VALUE(find("cuMemAlloc", 13000, 2) == find("cuMemAlloc", 3020, 1));
  VALUE(find("cuStreamQuery", 13000, 2) != find("cuStreamQuery", 13000, 1));
  find("cuStreamQuery", 6000, 2);
  CUdevice device = -1;
  TRY(reinterpret_cast<PFN_cuCtxGetDevice_v2000>(find("cuCtxGetDevice", 12090))(&device));
  TRY(reinterpret_cast<PFN_cuCtxGetDevice_v13000>(find("cuCtxGetDevice", 13000))(&device, primary));
  using Create = CUresult(CUcontext*, unsigned, CUdevice);
  CUcontext context = nullptr;
  TRY(reinterpret_cast<Create*>(find("cuCtxCreate", 11000))(&context, 0, 0));
  TRY(cuCtxDestroy(context));
  using OldFind = CUresult(const char*, void**, int, cuuint64_t);
  void* address = nullptr;
  TRY(reinterpret_cast<OldFind*>(find("cuGetProcAddress", 11030))("cuAbsent", &address, 11030, 0));
  cudaDriverEntryPointQueryResult status;
  SHOW(cudaGetDriverEntryPointByVersion("cuCtxSynchronize", &address, 12000, 0, &status));
  TRY(reinterpret_cast<PFN_cuCtxSynchronize_v2000>(address)());
}

void with_the_runtime() {
  const CUcontext primary = use_primary_context();
  while (current() != nullptr) MUST(cuCtxPopCurrent(nullptr));
  unsigned* value = nullptr;
  CHECK(cudaMalloc(&value, 4));
  VALUE(current() == primary);
  const auto address = reinterpret_cast<CUdeviceptr>(value);
  CUstream stream = nullptr;
  cudaEvent_t event = nullptr;
  MUST(cuStreamCreate(&stream, 0));
  CHECK(cudaEventCreate(&event));
  MUST(cuMemsetD32Async(address, 5, 1, stream));
  add<<<1, 1, 0, stream>>>(value, 1);
  CUfunction function = nullptr;
  CHECK(cudaGetFuncBySymbol(&function, reinterpret_cast<void*>(add)));
  unsigned amount = 10;
  void* arguments[] = {&value, &amount};
  MUST(launch(function, arguments, stream));
  MUST(cuEventRecord(event, stream));
  CHECK(cudaEventSynchronize(event));
  VALUE(word_at(address));
  TRY(cuMemFree(address));
  TRY(cuMemFree(address));
  SHOW(cudaGetLastError());
  SHOW(cudaStreamDestroy(stream));

  // The runtime works in whichever context is current.
  CUcontext own = nullptr;
  CUcontext owner = nullptr;
  MUST(cuCtxCreate(&own, nullptr, 0, 0));
  CHECK(cudaMalloc(&value, 4));
  MUST(cuPointerGetAttribute(&owner, CU_POINTER_ATTRIBUTE_CONTEXT, CUdeviceptr(value)));
  VALUE(owner == own);
  CHECK(cudaSetDevice(0));
  VALUE(current() == primary);
  MUST(cuCtxDestroy(own));
}

// With a stale stream, event, library or context, NVIDIA's driver crashes or varies.
void stale_handles() {
  use_primary_context();
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  CUcontext context = nullptr;
  MUST(cuModuleLoadData(&module, kPtx));
  MUST(cuModuleGetFunction(&function, module, "bump"));
  MUST(cuModuleUnload(module));
  TRY(cuModuleUnload(module));
  TRY(cuModuleGetFunction(&function, module, "bump"));
  TRY(launch(function, nullptr));
  MUST(cuCtxCreate(&context, nullptr, 0, 0));
  function = load_function("bump");
  MUST(cuCtxPopCurrent(nullptr));
  TRY(launch(function, nullptr));
  MUST(cuCtxDestroy(context));
}

// Handles know their contexts, so a thread without one can use them.
void without_a_context() {
  use_primary_context();
  const CUfunction affine = load_function("affine");
  Affine arguments{2, device_words(1, 1), 1};
  CUstream stream = nullptr;
  CUevent event = nullptr;
  void* pinned = nullptr;
  MUST(cuStreamCreate(&stream, 0));
  MUST(cuEventCreate(&event, 0));
  MUST(cuMemAllocHost(&pinned, 4));
  std::thread([&] {
    int value = 0;
    TRY(cuFuncGetAttribute(&value, CU_FUNC_ATTRIBUTE_NUM_REGS, affine));
    TRY(cuMemsetD32Async(arguments.data, 4, 1, stream));
    TRY(launch(affine, arguments.pointers, stream));
    TRY(launch(affine, arguments.pointers));
    TRY(cuMemcpyDtoHAsync(pinned, arguments.data, 4, stream));
    TRY(cuEventRecord(event, stream));
    TRY(cuEventSynchronize(event));
    VALUE(*static_cast<int*>(pinned));
    TRY(cuMemcpyDtoH(&value, arguments.data, 4));
    TRY(cuMemFree(arguments.data));
    TRY(cuMemFreeHost(pinned));
    TRY(cuStreamDestroy(stream));
    TRY(cuEventDestroy(event));
  }).join();
}

void threads() {
  const CUcontext primary = use_primary_context();
  unsigned results[4];
  std::vector<std::thread> workers;
  for (unsigned i = 0; i < 4; ++i) {
    workers.emplace_back([&, i] {
      MUST(cuCtxPushCurrent(primary));
      const CUfunction affine = load_function("affine");
      Affine arguments{2, device_words(1, i), 1};
      for (int n = 0; n < 10; ++n) MUST(launch(affine, arguments.pointers, CU_STREAM_PER_THREAD));
      MUST(cuStreamSynchronize(CU_STREAM_PER_THREAD));
      results[i] = word_at(arguments.data);
      MUST(cuMemFree(arguments.data));
    });
  }
  for (std::thread& worker : workers) worker.join();
  for (const unsigned result : results) VALUE(result);
}

void faults() {
  MUST(cuInit(0));
  CUcontext context = nullptr;
  CUdeviceptr data = 0;
  MUST(cuCtxCreate(&context, nullptr, 0, 0));
  Affine arguments{1, 64, 1};
  TRY(launch(load_function("affine"), arguments.pointers));
  TRY(cuCtxSynchronize());
  TRY(cuMemAlloc(&data, 4));
  int device = 0;
  TRY(cuCtxGetDevice(&device));
  TRY(cuDeviceGetCount(&device));
  TRY(cuCtxDestroy(context));
}

int main(int, char** arguments) {
  run_sections(arguments,
               {SECTION(start), SECTION(errors), SECTION(devices), SECTION(primary_contexts),
                SECTION(contexts), SECTION(properties), SECTION(modules), SECTION(libraries),
                SECTION(linking), SECTION(launches), SECTION(functions), SECTION(addresses),
                SECTION(with_the_runtime), SECTION(stale_handles), SECTION(without_a_context),
                SECTION(threads), SECTION(faults)});
}
