"""Times GPT-2's first forward pass, which loads and compiles its kernels, against the second.

Its argument is the device: cpu or cuda.
"""

import resource
import sys
import time

import torch
from transformers import AutoModelForCausalLM

device = sys.argv[1]
model = AutoModelForCausalLM.from_pretrained("openai-community/gpt2").to(device)
tokens = torch.arange(8, device=device)[None]
for name in ("first", "second"):
    start = time.perf_counter()
    with torch.no_grad():
        model(tokens).logits.cpu()
    print(f"{name} pass: {time.perf_counter() - start:.2f} s")
print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")
