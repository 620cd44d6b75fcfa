"""The search for trees, stumps and pairs of stumps."""

import numpy as np

from fewrows.deepboost.binning import Bins
from fewrows.deepboost.complexity import penalties_by_size
from fewrows.deepboost.growing import BIN_UNIT, MODULUS, GrowthPlan, grow_tree
from fewrows.deepboost.pruning import finish_tree
from fewrows.deepboost.search import HypothesisSearch
from fewrows.deepboost.settings import BoostSettings
from fewrows.deepboost.trees import Trees
from fewrows.numerics.arrays import Floats, Ints


class TreeSearch(HypothesisSearch):
    """Holds the binned rows, and the working memory that every tree reuses."""

    def __init__(
        self, settings: BoostSettings, bins: Bins, y: Ints, n_rows: float, n_features: int
    ) -> None:
        self._max_size = min(2**settings.max_depth - 1, len(y) + 1)
        self._n_features, n_classes = n_features, settings.n_classes
        by_size = penalties_by_size(settings, self._max_size, n_rows, self._n_features)
        super().__init__(settings, y, by_size)
        self._bins, self._by_column = bins, np.ascontiguousarray(bins.codes.T)
        self._plan_search()
        self.votes = np.empty((len(self.penalties), len(y)), np.uint16)
        self.votes[:n_classes] = np.arange(n_classes)[:, None]
        self._nodes = np.zeros((2 * self._max_size + 1, 3), np.int64)
        self._roots = list(range(n_classes))
        self._splits, self._n_splits = np.empty((1024 + self._max_size, 5)), 0
        self._root = self._size = 0

    def _plan_search(self) -> None:
        settings, (n_rows, available) = self.settings, self._bins.codes.shape
        n_columns = min(available, max(1, round(settings.max_features * available)))
        n_cuts = int(self._bins.n_bins.max(initial=1)) - 1
        n_thresholds = min(n_cuts, settings.max_thresholds)
        self._plan = GrowthPlan(
            max_depth=settings.max_depth,
            gini=settings.criterion == "gini",
            shared_question=settings.base == "stump_pairs",
            subsample=settings.subsample,
            is_complete=n_columns == available and n_thresholds == n_cuts,
            n_thresholds=n_thresholds,
        )
        self._cells = np.empty((n_rows, n_columns), np.uint32)
        if self._plan.is_complete:
            np.multiply(self._bins.codes, np.uint32(n_columns), out=self._cells)
            self._cells += np.arange(n_columns, dtype=np.uint32)
        self._histograms = np.empty(
            (settings.max_depth, settings.n_classes, (n_thresholds + 1) * n_columns)
        )

    def start_bag(self, seed: int) -> None:
        super().start_bag(seed)
        self._stream = np.array([1 + seed % (MODULUS - 1)])
        self._columns = np.zeros((3, len(self._bins.feature)), np.int64)
        self._columns[0], self._columns[1] = np.arange(len(self._bins.feature)), BIN_UNIT

    def propose(self, gradient: Floats, alphas: Floats) -> None:
        n_nodes = 1
        if self._cells.size:
            n_nodes = grow_tree(
                self._by_column, self._bins.n_bins, self.y, gradient, self._plan, self._stream,
                self._columns, self._cells, self._histograms, self._nodes,
            )  # fmt: skip
        self._root, self._size = finish_tree(
            self._nodes, n_nodes, self._by_column, gradient, self.penalties_by_size,
            self._splits, self._n_splits, self.votes[self.count],
        )  # fmt: skip
        self.penalties[self.count] = self.penalties_by_size[self._size]

    def keep(self) -> None:
        super().keep()
        self._roots.append(self._root)
        self._n_splits += self._size
        if self._n_splits + self._max_size > len(self._splits):
            self._splits = np.concatenate([self._splits, np.empty_like(self._splits)])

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
            n_classes=self.settings.n_classes,
            feature=bins.feature[column],
            threshold=bins.thresholds[column, cut],
            missing_goes_right=bins.missing_bin[column] > cut,
            question=question,
            left=left,
            right=right,
            gain=np.maximum(splits[:, 4], 0.0),
            root=np.array(self._roots),
        )
