"""What the benchmark scripts share: running kernel-bench and reading what it wrote."""

import csv
import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("KERNEL_BENCH_BUILD", ROOT / "build"))
PROGRAM = BUILD / "kernel-bench"


@dataclass
class Run:
    exit_code: int
    seconds: float
    peak_bytes: int  # Of the largest process.
    rows: list[dict[str, str]]
    provenance: dict[str, Any]
    output: str


def build() -> None:
    """Builds the program and the probe plug-in, unless KERNEL_BENCH_BUILD names a build."""
    if "KERNEL_BENCH_BUILD" not in os.environ:
        subprocess.run([ROOT / "scripts/install-packages", "build"], check=True)
        subprocess.run([ROOT / "scripts/build", "kernel-bench", "probe"], check=True)


def probe(options: str) -> str:
    """The --backend value for bench/probe.cpp with these options."""
    return f"plugin:lib={BUILD / 'libprobe.so'},label=probe,options={options}"


def measure(*arguments: str, output: Path | None = None) -> Run:
    """Runs kernel-bench. Anything but success or a confirmed slowdown is an error."""
    with tempfile.TemporaryDirectory() as folder, open(Path(folder, "log"), "w+") as log:
        output = output or Path(folder, "out.csv")
        start = time.monotonic()
        process = subprocess.Popen([PROGRAM, *arguments, "-o", output], stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        printed = log.read()
        if process.returncode not in (0, 1):
            raise SystemExit(f"kernel-bench {' '.join(arguments)} failed:\n{printed}")
        rows = list(csv.DictReader(output.read_text().splitlines()))
        provenance = json.loads(Path(f"{output}.json").read_text())
    return Run(process.returncode, seconds, usage.ru_maxrss * 1024, rows, provenance, printed)


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for cells in [header, ["---"] * len(header), *rows]:
        print(f"| {' | '.join(cells)} |")
    print(flush=True)
