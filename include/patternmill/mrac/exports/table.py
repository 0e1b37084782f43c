"""All rules as a table."""

import numpy as np
import pyarrow as pa

from patternmill.mrac.measures import chi_squared
from patternmill.mrac.model import Model
from patternmill.mrac.predictions import label_array
from patternmill.tables.arrays import from_numpy, from_strings


def rule_measures(model: Model) -> dict[str, np.ndarray]:
    """A column for each measure. Counts are whole unless sample weights were fractions."""
    encoding, rules = model.encoding, model.rules
    counts = np.array([rule.count for rule in rules], np.int64)
    lhs_counts = np.array([rule.lhs_count for rule in rules], np.int64)
    class_counts = np.array([encoding.class_counts[rule.label] for rule in rules], np.int64)
    confidence = counts / np.maximum(lhs_counts, 1)
    return {
        "count": counts if encoding.unit == 1 else counts / encoding.unit,
        "lhs_count": lhs_counts if encoding.unit == 1 else lhs_counts / encoding.unit,
        "support": counts / encoding.total,
        "confidence": confidence,
        "lift": confidence * encoding.total / class_counts,
        "chi2": chi_squared(counts, lhs_counts, class_counts, encoding.total) / encoding.unit,
        "weight": np.array([rule.weight for rule in rules], np.float64),
    }


def rule_table(model: Model) -> pa.RecordBatch:
    offsets = np.cumsum([0, *(len(rule.items) for rule in model.rules)], dtype=np.int32)
    items = from_strings([item for rule in model.rules for item in model.lhs(rule)])
    columns = {
        "lhs": pa.ListArray.from_arrays(from_numpy(offsets), items),
        "label": label_array(model).take(from_numpy(np.array([rule.label for rule in model.rules], np.int64))),
        **{name: from_numpy(column) for name, column in rule_measures(model).items()},
    }
    return pa.RecordBatch.from_arrays(list(columns.values()), list(columns))
