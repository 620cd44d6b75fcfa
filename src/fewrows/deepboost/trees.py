"""Fitted trees, stumps and pairs of stumps."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import numpy as np

from fewrows.core.arrays import Bools, Floats, Ints
from fewrows.core.records import Record, require
from fewrows.deepboost.settings import MAX_CLASSES, MAX_DEPTH

_BLOCK_CELLS = 1 << 21


class Trees(Record):
    """Trees whose leaves each name a class.

    Node c, below ``n_classes``, is a leaf that names class c; node ``n_classes + s`` is split s.
    A split asks a question, which many splits may share, and goes right if the feature is above
    the threshold. ``gain`` is the rise in the tree's edge that the split gave when it was grown.
    A regressor's "classes" are the numbers of the leaves within a tree.
    """

    n_features: int
    n_classes: int
    feature: Annotated[Ints, "questions"]
    threshold: Annotated[Floats, "questions"]
    missing_goes_right: Annotated[Bools, "questions"]
    question: Annotated[Ints, "splits"]
    left: Annotated[Ints, "splits"]
    right: Annotated[Ints, "splits"]
    gain: Annotated[Floats, "splits"]
    root: Annotated[Ints, "trees"]

    def check(self) -> None:
        require(2 <= self.n_classes <= MAX_CLASSES, "the number of classes is out of range")
        nodes = np.concatenate([self.root, self.left, self.right])
        for name, indices, limit in (
            ("feature", self.feature, self.n_features),
            ("question", self.question, len(self.feature)),
            ("node", nodes, self.n_classes + len(self.question)),
        ):
            require(((indices >= 0) & (indices < limit)).all(), f"a {name} is out of range")
        parents = np.bincount(nodes, minlength=self.n_classes + len(self.question))
        require((parents[self.n_classes :] == 1).all(), "a split must have exactly one parent")
        reached = sum(len(splits) for splits, _ in self._levels(self.root))
        require(reached == len(self.question), "the trees are too deep, or hold a cycle")

    def __len__(self) -> int:
        return len(self.root)

    def sizes(self) -> Ints:
        """Return each tree's number of splits."""
        sizes = np.zeros(len(self), dtype=np.int64)
        for _, trees in self._levels(self.root):
            sizes += np.bincount(trees, minlength=len(self))
        return sizes

    def importances(self, alphas: Floats) -> Floats:
        """Return for each feature the sum of |α| times gain over its splits."""
        totals = np.zeros(self.n_features)
        for splits, trees in self._levels(self.root):
            features = self.feature[self.question[splits]]
            np.add.at(totals, features, np.abs(alphas[trees]) * self.gain[splits])
        return totals

    def typical_row(self) -> Floats:
        """Return the median of each feature's thresholds, or 0 if it has none."""
        row, is_finite = np.zeros(self.n_features), np.isfinite(self.threshold)
        for feature in np.unique(self.feature[is_finite]):
            row[feature] = np.median(self.threshold[is_finite & (self.feature == feature)])
        return row

    def scores(self, X: Floats, which: Ints, alphas: Floats) -> Floats:
        """Return the weight (rows, classes) that the trees ``which`` give to each class."""
        return np.vstack([_tally(block, alphas, self.n_classes) for block in self.labels(X, which)])

    def labels(self, X: Floats, which: Ints) -> Iterator[Ints]:
        """Yield (trees, rows), the label of the leaf reached, for one block of rows at a time.

        Every split is answered for the whole block, from the leaves up. That is more arithmetic
        than walking down, but on contiguous bytes, and several times faster.
        """
        roots, width = self.root[which], self.n_classes
        levels = [splits for splits, _ in self._levels(roots)][::-1]
        used = np.concatenate([np.empty(0, np.int64), *levels])
        questions, asked = np.unique(self.question[used], return_inverse=True)
        place = np.arange(width + len(self.question))
        place[width + used] = width + np.arange(len(used))
        left, right, roots = place[self.left[used]], place[self.right[used]], place[roots]
        bounds = np.cumsum([0, *map(len, levels)])
        block = max(1, _BLOCK_CELLS // (width + len(used) + len(roots) + self.n_features))
        for start in range(0, len(X), block):
            answers = self._answers(X[start : start + block], questions)
            labels = np.empty((width + len(used), answers.shape[1]), np.min_scalar_type(width))
            labels[:width] = np.arange(width)[:, None]
            for level in map(slice, bounds, bounds[1:]):
                otherwise = labels[left[level]]
                change = (labels[right[level]] - otherwise) * answers[asked[level]]
                np.add(otherwise, change, out=labels[width:][level])  # Any overflow cancels.
            yield labels[roots]

    def describe(self, tree: int, features: Sequence[str], classes: Sequence[str]) -> list[str]:
        """Return a tree as indented lines."""
        root = self.root[tree]
        if root < self.n_classes:
            return [f"always: {classes[root]}"]
        return list(self._describe_split(root - self.n_classes, features, classes))

    def _describe_split(
        self, split: int, features: Sequence[str], classes: Sequence[str]
    ) -> Iterator[str]:
        children = (self.left[split], self.right[split])
        conditions = self._conditions(self.question[split], features)
        for child, condition in zip(children, conditions, strict=True):
            if child < self.n_classes:
                yield f"{condition}: {classes[child]}"
            else:
                yield condition
                below = self._describe_split(child - self.n_classes, features, classes)
                yield from (f"    {line}" for line in below)

    def _conditions(self, question: int, features: Sequence[str]) -> list[str]:
        name, threshold = features[self.feature[question]], self.threshold[question]
        missing_side = int(self.missing_goes_right[question])
        if np.isinf(threshold):
            return [f"{name} is {'missing' if s == missing_side else 'present'}" for s in (0, 1)]
        conditions = [f"{name} <= {threshold:.12g}", f"{name} > {threshold:.12g}"]
        conditions[missing_side] += " or missing"
        return conditions

    def _answers(self, X: Floats, questions: Ints) -> Bools:
        """Return (questions, rows): whether the row goes right."""
        values = np.ascontiguousarray(X.T)[self.feature[questions]]
        answers = values > self.threshold[questions, None]
        if np.isnan(X).any():
            answers |= np.isnan(values) & self.missing_goes_right[questions, None]
        return answers

    def _levels(self, roots: Ints) -> Iterator[tuple[Ints, Ints]]:
        """Yield the splits at each depth, with the position in ``roots`` of each one's tree."""
        nodes, trees = roots, np.arange(len(roots))
        for _ in range(MAX_DEPTH):
            is_split = nodes >= self.n_classes
            if not is_split.any():
                return
            splits, trees = nodes[is_split] - self.n_classes, trees[is_split]
            yield splits, trees
            nodes = np.concatenate([self.left[splits], self.right[splits]])
            trees = np.concatenate([trees, trees])


def _tally(labels: Ints, alphas: Floats, n_classes: int) -> Floats:
    """Sum ``alphas`` by row and class, for ``labels`` of shape (trees, rows)."""
    return np.column_stack([np.einsum("t,tr->r", alphas, labels == c) for c in range(n_classes)])
