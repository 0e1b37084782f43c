"""`patternmill generate tall|wide`"""

from typing import Annotated

import typer

from patternmill_cli import terminal
from patternmill_cli.flags import AsJson

generate = typer.Typer(help="Write generated data of the papers' shapes.", no_args_is_help=True, rich_markup_mode=None)

Seed = Annotated[int, typer.Option(help="The same seed gives the same file.")]


@generate.command()
def tall(
    out: Annotated[str, typer.Option(help="The file to write: .csv, .tsv, either with .gz, or .parquet.")],
    rows: Annotated[int, typer.Option(help="SUSY has 5,000,000.")] = 100_000,
    features: Annotated[int, typer.Option(help="SUSY has 18, and HIGGS 28.")] = 18,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """A table to classify: correlated numeric features, and the column `class`, which depends on them."""
    from patternmill.synthetic import TARGET, write_tall

    write_tall(out, rows, features, seed)
    line = f"Wrote {rows:,} rows of {features:,} features and the target `{TARGET}` to {out}"
    terminal.show([line], {"out": out, "rows": rows, "features": features, "target": TARGET}, as_json)


@generate.command()
def wide(
    out: Annotated[str, typer.Option(help="The file to write: .dat, .dat.gz or .parquet.")],
    rows: Annotated[int, typer.Option(help="The number of baskets.")] = 30,
    items: Annotated[int, typer.Option(help="The PaMPa-HD paper's sets have 1,000,000 and 10,000,000.")] = 1_000_000,
    density: Annotated[float, typer.Option(help="The chance that a basket holds an item.")] = 0.5,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """A few very long baskets to mine, each item drawn independently."""
    from patternmill.synthetic import write_wide

    write_wide(out, rows, items, density, seed)
    line = f"Wrote {rows:,} baskets over {items:,} items to {out}"
    terminal.show([line], {"out": out, "rows": rows, "items": items}, as_json)
