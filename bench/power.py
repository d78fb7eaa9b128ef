"""Compares the power of launches that follow each other with that of real GPUs."""

import statistics
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import runs
from comparison import Comparison, print_errors

COMPARISON = Comparison(__doc__)
# repeat_launches.cpp makes so many of each, and the last follows another without a pause.
COPIES = 4
Row = dict[str, str]


def simulate(gpu: str, case: tuple[str, str, str]) -> list[float]:
    program, arguments, inputs = case
    with tempfile.NamedTemporaryFile("r") as stats:
        options = ["--gpu", gpu, "--quiet", "--threads", "1", "--stats", stats.name]
        variables = ["REPEATS=1", f"LD_PRELOAD={runs.PROGRAMS / 'librepeat_launches.so'}"]
        variables += ["ZERO_INPUTS=1"] if inputs == "zeros" else []
        command = [str(runs.WARPSIM), "run", *options, *COMPARISON.options, "--", "env", *variables]
        # On zeros a program fails its own check.
        subprocess.run(
            [*command, runs.PROGRAMS / program, *arguments.split()],
            check=inputs != "zeros",
            stdout=subprocess.DEVNULL,
        )
        return [kernel["power_watts"] for kernel in runs.kernels_in(stats)[COPIES - 1 :: COPIES]]


def case_of(row: Row) -> tuple[str, str, str]:
    return row["program"], row.get("arguments", ""), row.get("inputs", "random")


def simulated_rows(gpu: str, table: str) -> list[tuple[Row, float]]:
    rows = [row for row in runs.read_table(table) if COMPARISON.chosen([row["program"]])]
    cases = list(dict.fromkeys(map(case_of, rows)))
    with ThreadPoolExecutor(2) as pool:
        watts = dict(zip(cases, pool.map(partial(simulate, gpu), cases), strict=True))
    return [(row, watts[case_of(row)][int(row["launch"])]) for row in rows]


def name_of(row: Row) -> str:
    return f"{row['program']} {row['launch']}"


def print_power(title: str, gpu: str, rows: list[tuple[Row, float]]) -> None:
    if not rows:
        return
    measured = [float(row["watts"]) for row, _ in rows]
    print_errors(title, [gpu], ((name_of(row), [own, float(row["watts"])]) for row, own in rows))
    guess = statistics.mean(measured)
    errors = [abs(guess / watts - 1) for watts in measured]
    print(f"Always guessing {guess:.0f} W: mean {statistics.mean(errors):.1%}, ", end="")
    print(f"largest {max(errors):.1%}")


def compare(gpu: str) -> None:
    rows = simulated_rows(gpu, f"{gpu}-power.csv")
    usual = [(row, own) for row, own in rows if row["inputs"] != "zeros"]
    # There a real card lowers its clock and its voltage, after some milliseconds.
    limited = [(row, own) for row, own in usual if row["at_limit"] == "yes"]
    print_power("Watts", gpu, [each for each in usual if each not in limited])
    print_power("Watts, where the real card is at its limit", gpu, limited)

    by_name = {name_of(row): (own, float(row["watts"])) for row, own in usual}
    differences = []
    for row, own in rows:
        if row["inputs"] == "zeros":
            simulated, measured = by_name[name_of(row)]
            differences.append((name_of(row), [simulated - own, measured - float(row["watts"])]))
    if differences:
        print_errors("Watts more on random data than on zeros", [gpu], differences)


if __name__ == "__main__":
    compare("h100")
    compare("h200")
    print_power("Watts of another card", "h200", simulated_rows("h200", "h200-steady.csv"))
