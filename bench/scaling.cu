// Work of any size on a fixed amount of memory: scaling LAUNCHES BLOCKS [graph]
#include <cstdio>
#include <cstdlib>

constexpr int kWords = 1 << 20;
constexpr int kGraphNodes = 4;

__global__ void churn(const float* in, float* out) {
  const unsigned i = (blockIdx.x * blockDim.x + threadIdx.x) % kWords;
  float value = in[i];
  for (int k = 0; k < 16; ++k) value = value * 0.5F + 1;
  out[i] = value;
}

int main(int argc, char** argv) {
  if (argc != 3 && argc != 4) return 2;
  float* data = nullptr;
  cudaMalloc(&data, 2 * kWords * sizeof *data);
  cudaMemset(data, 0, 2 * kWords * sizeof *data);
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  const auto launch = [&] { churn<<<std::atoi(argv[2]), 256, 0, stream>>>(data, data + kWords); };
  if (argc == 4) {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t ready = nullptr;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    for (int i = 0; i < kGraphNodes; ++i) launch();
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&ready, graph);
    for (int i = std::atoi(argv[1]); i > 0; i -= kGraphNodes) cudaGraphLaunch(ready, stream);
  } else {
    for (int i = std::atoi(argv[1]); i > 0; --i) launch();
  }
  float first = 0;
  cudaMemcpy(&first, data + kWords, sizeof first, cudaMemcpyDefault);
  std::printf("scaling: %s\n", first > 1.99F && first < 2 ? "PASS" : "FAIL");
}
