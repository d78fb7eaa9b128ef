"""Times GPT-2: what loading and compiling add to a first pass, and a long pass beside a CPU."""

import os
import statistics
import subprocess
import tempfile

import runs

PROGRAM = runs.ROOT / "bench" / "libraries" / "first_pass.py"


def show(title: str, *command: object, cache: str | None = None) -> None:
    variables = {**os.environ, "XDG_CACHE_HOME": cache} if cache else None
    text = subprocess.check_output([str(word) for word in command], env=variables, text=True)
    print(f"{title}: {', '.join(text.splitlines())}", flush=True)


def time_long_passes() -> None:
    """The three take turns, and each figure is the median of three runs."""
    command = [runs.pytorch_python("h100"), PROGRAM.with_name("long_pass.py")]
    run = [runs.WARPSIM, "run", "--quiet", "--gpu", "h100", "--threads", "1"]
    ways = {"on the CPU": [*command, "cpu"]}
    ways |= {
        option: [*run, option, "--", *command, "cuda"] for option in ("--functional", "--sample")
    }
    seconds: dict[str, list[list[float]]] = {way: [] for way in ways}
    for _ in range(3):
        for way, words in ways.items():
            text = subprocess.check_output(list(map(str, words)), text=True)
            seconds[way].append([float(line) for line in text.splitlines()])
    medians = {
        way: [statistics.median(each) for each in zip(*all_runs, strict=True)]
        for way, all_runs in seconds.items()
    }
    print("\nGPT-2 on 1,024 tokens: the first pass and the second, and each over the CPU's")
    for way, passes in medians.items():
        pairs = zip(passes, medians["on the CPU"], strict=True)
        print(f"{way:14}" + "".join(f"{own:8.1f} s{own / cpu:5.1f}" for own, cpu in pairs))


def main() -> None:
    # The model is to stay where it is when the simulator's cache is emptied.
    os.environ.setdefault("HF_HOME", os.path.expanduser("~/.cache/huggingface"))
    for gpu in ("h100", "rtx5090"):
        python = runs.pytorch_python(gpu)
        print(f"\nGPT-2 on 8 tokens, with the PyTorch for {gpu}")
        show("on the CPU", python, PROGRAM, "cpu")
        for mode, options in runs.MODES.items():
            run = [runs.WARPSIM, "run", "--quiet", "--gpu", gpu, *options]
            run += ["--set", "simulation.host_blas=false", "--", python, PROGRAM]
            with tempfile.TemporaryDirectory() as cache:
                show(f"{mode}, empty cache", *run, "cuda", cache=cache)
                show(f"{mode}, filled cache", *run, "cuda", cache=cache)
    time_long_passes()


if __name__ == "__main__":
    main()
