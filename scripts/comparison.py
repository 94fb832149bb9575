"""A long comparison of the native backend, made in short pieces so that it can be continued."""

import argparse
import csv
import hashlib
import io
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from benchlib import BUILD, PROGRAM, ROOT, build, measure

Row = dict[str, str]


@dataclass
class Piece:
    """One run of kernel-bench. Its rows get `part` as their tag."""

    part: str
    dtype: str
    threads: int
    arguments: list[str]
    problems: str = ""  # A set in TOML, if the arguments select none.


def listed(*selection: str) -> list[Row]:
    command = [str(PROGRAM), "list", "--dtype", "f32", *selection]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return list(csv.DictReader(io.StringIO(output)))


def sizes_of(row: Row) -> tuple[int, int, int]:
    return int(row["M"]), int(row["N"]), int(row["K"])


def shapes_under(tflop: float, rows: Iterable[Row]) -> list[str]:
    small = (row for row in rows if 2e-12 * math.prod(sizes_of(row)) < tflop)
    return [f"{row['M']}x{row['N']}x{row['K']}:{row['tA']}{row['tB']}" for row in small]


def read_rows(path: Path) -> list[Row]:
    return list(csv.DictReader(path.read_text().splitlines()))


def write_rows(path: Path, rows: list[Row]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".part")
    with unfinished.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(row | {"index": str(index)} for index, row in enumerate(rows))
    unfinished.replace(path)


@dataclass
class Result:
    """One problem: native's row, and how many times as fast it was as each peer."""

    row: Row
    leads: dict[str, float]

    def lead(self) -> float | None:
        return min(self.leads.values(), default=None)

    def share(self) -> float:
        return float(self.row["roofline_percent"])


def results_of(rows: list[Row]) -> list[Result]:
    results: list[Result] = []
    for row in rows:
        if row["backend"] == "native":
            results.append(Result(row, {}))
        else:
            results[-1].leads[row["backend"]] = 1 / float(row["speedup"])
    return results


def run_piece(piece: Piece) -> list[Row]:
    raw = ["--raw_accumulators"] if piece.dtype == "i8" else []  # Spares peers a narrowing pass.
    with tempfile.TemporaryDirectory() as cache:
        # Peaks are measured anew, as a hypervisor's placement of the cores changes them.
        os.environ["XDG_CACHE_HOME"] = cache
        arguments = [
            "--dtype",
            piece.dtype,
            *raw,
            "--threads",
            str(piece.threads),
            *piece.arguments,
        ]
        if piece.problems:
            Path(cache, "set.toml").write_text(piece.problems)
            arguments += ["--problems", f"{cache}/set.toml"]
        run = measure(*arguments)
    return [row | {"tag": piece.part} for row in run.rows if row["status"] != "unsupported"]


def add_comparison_options(parser: argparse.ArgumentParser, name: str) -> None:
    add = parser.add_argument
    add("--seed", type=int, default=1)
    add("--seconds", type=float, default=math.inf, help="begin no piece after this long")
    add("--work", type=Path, default=BUILD / f"{name}-pieces")
    add("-o", "--output", type=Path, default=ROOT / f"results/{name}.csv")
    add("--tables", type=Path, metavar="CSV", help="only print the tables of an earlier comparison")


def compare(
    pieces: Callable[[argparse.Namespace], Iterable[Piece]], options: argparse.Namespace
) -> list[Row]:
    """The rows of all pieces, or those of --tables. Finished pieces wait in --work."""
    if options.tables:
        return read_rows(options.tables)
    build()
    start = time.monotonic()
    folder = options.work / f"seed_{options.seed}"
    rows = []
    todo = list(pieces(options))
    for done, piece in enumerate(todo):
        path = folder / f"{piece.part}_{hashlib.sha256(repr(piece).encode()).hexdigest()[:16]}.csv"
        if not path.exists():
            if time.monotonic() - start > options.seconds:
                sys.exit(f"{done} of {len(todo)} pieces are done; run this again to go on")
            write_rows(path, run_piece(piece))
        rows += read_rows(path)
    write_rows(options.output, rows)
    shutil.rmtree(folder)
    return rows
