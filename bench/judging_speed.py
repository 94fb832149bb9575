#!/usr/bin/env python3
"""Times diff, merge and a sweep's verdict on large inputs, made by varying one real row."""

import argparse
import csv
import json
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

Row = dict[str, str]

TIMED_COLUMNS = ("mean_microseconds", "median_microseconds", "control_ratio")
SWEEP = """\
dtypes = ["f32"]
shapes = ["{8,16,24,32,40,48,56,64,72,80}x{8,16,24,32,40,48,56,64,72,80}x64"]
threads = 1
iterations = 4
threshold = 200
"""


def read_rows(path: Path) -> list[Row]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def write_rows(path: Path, rows: list[Row]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def varied(row: Row, factor: float = 1) -> Row:
    factor *= random.gauss(1, 0.02)
    return row | {name: f"{float(row[name]) * factor:.4f}" for name in TIMED_COLUMNS}


def show(case: str, command: list[str | Path], exit_codes: tuple[int, ...] = (0,)) -> None:
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        done = subprocess.run(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False
        )
        seconds.append(time.perf_counter() - start)
        if done.returncode not in exit_codes:
            raise SystemExit(f"{case}: exit {done.returncode}: {done.stderr.decode()}")
    print(f"| {case} | {statistics.median(seconds):.3f} s |", flush=True)


def time_files(program: Path, folder: Path, row: Row, count: int) -> None:
    old, new = folder / "old.csv", folder / "new.csv"
    shapes = [
        {"index": str(i), "M": str(1 + i % 1000), "N": str(1 + i // 1000)} for i in range(count)
    ]
    for path in old, new:
        write_rows(path, [varied(row) | shape for shape in shapes])
    for style in "table", "csv", "markdown", "json":
        show(
            f"diff, {count:,} rows, {style}", [program, "diff", old, new, "--format", style], (0, 1)
        )
    show(f"merge, {count:,} rows", [program, "merge", old, "-o", folder / "merged.csv"])


def time_sweep(sweep: list[str | Path], history: Path, run: Path, count: int) -> None:
    """The worst case: one row has been slow since the second run, and nothing says since when."""
    rows = read_rows(run / "results.csv")
    for number in range(count):
        copy = history / "runs" / time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(number * 86400))
        shutil.copytree(run, copy)
        first = varied(rows[0], 0.1 if number == 0 else 1) | {
            "noise_percent": "1",
            "control_noise_percent": "1",
        }
        write_rows(copy / "results.csv", [first, *map(varied, rows[1:])])
    (history / "history.json").write_text(
        json.dumps({"format_version": 1, "baseline_runs": ["19700101T000000Z"]})
    )
    start = time.perf_counter()
    with subprocess.Popen(sweep, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        process.stdout.readline()
        verdict = time.time()
        summary = process.stdout.read()
    report = time.time() - verdict
    latest = max((history / "runs").iterdir())
    measured = (latest / "results.csv").stat().st_mtime
    if "First appeared in run 19700102" not in summary:
        raise SystemExit(f"the sweep did not date the slowdown:\n{summary}")
    print(f"| sweep of 100 rows over {count:,} runs: verdict | {verdict - measured:.3f} s |")
    print(f"| its report | {report:.3f} s |")
    print(f"| all of it, with measuring | {time.perf_counter() - start:.3f} s |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--program", type=Path, default=Path(__file__).parent.parent / "build/kernel-bench"
    )
    parser.add_argument("--rows", type=int, nargs="*", default=[1276, 100_000])
    parser.add_argument("--runs", type=int, default=1000)
    options = parser.parse_args()
    random.seed(1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        history = folder / "history"
        (folder / "sweep.toml").write_text(SWEEP)
        sweep = [options.program, "sweep", folder / "sweep.toml", "--history", history]
        subprocess.run(sweep, stdout=subprocess.DEVNULL, check=True)
        run = next((history / "runs").iterdir())
        print("| Case | Time |\n|---|---|")
        for count in options.rows:
            time_files(options.program, folder, read_rows(run / "results.csv")[0], count)
        time_sweep(sweep, history, run, options.runs)


if __name__ == "__main__":
    main()
