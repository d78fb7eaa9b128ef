"""Times two forward passes of GPT-2 on 1,024 tokens: long_pass.py cpu|cuda.

On the CPU it is in f32 and on one thread. On the GPU it is in bf16.
"""

import sys
import time

import torch
from transformers import AutoModelForCausalLM

device = sys.argv[1]
torch.set_num_threads(1)
kind = torch.float32 if device == "cpu" else torch.bfloat16
model = AutoModelForCausalLM.from_pretrained("openai-community/gpt2").to(device, kind)
tokens = torch.arange(1024, device=device)[None] * 37
for _ in range(2):
    start = time.perf_counter()
    with torch.no_grad():
        model(tokens).logits[0, -1].cpu()
    print(f"{time.perf_counter() - start:.2f}")
