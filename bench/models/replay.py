"""Times networks in f16 as CUDA graphs, and checks them against the CPU: replay.py [NAME...].

It runs on a real GPU and under the simulator. Each time is the median of REPLAYS replays, by
default one, each right after another replay.
"""

import os
import statistics
import sys

import torch
from networks import NETWORKS
from torch.nn.attention import SDPBackend, sdpa_kernel


def microseconds(graph: torch.cuda.CUDAGraph) -> float:
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    graph.replay()  # warms the caches, and keeps the GPU busy while the timed replay is sent
    start.record()
    graph.replay()
    end.record()
    end.synchronize()
    return 1000 * float(start.elapsed_time(end))


def time_network(name: str) -> float:
    torch.manual_seed(1)
    network, x = NETWORKS[name]()
    wanted = network.eval()(x)
    network, x = network.half().cuda(), x.half().cuda()
    network(x)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = network(x)
    torch.cuda.profiler.start()
    times = [microseconds(graph) for _ in range(int(os.environ.get("REPLAYS", "1")))]
    torch.cuda.profiler.stop()
    if not (result.cpu() - wanted).norm() <= 0.01 * wanted.norm():
        sys.exit(f"{name}: FAIL")
    return statistics.median(times)


if __name__ == "__main__":
    print("model,microseconds")
    # Versions of PyTorch differ in which attention they prefer.
    with torch.no_grad(), sdpa_kernel(SDPBackend.FLASH_ATTENTION):
        for each in sys.argv[1:] or NETWORKS:
            print(f"{each},{time_network(each):.1f}", flush=True)
