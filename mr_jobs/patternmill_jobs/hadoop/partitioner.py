"""Sends partition n to reducer n modulo the reducers, with no Java of our own.

The stages balance their partitions by cost, and Hadoop's hash of a key would pile some onto one reducer. So a key
starts with a route: three characters whose hash is the reducer's number. Hadoop hashes that field alone.
"""

CLASS = "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner"
SETTINGS = {"mapreduce.map.output.key.field.separator": "/", "mapreduce.partition.keypartitioner.options": "-k1,1"}

_PLACES = 31**2, 31, 1  # the hash reads its bytes as the digits of a number in base 31
_ZERO = ord("A")


def route(partition: int, reducers: int) -> bytes:
    """What to put before the key. There are enough routes for 29,791 reducers."""
    number = (partition - _ZERO * sum(_PLACES)) % reducers
    return bytes(_ZERO + number // place % 31 for place in _PLACES) + b"/"
