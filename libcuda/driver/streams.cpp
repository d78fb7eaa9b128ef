// Streams, events and capture.
#include "common/stream.h"
#include "driver/call.h"

using namespace warpsim;
using namespace warpsim::driver;

SAME_AS(cuStreamCreate, cudaStreamCreateWithFlags)
SAME_AS(cuStreamCreateWithPriority, cudaStreamCreateWithPriority)
SAME_AS(cuStreamDestroy_v2, cudaStreamDestroy)

SAME_AS(cuEventCreate, cudaEventCreateWithFlags)
SAME_AS(cuEventDestroy_v2, cudaEventDestroy)
SAME_AS(cuEventQuery, cudaEventQuery)
SAME_AS(cuEventSynchronize, cudaEventSynchronize)
SAME_AS(cuEventElapsedTime_v2, cudaEventElapsedTime)
SAME_AS(cuIpcGetEventHandle, cudaIpcGetEventHandle)
SAME_AS(cuIpcOpenEventHandle, cudaIpcOpenEventHandle)

SAME_AS(cuThreadExchangeStreamCaptureMode, cudaThreadExchangeStreamCaptureMode)

// For a function that takes a stream, and so has a second name.
#define WITH_STREAM(name, function) SAME_AS(name, function) PER_THREAD(name, _ptsz)

WITH_STREAM(cuStreamGetFlags, cudaStreamGetFlags)
WITH_STREAM(cuStreamGetPriority, cudaStreamGetPriority)
WITH_STREAM(cuStreamGetId, cudaStreamGetId)
WITH_STREAM(cuStreamGetDevice, cudaStreamGetDevice)
WITH_STREAM(cuStreamGetAttribute, cudaStreamGetAttribute)
WITH_STREAM(cuStreamSetAttribute, cudaStreamSetAttribute)
WITH_STREAM(cuStreamCopyAttributes, cudaStreamCopyAttributes)
WITH_STREAM(cuStreamQuery, cudaStreamQuery)
WITH_STREAM(cuStreamSynchronize, cudaStreamSynchronize)
WITH_STREAM(cuStreamWaitEvent, cudaStreamWaitEvent)
WITH_STREAM(cuStreamAddCallback, cudaStreamAddCallback)
WITH_STREAM(cuLaunchHostFunc, cudaLaunchHostFunc)
WITH_STREAM(cuEventRecord, cudaEventRecord)
WITH_STREAM(cuEventRecordWithFlags, cudaEventRecordWithFlags)

WITH_STREAM(cuStreamBeginCapture_v2, cudaStreamBeginCapture)
WITH_STREAM(cuStreamBeginCaptureToGraph, cudaStreamBeginCaptureToGraph)
WITH_STREAM(cuStreamEndCapture, cudaStreamEndCapture)
WITH_STREAM(cuStreamIsCapturing, cudaStreamIsCapturing)
WITH_STREAM(cuStreamGetCaptureInfo_v3, cudaStreamGetCaptureInfo)
WITH_STREAM(cuStreamUpdateCaptureDependencies_v2, cudaStreamUpdateCaptureDependencies)

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return locked([=](Call& call) { output(context) = handle_of(&call.stream(stream)->context); });
}

// There are no green contexts.
CUresult cuStreamGetCtx_v2(CUstream stream, CUcontext* context, CUgreenCtx* green) {
  return locked([=](Call& call) {
    output_if_wanted(context, handle_of(&call.stream(stream)->context));
    output_if_wanted(green, nullptr);
  });
}

PER_THREAD(cuStreamGetCtx, _ptsz)
PER_THREAD(cuStreamGetCtx_v2, _ptsz)
