"""The reader against pyarrow and pandas, on one core: `python -m benchmarks.reading [--rows N]`."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.harness import measure, print_table, public_data, ratio


def ours(path: Path) -> Callable[[], int]:
    from patternmill.tables.reader import open_table

    def read() -> int:
        table = open_table(path)
        return sum(batch.num_rows for split in table.splits() for batch in table.read(split))

    return read


def arrow(path: Path, delimiter: str) -> Callable[[], int]:
    from pyarrow import csv

    options = csv.ReadOptions(use_threads=False, block_size=8 << 20), csv.ParseOptions(delimiter=delimiter)
    return lambda: csv.read_csv(path, *options).num_rows


def pandas(path: Path, delimiter: str) -> Callable[[], int]:
    from pandas import read_csv

    return lambda: len(read_csv(path, sep=delimiter))


def compare(name: str, path: Path) -> list[object]:
    own = measure(ours, path, cores=1)
    peers = [measure(peer, path, "\t" if ".tsv" in path.name else ",", cores=1) for peer in (arrow, pandas)]
    return [name, own, *(f"{peer} ({ratio(peer, own)})" for peer in peers)]


def main() -> None:
    from patternmill.synthetic import write_tall

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000)
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as folder:
        files = {
            f"generated, {rows:,} x 19": Path(folder, "tall.csv"),
            "breast, 24,481 x 98": public_data() / "wide/breast_expression.tsv.gz",
            "lung, 181 x 12,534": public_data() / "wide/lung_gordon.csv.gz",
        }
        write_tall(Path(folder, "tall.csv"), rows)
        header = ["File", "patternmill", "pyarrow (our speed-up)", "pandas (our speed-up)"]
        print_table("Reading a CSV file", header, (compare(name, path) for name, path in files.items()))


if __name__ == "__main__":
    main()
