"""Prints what loading and compiling add to GPT-2's first pass, and the memory beside the CPU's."""

import os
import subprocess
import tempfile

import runs

PROGRAM = runs.ROOT / "bench" / "libraries" / "first_pass.py"


def show(title: str, *command: object, cache: str | None = None) -> None:
    variables = {**os.environ, "XDG_CACHE_HOME": cache} if cache else None
    text = subprocess.check_output([str(word) for word in command], env=variables, text=True)
    print(f"{title}: {', '.join(text.splitlines())}", flush=True)


def main() -> None:
    # The model is to stay where it is when the simulator's cache is emptied.
    os.environ.setdefault("HF_HOME", os.path.expanduser("~/.cache/huggingface"))
    for gpu in ("h100", "rtx5090"):
        python = runs.pytorch_python(gpu)
        print(f"\nGPT-2 on 8 tokens, with the PyTorch for {gpu}")
        show("on the CPU", python, PROGRAM, "cpu")
        for mode, options in runs.MODES.items():
            run = [runs.WARPSIM, "run", "--quiet", "--gpu", gpu, *options, "--", python, PROGRAM]
            with tempfile.TemporaryDirectory() as cache:
                show(f"{mode}, empty cache", *run, "cuda", cache=cache)
                show(f"{mode}, filled cache", *run, "cuda", cache=cache)


if __name__ == "__main__":
    main()
