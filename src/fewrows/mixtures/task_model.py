"""A fitted multi-task model: one linear model per task."""

from dataclasses import replace
from typing import Annotated, Self

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.core.chunks import in_chunks
from fewrows.core.records import Record, require
from fewrows.mixtures.model import Descent
from fewrows.numerics.scaling import Scaling
from fewrows.numerics.softmax_newton import fit_score_weights


class TaskModels(Record):
    """Task t's outputs are ``coef[t] @ [scaling(x), 1]``: class logits, or the response."""

    scaling: Scaling
    coef: Annotated[Floats, "tasks outputs terms"]
    n_founders: int  # The first tasks, which were fitted together; the rest were added.
    noise_variance: float  # of the response; 0 for a classifier
    strength: float
    descent: Descent

    def check(self) -> None:
        require(self.coef.shape[2] == len(self.scaling.scale) + 1, "coef differs in features")
        require(0 < self.n_founders <= len(self.coef), "n_founders is out of range")
        require(self.coef.shape[1] > 0, "a task needs an output")

    def outputs(self, X: Floats, tasks: Ints) -> Floats:
        """Return (rows, outputs)."""

        def of_rows(rows: Ints) -> Floats:
            return np.einsum("icj,ij->ic", self.coef[tasks[rows]], self._terms(X[rows]))

        return in_chunks(of_rows, np.arange(len(X)), self.coef[0].size)

    def with_task(self, X: Floats, y: Floats, weights: Floats, n_classes: int) -> Self:
        """Add the most probable model, under a normal prior from the jointly fitted tasks.

        With U S Vᵀ those T tasks' deviations from their mean, that is a ridge model on the
        features X V S / √T, which span the subspace in which tasks were seen to differ.
        """
        joint = self.coef[: self.n_founders]
        mean = joint.mean(axis=0)
        deviations = (joint - mean).reshape(len(joint), -1) / np.sqrt(len(joint))
        _, spread, axes = np.linalg.svd(deviations, full_matrices=False)
        directions = (spread[:, None] * axes).reshape(-1, *mean.shape)
        terms, unit = self._terms(X), np.eye(len(directions))
        effects, base = terms @ directions.transpose(0, 2, 1), terms @ mean.T
        if n_classes:
            targets = weights[:, None] * (y[:, None] == np.arange(n_classes))
            amounts = fit_score_weights(
                class_logits(effects), targets, np.zeros(len(unit)), unit, class_logits(base)
            )
        else:
            weighted = effects[:, :, 0] * weights
            normal = weighted @ effects[:, :, 0].T + self.noise_variance * unit
            amounts = np.linalg.solve(normal, weighted @ (y - base[:, 0]))
        added = mean + np.tensordot(amounts, directions, axes=1)
        return replace(self, coef=np.concatenate([self.coef, added[None]]))

    def _terms(self, X: Floats) -> Floats:
        return np.column_stack([self.scaling(X), np.ones(len(X))])


def class_logits(outputs: Floats) -> Floats:
    """Return one logit per class: two classes are fitted with a single output."""
    if outputs.shape[-1] > 1:
        return outputs
    return np.concatenate([np.zeros_like(outputs), outputs], axis=-1)
