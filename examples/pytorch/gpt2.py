"""Continues a sentence with GPT-2. Nothing here knows of the simulator."""

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

MODEL = "openai-community/gpt2"

tokenizer = AutoTokenizer.from_pretrained(MODEL)
model = AutoModelForCausalLM.from_pretrained(MODEL).to("cuda", torch.bfloat16)
prompt = tokenizer("One, two, three,", return_tensors="pt").to("cuda")
tokens = model.generate(**prompt, max_new_tokens=1, pad_token_id=tokenizer.eos_token_id)
print(tokenizer.decode(tokens[0]))
