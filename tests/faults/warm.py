"""Loaded once by the process that the many commands are forked from, so that none pays for imports and kernels."""

from importlib import import_module

from patternmill import MRACClassifier, closed_itemsets
from patternmill.synthetic import tall_frame

for module in ("charset_normalizer", "filelock", "patternmill_cli.main", "patternmill_jobs.run"):
    import_module(module)
for module in ("mrac.training", "mrac.scoring", "mrac.default_stages", "mrac.paper_stages", "pampa.stages"):
    import_module(f"patternmill_jobs.{module}")

_table = tall_frame(300, 5)
for preset in ("paper", "default"):
    MRACClassifier(preset=preset, max_rules=10, n_jobs=1).fit(_table.iloc[:, :-1], _table["class"]).predict(
        _table.iloc[:, :-1]
    )
closed_itemsets(_table, min_count=12, bins=3, n_jobs=1).to_pandas()
