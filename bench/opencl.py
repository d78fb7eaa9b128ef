"""Compares functional mode with Oclgrind, a simulator, and with PoCL, which runs native code."""

import statistics
import subprocess
import sys

import runs

PROGRAM = str(runs.PROGRAMS / "opencl_speed")
COMMANDS = {
    "warpsim": [str(runs.WARPSIM), "run", "--functional", "--quiet", "--threads", "1", "--"],
    "Oclgrind": ["oclgrind", "--num-threads", "1"],
    "PoCL": ["env", "OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd", "POCL_MAX_PTHREAD_COUNT=1"],
}


def results(command: list[str]) -> dict[str, tuple[float, str]]:
    """Each kernel's seconds, and the sum of what it computed."""
    output = subprocess.check_output([*command, PROGRAM], text=True)
    return {name: (float(time), total) for name, time, total in map(str.split, output.splitlines())}


def main() -> None:
    ours, oclgrind, pocl = (results(command) for command in COMMANDS.values())
    print("\nOpenCL kernels, functional mode, one thread: ms")
    print(f"{'kernel':16}" + "".join(f"{name:>12}" for name in COMMANDS))
    for kernel in ours:
        times, totals = zip(*(each[kernel] for each in (ours, oclgrind, pocl)), strict=True)
        if len(set(totals)) != 1:
            sys.exit(f"the results of {kernel} differ: {totals}")
        print(f"{kernel:16}" + "".join(f"{1000 * time:12.2f}" for time in times))
    for name, other in (("Oclgrind", oclgrind), ("PoCL", pocl)):
        ratio = statistics.geometric_mean(other[kernel][0] / ours[kernel][0] for kernel in ours)
        print(f"Times the speed of {name}: geometric mean {ratio:.3g}")


if __name__ == "__main__":
    main()
