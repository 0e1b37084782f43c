"""The report of one retraining: the decision, the evidence for it, drift, and what became of the rules."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from patternmill.reports.figures import COLOURS, figure, shorten
from patternmill.reports.page import write_page
from patternmill.retraining import gate
from patternmill.retraining.drift import LEAST_INDEX, Drift
from patternmill.retraining.profile import Profile
from patternmill.retraining.rule_diff import Change, count_changes
from patternmill.retraining.succession import Decision
from patternmill.tracking.versions import Version

COLUMNS_DRAWN = 12


class Findings(NamedTuple):
    """`champion` is the one that the challenger met. It was `compared` if it could be scored on the same rows."""

    name: str
    decision: Decision
    challenger: Version
    champion: Version | None
    compared: bool
    metric: str
    tally: gate.Tally
    before: Profile | None
    now: Profile
    drifts: list[Drift]
    changes: list[Change]
    notes: list[str]


def write_report(url: str, findings: Findings) -> None:
    drifts = findings.drifts[:COLUMNS_DRAWN]
    size = (5.2, 0.9 + 0.24 * len(drifts))
    write_page(
        url,
        "retraining.html",
        title=f"{findings.name}, version {findings.challenger.version}: {findings.decision.outcome}",
        **findings._asdict(),
        scores=_scores(findings) if len(findings.tally.sums) > 1 else [],
        classes=_classes(findings),
        settings=_settings(findings.challenger),
        counts=count_changes(findings.changes),
        drift_figure=figure(lambda axes: _draw_drift(axes, drifts), "Drift of each column", size) if drifts else "",
    )


def _scores(findings: Findings) -> list[list]:
    tally, rows = findings.tally, []
    for metric in sorted(gate.METRICS, key=lambda metric: metric != findings.metric):
        row = [metric.replace("_", " "), tally.score(metric, gate.CHALLENGER), tally.score(metric, gate.BASELINE)]
        if findings.compared:
            row += [tally.score(metric, gate.CHAMPION), *tally.gain(metric, gate.CHAMPION, gate.CHAMPION_CONFIDENCE)]
        rows.append(row)
    return rows


def _classes(findings: Findings) -> list[list]:
    """Each class's share of the labelled rows, before and now."""
    sides = [profile.classes.counts for profile in (findings.before, findings.now) if profile]
    labels = sorted(set().union(*sides))
    return [[label, *(side.get(label, 0) / max(sum(side.values()), 1) for side in sides)] for label in labels]


def _settings(version: Version) -> list[list[str]]:
    values = {**version.params, "data": version.params["data"].splitlines(), "fingerprint": version.fingerprint}
    texts = {name: ", ".join(value) if isinstance(value, list) else value for name, value in values.items()}
    return [[name, str(text)] for name, text in texts.items() if text not in (None, "")]


def _draw_drift(axes: Axes, drifts: list[Drift]) -> None:
    places = np.arange(len(drifts))
    colours = [COLOURS[1] if drift.drifted else COLOURS[0] for drift in drifts]
    axes.barh(places, [drift.psi for drift in drifts], color=colours)
    axes.axvline(LEAST_INDEX, color=COLOURS[-1], linestyle="--", linewidth=1)
    axes.set_yticks(places, [shorten(drift.column, 28) for drift in drifts])
    axes.set_xlabel("population stability index")
    axes.invert_yaxis()
