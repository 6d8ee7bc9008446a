"""The stress paper's forest in our graph, against the same forest in scikit-learn."""

import numpy as np

from benchmarks.measure import Row, cpu_s, show
from monitor.store.bundles import open_session
from monitor.training.forest.fit import Examples, Learner, export

WINDOWS, FEATURES = 717, 28  # an hour; the paper's face and wrist features
CALLS = 20


def rows() -> list[Row]:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(5000, FEATURES)).astype(np.float32)
    y = (x[:, :3].sum(axis=1) + rng.normal(size=len(x)) > 1).astype(np.int64)
    names = [str(column) for column in range(FEATURES)]
    fitted = Learner().fit(Examples(x, y, y, y), names, 0)
    graph, _ = export({"stress": (fitted, None)}, x)
    session, forest = open_session(graph), fitted.models[0]

    def row(path: str, part: np.ndarray) -> Row:
        ours = cpu_s(lambda: [session.run(None, {"features": part}) for _ in range(CALLS)])
        peer = cpu_s(lambda: [forest.predict_proba(part) for _ in range(CALLS)])
        return Row(path, "ms", 1000 * ours / CALLS, 1000 * peer / CALLS, "scikit-learn")

    return [
        Row("Open a forest of 100 trees", "ms", 1000 * cpu_s(lambda: open_session(graph))),
        row("That forest on one window", x[:1]),
        row("That forest on an hour of windows", x[:WINDOWS]),
    ]


if __name__ == "__main__":
    show(rows())
