"""Small tables and models for the classifier's tests."""

import numpy as np
import pandas as pd

from patternmill.mrac.encoding import Encoding
from patternmill.mrac.features import Feature, Item
from patternmill.mrac.model import Model, Rule
from patternmill.mrac.settings import Settings

NUMBER, WORD, FLAG = 'a "b"; DROP TABLE data; --', "<script>alert(1)</script>", "=cmd|{{ 7*7 }}"
WORDS = ["it's", '"x"', "=1+1", "</td><img src=x onerror=alert(1)>", "é\nü", "7"]
LABELS = ["<b>low</b>", "O'Hara", "=SUM(A1)"]


def mixed(rows, seed=0):
    """Numbers, words and truth values with gaps, a column of noise, and three classes in `class`."""
    random = np.random.default_rng(seed)
    size, shade, wet = random.normal(size=rows).round(3), random.integers(0, 4, rows), random.random(rows) < 0.4
    height = (size + random.normal(size=rows)).round(2)
    label = np.digitize(size + 0.8 * (shade == 1) - wet + random.normal(0, 0.5, rows), [-0.7, 0.6])
    frame = pd.DataFrame(
        {
            "size": size,
            "colour": np.array(["red", "green", "blue", "grey"])[shade],
            "wet": wet,
            "height": height,
            "noise": random.random(rows).round(4),
            "class": np.array(["low", "mid", "top"])[label],
        }
    )
    return frame.mask(
        pd.DataFrame(random.random((rows, 2)) < 0.05, columns=["size", "colour"]).reindex(
            columns=frame.columns, fill_value=False
        )
    )


def split(frame):
    return frame.drop(columns="class"), frame["class"]


def awkward_model(link, rules, seed=0):
    """Random rules with every form of item, over hostile names and values."""
    random = np.random.default_rng(seed)
    features = [
        Feature(NUMBER, "number", cuts=(-1e-300, 0.1, 0.30000000000000004, 1e22)),
        Feature(WORD, "text", categories=tuple(WORDS)),
        Feature(FLAG, "boolean", categories=("false", "true")),
    ]

    def item(feature):
        low, high = sorted(random.integers(0, features[feature].size, 2))
        return Item(feature, low, high, random.random() < 0.3)

    def rule():
        weight = random.normal() if link == "softmax" else random.choice([0.1, 0.2, 0.3])  # votes that tie
        return Rule(tuple(map(item, random.permutation(3)[: random.integers(2, 4)])), random.integers(3), 5, 9, weight)

    encoding = Encoding(
        columns={feature.name: feature.kind for feature in features},
        features=features,
        dropped={},
        target="<i>class</i>",
        label_type="text",
        classes=sorted(LABELS),
        class_counts=[10, 30, 20],
    )
    intercepts = random.normal(size=3) * (link == "softmax")
    return Model.build(
        Settings(), encoding, [rule() for _ in range(rules)], link=link, intercepts=intercepts, bounds={}
    )


def awkward_rows():
    """Every mix of cuts, their neighbours, known, padded and unseen words, and gaps."""
    cuts = np.array([-1e-300, 0.1, 0.30000000000000004, 1e22])
    numbers = [*cuts, *np.nextafter(cuts, np.inf), *np.nextafter(cuts, -np.inf), np.nan]
    words = [*WORDS, "unseen", " it's ", "7.0", "?", "", None]
    rows = [(number, word, flag) for number in numbers for word in words for flag in (True, False, None)]
    return pd.DataFrame(rows, columns=[NUMBER, WORD, FLAG]).astype({FLAG: "boolean"})
