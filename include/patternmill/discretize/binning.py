"""Unsupervised bins for many numeric features at once. A value's bin is the number of cuts strictly below it."""

import warnings

import numpy as np


def choose_cuts(values: np.ndarray, binning: str, bins: int, z_threshold: float) -> np.ndarray:
    """Ascending cuts, (features, cuts), for `values` of shape (features, rows) in which NaN is missing.

    `depth` cuts at the quantiles k/bins, `width` at equal steps from the least value to the greatest, and `zscore` at
    `z_threshold` standard deviations below and above the mean.
    """
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a feature may have no value at all
        if binning == "depth":
            return _quantiles(values, np.arange(1, bins) / bins)
        if binning == "width":
            least = np.fmin.reduce(values, axis=1, keepdims=True)
            span = np.fmax.reduce(values, axis=1, keepdims=True) - least
            return _rounded(least + span * np.arange(1, bins) / bins, span)
        mean, deviation = np.nanmean(values, axis=1, keepdims=True), np.nanstd(values, axis=1, keepdims=True)
        varies = np.fmax.reduce(values, axis=1, keepdims=True) > np.fmin.reduce(values, axis=1, keepdims=True)
        cuts = _rounded(mean + deviation * [-z_threshold, z_threshold], deviation)
        return np.where(varies, cuts, [-np.inf, np.inf])


def _quantiles(values: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The bins of `numpy.nanquantile`, step for step, without its Python loop over features."""
    ordered = np.sort(values, axis=1)
    last = np.maximum(values.shape[1] - np.isnan(ordered).sum(axis=1, keepdims=True) - 1, 0)
    places = last * shares
    below = places.astype(np.int64)
    offsets = np.arange(len(values))[:, None] * values.shape[1]
    low, high = ordered.take(offsets + below), ordered.take(offsets + np.minimum(below + 1, last))
    part, gap = places - below, high - low
    cuts = np.where(part < 0.5, low + gap * part, high - gap * (1 - part))
    short = _rounded(cuts, ordered.take(offsets + last) - ordered[:, :1])
    return np.where((low <= short) & (short < high) & (cuts < high), short, cuts)


def _rounded(cuts: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """To about a billionth of the feature's spread, so that a cut reads 0.3 and not 0.30000000000000004."""
    scale = 10.0 ** np.clip(9 - np.floor(np.log10(spread)), 0, None)
    rounded = np.round(cuts * scale) / scale
    return np.where(np.isfinite(rounded), rounded, cuts)
