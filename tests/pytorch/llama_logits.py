"""Runs llama.cpp on a random Llama in F16, and compares its logits with its CPU back end's."""

import subprocess
import sys
from pathlib import Path

import gguf
import numpy

WIDTH, HIDDEN, HEADS, LAYERS = 256, 768, 4, 2
TOKENS = ["<unk>", "<s>", "</s>"] + [f"<0x{byte:02X}>" for byte in range(256)]
PROMPT = "A prompt of more than a few tokens takes cuBLAS."


def write_model(path):
    random = numpy.random.default_rng(0)
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(256)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(HIDDEN)
    writer.add_block_count(LAYERS)
    writer.add_head_count(HEADS)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("llama")
    writer.add_token_list(TOKENS)

    def matrix(name, rows, columns):
        values = random.normal(size=(rows, columns)) / columns**0.5
        writer.add_tensor(f"{name}.weight", values.astype(numpy.float16))

    def norm(name):
        writer.add_tensor(f"{name}_norm.weight", numpy.ones(WIDTH, numpy.float32))

    matrix("token_embd", len(TOKENS), WIDTH)
    matrix("output", len(TOKENS), WIDTH)
    norm("output")
    for layer in range(LAYERS):
        norm(f"blk.{layer}.attn")
        norm(f"blk.{layer}.ffn")
        for part in ("q", "k", "v", "output"):
            matrix(f"blk.{layer}.attn_{part}", WIDTH, WIDTH)
        matrix(f"blk.{layer}.ffn_gate", HIDDEN, WIDTH)
        matrix(f"blk.{layer}.ffn_up", HIDDEN, WIDTH)
        matrix(f"blk.{layer}.ffn_down", WIDTH, HIDDEN)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def logits(prompt, *options):
    command = [Path(sys.prefix, "bin/llama-debug"), "--model", "random.gguf", "--prompt", prompt]
    subprocess.run([*command, "--save-logits", *options], check=True, stdout=sys.stderr)
    return numpy.fromfile("data/llamacpp-random.bin", numpy.float32)


write_model("random.gguf")
# A whole prompt at once, with either attention, and then token by token as in decoding.
for prompt, options in (
    (PROMPT, ["--flash-attn", "on"]),
    (PROMPT, ["--flash-attn", "off"]),
    ("Hi", ["--ubatch-size", "1"]),
):
    wanted = logits(prompt, "--device", "none")
    found = logits(prompt, "--gpu-layers", "99", *options)
    error = abs(found - wanted).max() / abs(wanted).max()
    assert 0 < error < 5e-3, (options, error)
print("right")
