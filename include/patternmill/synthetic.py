"""Generated data of the papers' shapes, for trying things out and for timing at any size.

Blocks are seeded one by one, so memory does not grow with the size, and a shorter table is the start of a longer one.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patternmill.errors import InputError
from patternmill.progress import Progress
from patternmill.storage import Location
from patternmill.tables.arrays import from_numpy, from_strings
from patternmill.tables.detection import format_by_suffix
from patternmill.tables.sources import suffixes
from patternmill.tables.writer import write_batches, writing

if TYPE_CHECKING:
    import pandas as pd

TARGET = "class"
_BLOCK_CELLS = 1 << 20
_MEASURED = 8


def tall_batches(rows: int, features: int = 18, seed: int = 0) -> Iterator[pa.RecordBatch]:
    """A table shaped like SUSY: numeric columns `x1`, `x2`, ... and `class`, which is `signal` or `background`.

    The first 8 features stand for measurements, correlated and partly skewed. Each later one is a noisy function of
    two of them. The class depends on the measurements through thresholds, products and a band, with noise. The seed
    chooses the rows and not the task, so tables with different seeds serve for training and for testing.
    """
    _require_positive(rows=rows, features=features)
    names = [*(f"x{at + 1}" for at in range(features)), TARGET]
    classes = from_strings(["background", "signal"])
    block_rows = max(1, _BLOCK_CELLS // max(features, _MEASURED))
    for block, start in enumerate(range(0, rows, block_rows)):
        random = _random(seed, block)
        hidden = _correlated_normals(random, block_rows)
        is_signal = _log_odds(hidden) > random.logistic(size=block_rows)
        columns = [from_numpy(_feature(at, hidden, random).round(5)) for at in range(features)]
        labels = classes.take(from_numpy(is_signal.astype(np.int8)))
        yield pa.RecordBatch.from_arrays([*columns, labels], names)[: rows - start]


def tall_frame(rows: int, features: int = 18, seed: int = 0) -> "pd.DataFrame":
    return pa.Table.from_batches(tall_batches(rows, features, seed)).to_pandas()


def write_tall(url: Location, rows: int, features: int = 18, seed: int = 0) -> None:
    def batches() -> Iterator[pa.RecordBatch]:
        for batch in tall_batches(rows, features, seed):
            yield batch
            progress.advance(batch.num_rows)

    with Progress("Generating rows", total=rows) as progress:
        write_batches(url, batches())


def _correlated_normals(random: np.random.Generator, rows: int) -> np.ndarray:
    """Standard normals, one line a measurement. Neighbours correlate by 0.5."""
    hidden = random.standard_normal((_MEASURED, rows))
    for at in range(1, _MEASURED):
        hidden[at] = 0.5 * hidden[at - 1] + 0.75**0.5 * hidden[at]
    return hidden


def _log_odds(hidden: np.ndarray) -> np.ndarray:
    a, b, c, d, e, f, g, _ = hidden
    return 1.1 * a + 0.9 * b * e + 1.8 * ((c > 0.3) & (g < 0.2)) + 1.2 * (np.abs(d) < 0.6) - 0.7 * f - 1.2


def _feature(at: int, hidden: np.ndarray, random: np.random.Generator) -> np.ndarray:
    if at < _MEASURED:
        return np.exp(0.6 * hidden[at]) if at % 2 == 0 else hidden[at]
    first, second = hidden[at % _MEASURED], hidden[(at + at // _MEASURED) % _MEASURED]
    derived = (np.hypot, np.add, np.maximum, np.subtract, np.multiply)[at % 5](first, second)
    return derived + 0.3 * random.standard_normal(len(first))


def wide_rows(rows: int = 30, items: int = 1_000_000, density: float = 0.5, seed: int = 0) -> Iterator[np.ndarray]:
    """The PaMPa-HD paper's synthetic sets, a boolean row at a time: each cell is set with chance `density`."""
    _require_positive(rows=rows, items=items)
    if not 0 < density <= 1:
        raise InputError(f"density={density} is not a chance in (0, 1]. For half of the cells, pass 0.5.")
    for row in range(rows):
        yield _random(seed, row).random(items, np.float32) < density


def wide_matrix(rows: int = 30, items: int = 1_000_000, density: float = 0.5, seed: int = 0) -> np.ndarray:
    return np.stack(list(wide_rows(rows, items, density, seed)))


def write_wide(url: Location, rows: int = 30, items: int = 1_000_000, density: float = 0.5, seed: int = 0) -> None:
    """Write baskets of item numbers: one a line, or in Parquet as the list column `items`."""

    def baskets() -> Iterator[pa.Array]:
        for row in wide_rows(rows, items, density, seed):
            members = from_numpy(np.flatnonzero(row).astype(np.int32))
            yield pa.ListArray.from_arrays(from_numpy(np.array([0, len(members)], np.int32)), members)
            progress.advance()

    with Progress("Generating baskets", total=rows) as progress:
        if format_by_suffix(str(url)) == "parquet":
            write_batches(url, (pa.RecordBatch.from_arrays([basket], ["items"]) for basket in baskets()))
        elif suffixes(url)[0] in (".dat", ".basket", ".txt") and suffixes(url)[1] in ("", ".gz"):
            _write_lines(url, baskets())
        else:
            raise InputError(f"out={str(url)!r} names no format for baskets. End it in .dat, .dat.gz or .parquet.")


def _write_lines(url: Location, baskets: Iterator[pa.Array]) -> None:
    space = from_strings([" "])[0]
    with writing(url) as stream:
        for basket in baskets:
            stream.write(pc.binary_join(basket.cast(pa.list_(pa.string())), space)[0].as_buffer())
            stream.write(b"\n")


def _random(seed: int, block: int) -> np.random.Generator:
    if seed < 0:
        raise InputError(f"seed={seed} is negative. Pass 0 or more.")
    return np.random.default_rng([seed, block])


def _require_positive(**sizes: int) -> None:
    for name, size in sizes.items():
        if size < 1:
            raise InputError(f"{name}={size} leaves nothing to generate. Pass 1 or more.")
