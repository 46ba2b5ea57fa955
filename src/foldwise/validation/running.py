"""Running an experiment: every candidate on every split, by a shortcut where one is exact."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from foldwise.arrays import Floats, Ints
from foldwise.errors import InputError
from foldwise.progress import Progress
from foldwise.validation import least_squares
from foldwise.validation.dispatch import run_tasks
from foldwise.validation.experiment import Answers, Experiment, Failure, Trial
from foldwise.validation.outcome import Output


@dataclass
class Record:
    """One candidate's results. Scores are metrics by splits; answers follow `held_out`."""

    scores: Floats
    train_scores: Floats
    answers: Answers = field(default_factory=dict)
    details: dict[int, Any] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)
    by_shortcut: bool = False

    def add(self, trial: Trial, split: int, places: slice, n_places: int) -> None:
        self.scores[:, split], self.train_scores[:, split] = trial.scores, trial.train_scores
        self.details[split] = trial.detail
        for output, answer in trial.answers.items():
            if output not in self.answers:
                kind = float if answer.dtype.kind in "bfiu" else object
                self.answers[output] = np.full((n_places, *answer.shape[1:]), np.nan, dtype=kind)
            self.answers[output][places] = answer


def run(experiment: Experiment, n_jobs: int | None, progress: bool | None) -> list[Record]:
    """A record for each candidate. Failures are recorded, and raised only if nothing worked."""
    shape = len(experiment.metrics), experiment.plan.n_splits
    records = [
        Record(np.full(shape, np.nan), np.full(shape, np.nan)) for _ in experiment.candidates
    ]
    tasks = [
        (candidate, split)
        for candidate, record in enumerate(records)
        for split in _splits_to_fit(experiment, candidate, record).tolist()
    ]
    bounds = np.searchsorted(experiment.held_out[1], np.arange(shape[1] + 1))
    with Progress("Fitting", progress) as bar:
        trials = run_tasks(Experiment.trial, experiment, tasks, n_jobs)
        for (candidate, split), trial in zip(tasks, trials, strict=True):
            if isinstance(trial, Failure):
                records[candidate].failures.append(trial)
            else:
                records[candidate].add(trial, split, slice(*bounds[split : split + 2]), bounds[-1])
            bar.advance(1 / len(tasks))
    if all(len(record.failures) == shape[1] for record in records):
        causes = filter(None, [experiment.sample.first_gap(), str(records[0].failures[0])])
        raise InputError(f"Every fit failed. {' '.join(causes)}")
    return records


def _splits_to_fit(experiment: Experiment, candidate: int, record: Record) -> Ints:
    """Fill in what the leave-one-out shortcut can, and return the splits that are left."""
    sample, found = experiment.sample, None
    if experiment.plan.is_leave_one_out and experiment.outcome.classes is None:
        found = least_squares.leave_one_out(experiment.candidates[candidate], sample)
    if found is None:
        return np.arange(experiment.plan.n_splits)
    rows = experiment.held_out[0]
    fitted, held_out = found[0], found[1][rows]
    record.answers[Output.PREDICTION], record.by_shortcut = held_out, True
    for scores, metric in zip(record.scores, experiment.metrics, strict=True):
        if metric.is_row_mean:
            pair = experiment.outcome.aligned(metric, rows, held_out, Output.PREDICTION)
            scores[:] = metric.row_losses(*pair)[0]
    if experiment.train_score is not False:
        in_sample = experiment.score_all(
            candidate, np.arange(len(rows)), {Output.PREDICTION: fitted}
        )
        record.train_scores[:] = np.array(in_sample)[:, None]
    return np.flatnonzero(np.isnan(held_out.reshape(len(rows), -1)[:, 0]))
