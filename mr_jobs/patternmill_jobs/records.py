"""A record is anything that msgspec encodes, with NumPy arrays inside. Reading one runs no code."""

from typing import Any

import msgspec
import numpy as np
import pybase64

from patternmill import storage

_ARRAY = 1  # the MessagePack extension type of an array


def _encode_array(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if not isinstance(value, np.ndarray) or value.dtype.hasobject:
        raise NotImplementedError(f"a record cannot hold a {type(value).__name__} of Python objects")
    content = np.ascontiguousarray(value).reshape(-1).view(np.uint8).data
    return msgspec.msgpack.Ext(_ARRAY, msgspec.msgpack.encode((value.dtype.str, value.shape, content)))


def _decode_array(_code: int, encoded: memoryview) -> np.ndarray:
    dtype, shape, content = msgspec.msgpack.decode(encoded, type=tuple[str, tuple[int, ...], memoryview])
    # The copy is aligned and writable, so that kernels need no second signature.
    return np.frombuffer(content, dtype).reshape(shape).copy()


def encode(record: Any) -> bytes:
    return msgspec.msgpack.encode(record, enc_hook=_encode_array)


def decode(encoded: bytes, kind: Any = Any) -> Any:
    """`kind` is the record's type. Without it, Structs come back as dicts and tuples as lists."""
    return msgspec.msgpack.decode(encoded, type=kind, ext_hook=_decode_array)


def save(url: str, record: Any) -> str:
    storage.write_bytes(url, encode(record))
    return url


def load(url: str, kind: Any = Any) -> Any:
    return decode(storage.read_bytes(url), kind)


class LineProtocol:
    """A number and a record as one line of Streaming: decimal digits, a tab, and base64. A route may come first."""

    def __init__(self, kind: Any = Any) -> None:
        self.kind = kind

    def read(self, line: bytes) -> tuple[int, Any]:
        number, _, value = line.partition(b"\t")
        return int(number.rpartition(b"/")[2]), decode(pybase64.b64decode(value.rstrip(), validate=True), self.kind)

    def write(self, number: int, record: Any) -> bytes:
        return b"%d\t%b" % (number, pybase64.b64encode(encode(record)))
