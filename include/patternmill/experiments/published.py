"""What the papers report. Their times come from the authors' clusters, and compare with ours only in shape.

MRAC: Bechini, Marcelloni and Segatori, "A MapReduce Solution for Associative Classification of Big Data".
PaMPa-HD: Apiletti et al., "PaMPa-HD: a Parallel MapReduce-based frequent Pattern miner for High-Dimensional data".
"""

import pandas as pd

HARDWARE = {
    "mrac": "SUSY, 5,000,000 rows, on Hadoop 1.0.4 with three 4-core i7-2600K nodes",
    "pampa_hd": "CDH 5.3.1 with five 6-core Xeon X5650 nodes",
}

# MRAC Tables 7 and 8: seconds by cores.
MRAC_SECONDS = pd.DataFrame(
    {
        "whole run": [5007, 3666, 3078],
        "Parallel FP-Growth": [1568, 1257, 1160],
        "Coverage pruning": [2984, 2059, 1614],
    },
    index=[6, 9, 12],
)

# MRAC Table 9: seconds by the fraction of rows, and by cores.
MRAC_SIZES = pd.DataFrame(
    [[751, 733, 745], [1309, 862, 855], [2239, 1677, 1513], [3481, 2591, 2404], [5007, 3666, 3078]],
    index=[0.1, 0.25, 0.5, 0.75, 1.0],
    columns=[6, 9, 12],
)

# PaMPa-HD Table II: max_expansions, and the seconds of the shortest and the longest mining task.
PAMPA_BALANCE = [(100, 4, 53), (10_000, 4, 1430), (100_000, 4, 3752), (100_000_000, 4, 6873)]

# PaMPa-HD Figs. 6 to 10 come with no table. This is what its text says of them, by the setting that they vary.
PAMPA_FINDINGS = {
    "min_count": "Figs. 6 to 8: on the breast cancer data, about 100 s of fixed overhead at min_count 8 and 9, and "
    "Carpenter on one machine is faster down to 6. On 30 rows of 1,000,000 items, the lowest min_count tried is 17.",
    "max_expansions": "Fig. 9: on the breast cancer data at min_count 5, rounds fall as max_expansions grows, and "
    "10,000 is fastest.",
    "workers": "Fig. 10: on the breast cancer data at min_count 6, time falls up to about 10 reducers, and no further.",
}

MRAC_RIVALS = ("MRAC", "CBA", "CBA2", "CPAR")

# MRAC Table 4, by a data set's name and rows: the training and the test accuracy of each rival, in percent.
MRAC_ACCURACY = {
    ("australian", 690): (90.45, 86.81, 88.62, 84.20, 88.76, 83.91, 87.55, 84.06),
    ("breast", 277): (89.81, 71.85, 94.66, 64.05, 97.79, 69.40, 82.55, 75.14),
    ("cleveland", 297): (54.47, 53.88, 64.38, 56.91, 69.99, 55.25, 62.14, 54.90),
    ("ecoli", 336): (82.81, 76.84, 87.33, 77.99, 89.19, 77.10, 82.64, 76.22),
    ("german", 1000): (88.71, 74.20, 94.03, 73.90, 96.70, 75.10, 87.31, 73.80),
    ("glass", 214): (79.69, 69.34, 82.29, 70.81, 83.12, 71.27, 77.16, 68.86),
    ("heart", 270): (89.88, 84.07, 93.42, 83.70, 93.91, 82.59, 89.75, 84.07),
    ("iris", 150): (96.00, 93.33, 96.67, 93.33, 96.67, 93.33, 96.44, 96.00),
    ("led7digit", 500): (76.00, 72.60, 77.27, 72.20, 78.58, 71.60, 75.98, 70.00),
    ("newthyroid", 215): (96.38, 93.10, 98.19, 93.55, 98.19, 93.55, 96.74, 92.14),
    ("page-blocks", 5472): (94.47, 94.21, 94.80, 94.44, 98.14, 95.91, 97.38, 96.10),
    ("pima", 768): (78.65, 74.74, 79.62, 72.65, 79.92, 72.52, 79.11, 74.49),
    ("ring", 7400): (96.78, 91.08, 96.29, 95.53, 97.03, 95.16, 99.14, 92.30),
    ("sonar", 208): (98.24, 79.79, 97.01, 78.79, 97.01, 78.79, 95.51, 81.71),
    ("twonorm", 7400): (98.13, 95.43, 97.42, 92.38, 97.24, 92.12, 98.99, 90.03),
    ("wine", 178): (99.94, 94.35, 99.94, 92.06, 99.94, 92.06, 99.75, 94.35),
    ("wisconsin", 683): (97.76, 96.80, 98.71, 96.22, 99.09, 96.65, 98.16, 96.50),
    ("zoo", 101): (100.00, 95.17, 100.00, 98.17, 100.00, 98.17, 99.44, 94.33),
}


def mrac_accuracy() -> pd.DataFrame:
    """Table 4, with the columns `(rival, "training" or "test")`."""
    columns = pd.MultiIndex.from_product([MRAC_RIVALS, ["training", "test"]])
    index = pd.MultiIndex.from_tuples(MRAC_ACCURACY, names=["data_set", "rows"])
    return pd.DataFrame(list(MRAC_ACCURACY.values()), index, columns)
