"""The search for trees, stumps and pairs of stumps."""

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.deepboost import growing
from fewrows.deepboost.binning import Bins
from fewrows.deepboost.complexity import penalties_by_size
from fewrows.deepboost.pruning import finish_tree, finish_valued_tree
from fewrows.deepboost.search import HypothesisSearch
from fewrows.deepboost.settings import BoostSettings
from fewrows.deepboost.trees import Trees


class TreeSearch(HypothesisSearch):
    """Finds trees whose leaves name classes, on the binned rows."""

    def __init__(self, settings: BoostSettings, bins: Bins, n_rows: float, n_features: int) -> None:
        self._max_size = min(2**settings.max_depth - 1, len(bins.codes) + 1)
        super().__init__(settings, penalties_by_size(settings, self._max_size, n_rows, n_features))
        self._n_features, self._n_labels = n_features, settings.n_classes
        self._bins, self._by_column = bins, np.ascontiguousarray(bins.codes.T)
        self._plan, self._work = _prepare_growth(settings, bins)
        self._plan_fields, self._work_fields = tuple(self._plan), tuple(self._work)
        self._plan_by_edge = tuple(self._plan._replace(gini=False))
        self.votes = np.empty((len(self.penalties), len(bins.codes)), np.uint16)
        self.votes[: self.count] = np.arange(self.count)[:, None]
        self._nodes = np.zeros((2 * self._max_size + 1, 3), np.int64)
        self._roots = list(range(self.count))
        self._splits, self._n_splits = np.empty((1024 + self._max_size, 5)), 0
        self._root = self._size = 0

    def start_bag(self, seed: int) -> None:
        super().start_bag(seed)
        self._plan_fields = tuple(self._plan)
        self._work.stream[0] = 1 + seed % (growing.MODULUS - 1)
        self._work.columns[0] = np.arange(len(self._bins.feature))

    def propose(self, gradient: Floats, weights: Floats, alphas: Floats) -> None:
        n_nodes = 1
        if self._work.cells.size:
            n_nodes = growing.grow_tree(
                self._by_column,
                gradient,
                weights,
                self._plan_fields,
                self._work_fields,
                self._nodes,
            )
        self._root, self._size = self._finish(n_nodes, gradient)
        self.penalties[self.count] = self.penalties_by_size[self._size]

    def _finish(self, n_nodes: int, gradient: Floats) -> tuple[int, int]:
        return finish_tree(
            self._nodes, n_nodes, self._by_column, gradient, self.penalties_by_size,
            self._splits, self._n_splits, self.votes[self.count],
        )  # fmt: skip

    def keep(self) -> None:
        super().keep()
        self._roots.append(self._root)
        self._n_splits += self._size
        if self._n_splits + self._max_size > len(self._splits):
            self._splits = np.concatenate([self._splits, np.empty_like(self._splits)])

    def reject(self) -> bool:
        """After a tree is rejected, choose splits by their edge rather than by the Gini gain.

        Gini rewards a split whose sides favour one class unequally. A vote cannot use that, so
        no step removes the reward, and the search would return to the same splits for ever.
        """
        if self.settings.is_random:
            return True
        was_gini, self._plan_fields = self._plan_fields != self._plan_by_edge, self._plan_by_edge
        return was_gini

    def outputs(self, which: int | tuple[slice, Ints]) -> tuple[Ints, Floats]:
        classes = self.votes[which].astype(np.int64)
        return classes, np.ones(classes.shape)

    def record(self) -> Trees:
        bins, splits = self._bins, self._splits[: self._n_splits]
        column, cut, left, right = np.ascontiguousarray(splits[:, :4].T, dtype=np.int64)
        distinct, question = np.unique(column * 256 + cut, return_inverse=True)
        column, cut = np.divmod(distinct, 256)
        return Trees(
            n_features=self._n_features,
            n_classes=self._n_labels,
            feature=bins.feature[column],
            threshold=bins.thresholds[column, cut],
            missing_goes_right=bins.missing_bin[column] > cut,
            question=question,
            left=left,
            right=right,
            gain=np.maximum(splits[:, 4], 0.0),
            root=np.array(self._roots),
        )


class ValuedTreeSearch(TreeSearch):
    """Finds trees whose leaves hold numbers. A leaf's label is its place in ``values``."""

    def __init__(self, settings: BoostSettings, bins: Bins, n_rows: float, n_features: int) -> None:
        super().__init__(settings, bins, n_rows, n_features)
        self._n_labels, self._ridge = self._max_size + 1, settings.leaf_ridge / n_rows
        self.values = np.ones((len(self.penalties), self._n_labels))
        self._kept_values = [self.values[0].copy()]
        self.moments = np.empty((len(bins.codes), 2), order="F")
        """Each row's gradient and share, which the solver keeps up to date."""

    def _finish(self, n_nodes: int, gradient: Floats) -> tuple[int, int]:
        return finish_valued_tree(
            self._nodes, n_nodes, self._by_column, self.moments, self.penalties_by_size,
            self._splits, self._n_splits, self.votes[self.count], self.values[self.count],
            self._ridge,
        )  # fmt: skip

    def keep(self) -> None:
        self.values[self.count, self._size + 1 :] = 0.0
        self._kept_values.append(self.values[self.count].copy())
        super().keep()

    def outputs(self, which: int | tuple[slice, Ints]) -> tuple[Ints, Floats]:
        slots = which if isinstance(which, int) else which[0]
        values = np.take_along_axis(self.values[slots], self.votes[which], axis=-1)
        return np.zeros(values.shape, np.int64), values

    def leaf_values(self) -> Floats:
        """Return (trees, labels) for every tree kept so far."""
        return np.array(self._kept_values)


def _prepare_growth(
    settings: BoostSettings, bins: Bins
) -> tuple[growing.GrowthPlan, growing.Workspace]:
    n_rows, available = bins.codes.shape
    width = min(available, max(1, round(settings.max_features * available)))
    n_cuts = int(bins.n_bins.max(initial=1)) - 1
    n_thresholds = min(n_cuts, settings.max_thresholds)
    redraw = growing.EACH_NODE if settings.random_splits else growing.EACH_TREE
    n_pairs, n_cells = (settings.n_classes + 1) // 2, (n_thresholds + 1) * width
    cell_type: type[np.unsignedinteger] = np.uint16 if n_cells <= 2**16 else np.uint32
    cells = np.empty((n_rows, width), cell_type)
    if width == available and n_thresholds == n_cuts:
        redraw = growing.NEVER
        np.multiply(bins.codes, cell_type(width), out=cells)
        cells += np.arange(width, dtype=cell_type)
    plan = growing.GrowthPlan(
        max_depth=settings.max_depth,
        gini=settings.criterion == "gini",
        shared_question=settings.base == "stump_pairs",
        subsample=settings.subsample,
        redraw=redraw,
        n_thresholds=n_thresholds,
    )
    return plan, growing.Workspace(
        stream=np.empty(1, np.int64),
        columns=np.repeat([[0], [growing.BIN_UNIT], [0]], available, axis=1),
        rows=np.empty((2, n_rows), np.int64),
        masses=np.empty((n_pairs, n_rows), np.int64),
        cells=cells,
        histograms=np.empty((settings.max_depth, n_pairs, n_cells), np.int64),
        stack=np.empty((settings.max_depth, 4), np.int64),
        sides=np.empty((2, n_cells), np.int32),
        gains=np.empty(n_cells, np.float32),
    )
