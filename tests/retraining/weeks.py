"""Weekly deliveries of one small task, and a retraining of them without Airflow."""

import uuid

import numpy as np
import pandas as pd

from patternmill.tracking.runs import record_run
from patternmill_jobs.mrac.pipelines import TRAINING
from patternmill_jobs.retraining.preparation import prepare
from patternmill_jobs.retraining.requests import GATING, RetrainRequest
from patternmill_jobs.run import Run


def week(seed, *, rows=2000, shift=0, shuffled=False):
    """Customers leave above a bill of 50 + `shift`, or on the basic plan with many calls. Bills rise by `shift` too."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "customer": [f"{seed:02}{row:05}" for row in range(rows)],
            "bill": random.normal(45 + shift, 12, rows).round(2),
            "calls": random.poisson(3, rows),
            "age": random.uniform(18, 80, rows).round(1),
            "plan": random.choice(["basic", "plus", "<b>max</b>"], rows),
        }
    )
    leaves = (frame.bill > 50 + shift) | ((frame.plan == "basic") & (frame.calls > 4))
    frame["churned"] = np.where(leaves ^ (random.random(rows) < 0.03), "yes", "no")
    return frame.assign(churned=random.permutation(frame.churned.to_numpy())) if shuffled else frame


def deliver(path, frame):
    frame.to_csv(aside := path.with_name(f".{path.name}"), index=False)
    return str(aside.replace(path))


def challenge(*periods, gate_periods=1, **values):
    """Do what the tasks before the gate do, and return the gate's request."""
    values = {"name": "churn", "data": periods[0], "target": "churned", "ignore": ["customer"], **values}
    prepared, name = prepare(RetrainRequest.parse(values), periods, gate_periods), uuid.uuid4().hex
    training = TRAINING.request.parse(prepared["training"] | {"report": False})
    model = Run.start(TRAINING, training, name).complete()["files"]["model"]
    run_id = record_run("training", name, name=name, params={}, metrics={}, tags={}, files={}).run_id
    return prepared["gate"] | {"model": model, "training_run": run_id, "asked_by": name}


def gate(values):
    return Run.start(GATING, GATING.request.parse(values), uuid.uuid4().hex).complete()


def retrain(*periods, **values):
    return gate(challenge(*periods, **values))
