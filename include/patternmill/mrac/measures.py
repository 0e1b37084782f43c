"""The measures of a rule, from its counts. All take numbers or arrays."""

from typing import Any

import numpy as np


def chi_squared(count: Any, lhs_count: Any, class_count: Any, total: float) -> np.ndarray:
    """Pearson's statistic, uncorrected, of the 2x2 table of left side against class; 0 if a margin is empty."""
    lhs_count, class_count = np.asarray(lhs_count, float), np.asarray(class_count, float)
    margins = lhs_count * (total - lhs_count) * class_count * (total - class_count)
    excess = np.asarray(count, float) * total - lhs_count * class_count
    return total * excess**2 / np.where(margins > 0, margins, np.inf)
