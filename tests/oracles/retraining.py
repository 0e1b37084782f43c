"""The gate's statistics and a column's histogram, row by row."""

import math
import struct
from collections import Counter
from statistics import NormalDist


def weighted_mean_and_bound(values, labels, balanced, confidence):
    sizes = Counter(labels)
    weights = [1 / max(sizes[label], 10) if balanced else 1 for label in labels]
    weights = [weight / sum(weights) for weight in weights]
    mean = sum(weight * value for weight, value in zip(weights, values, strict=True))
    variance = sum((weight * (value - mean)) ** 2 for weight, value in zip(weights, values, strict=True))
    return mean, mean - NormalDist().inv_cdf(confidence) * math.sqrt(variance + max(weights) ** 2)


def histogram(numbers, most):
    """The least shift that leaves at most `most` buckets, and the rows of each bucket."""
    bits = [struct.unpack("q", struct.pack("d", abs(number)))[0] for number in numbers]
    keys = [-key - 1 if number < 0 else key for key, number in zip(bits, numbers, strict=True)]
    for shift in range(64):
        if len(buckets := Counter(key >> shift for key in keys)) <= most:
            return shift, dict(buckets)
    raise AssertionError("two buckets always do")
