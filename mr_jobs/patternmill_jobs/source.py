"""The code that a run depends on."""

import functools
from pathlib import Path

import xxhash

import patternmill

PACKAGES = Path(patternmill.__file__).parent, Path(__file__).parent


@functools.cache
def code_version() -> str:
    """A hash of the source of the library and the jobs."""
    digest = xxhash.xxh3_64()
    for package in PACKAGES:
        for path in sorted(package.rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()
