"""What does it cost to explain the thousand rows of german, and how close do the parts come?"""

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.common import cpu_seconds, data_parser, load_table, print_table
from fewrows import AutoClassifier, explain
from fewrows.numerics.shapley import n_references_for, shapley_values
from fewrows.study.explanation import typical_rows
from fewrows.table.columns.parsing import ParsedRows

MORE_PERMUTATIONS = 30
ROWS_CHECKED = 20


def main() -> None:
    X, y = load_table(data_parser(__doc__).parse_args().data, "german")
    model = AutoClassifier().fit(X, y)
    fit = cpu_seconds(lambda: AutoClassifier().fit(X, y), repeats=3)
    explaining = cpu_seconds(lambda: explain(model, X))

    table, some = model.encoder_.model_, X[:ROWS_CHECKED]
    references = typical_rows(table, n_references_for(X.shape[1]))
    closer = shapley_values(
        lambda values: model.predict_proba(ParsedRows.of_values(table.schema, values))[:, 1:],
        table.parse(some).values,
        np.tile(references, (MORE_PERMUTATIONS, 1)),
    )[:, 1:]
    error = np.abs(explain(model, some).to_numpy()[:, 1:] - closer).mean()
    print_table(
        ["fit, CPU s", "explain, CPU s", "ratio", "mean size of a part", "mean error of a part"],
        [
            [
                f"{fit:.2f}",
                f"{explaining:.1f}",
                f"{explaining / fit:.1f}",
                f"{np.abs(closer).mean():.4f}",
                f"{error:.4f}",
            ]
        ],
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
