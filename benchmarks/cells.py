"""The cells of the accuracy study. The default was tuned on the first set, and confirmed on the second."""

from dataclasses import dataclass

from benchmarks.worlds import Gusto, World


@dataclass(frozen=True)
class Cell:
    model: str
    rows: int
    world: World | Gusto

    @property
    def name(self):
        world = self.world
        if isinstance(world, Gusto):
            return f"{self.model}, {self.rows} GUSTO rows"
        about = [
            f"{self.rows} x {world.predictors}",
            f"{world.rate:.0%}" * (world.outcome != "linear"),
            world.signal,
        ]
        about += [world.shape] * (world.shape != "normal") + [f"{world.visits} visits"] * (world.visits > 1)
        about += ["heavy censoring"] * (world.followed < 1)
        family = {"survival": " Cox", "linear": " linear"}.get(world.outcome, "")
        return ", ".join(filter(None, [self.model + family, *about]))

    @property
    def is_slow(self):
        return self.model in ("lasso", "backward", "forest", "top-10 ridge")

    @property
    def options(self):
        if self.model == "forest":
            from sklearn.ensemble import RandomForestClassifier

            forest = RandomForestClassifier(15, min_samples_leaf=5)
            return self.world.options | {"model": forest, "resamples": 100}  # half the default, for time
        own = {
            "plain": {"penalty": "none"},
            "lasso": {"penalty": "lasso"},
            "backward": {"select": "backward"},
            "top-10 ridge": {"select": "top-10", "penalty": "ridge"},
        }
        return self.world.options | own[self.model]


def _cell(model, rows, *world, **more):
    return Cell(model, rows, World(*world, **more))


TUNING = [
    _cell("plain", 50, 2, 0.5, "none"),
    _cell("plain", 50, 2, 0.3, "strong"),
    _cell("plain", 50, 5, 0.5, "weak"),
    _cell("plain", 50, 10, 0.5, "none"),
    _cell("plain", 50, 10, 0.3, "strong", "correlated"),
    _cell("plain", 50, 100, 0.5, "weak"),
    _cell("plain", 100, 5, 0.3, "none"),
    _cell("plain", 100, 3, 0.2, "weak", "skewed"),
    _cell("plain", 100, 20, 0.3, "strong"),
    _cell("plain", 100, 8, 0.1, "strong", "binary"),
    _cell("plain", 200, 5, 0.05, "weak"),
    _cell("plain", 200, 10, 0.3, "weak", "correlated"),
    _cell("plain", 200, 10, 0.5, "strong", "skewed"),
    _cell("plain", 400, 5, 0.3, "weak"),
    _cell("plain", 400, 30, 0.1, "weak", "binary"),
    _cell("plain", 1000, 8, 0.1, "strong"),
    _cell("plain", 1000, 10, 0.05, "none"),
    _cell("plain", 5000, 10, 0.05, "weak", "skewed"),
    _cell("backward", 100, 8, 0.3, "weak"),
    _cell("lasso", 50, 1000, 0.5, "strong"),
    _cell("lasso", 100, 20, 0.3, "weak"),
    _cell("plain", 60, 5, 0.5, "weak", outcome="survival"),
    _cell("plain", 300, 8, 0.2, "strong", outcome="survival"),
    _cell("plain", 120, 5, 0.4, "weak", visits=4),
    _cell("plain", 600, 8, 0.3, "strong", visits=20),
    _cell("plain", 60, 10, signal="weak", outcome="linear"),
    _cell("plain", 300, 5, signal="strong", shape="skewed", outcome="linear"),
    Cell("plain", 300, Gusto()),
    Cell("plain", 1000, Gusto()),
    _cell("plain", 50, 3, 0.4, "weak"),
    _cell("plain", 50, 4, 0.5, "strong", "binary"),
    _cell("plain", 50, 20, 0.4, "strong"),
    _cell("plain", 53, 1000, 0.5, "none"),
    _cell("plain", 60, 8, 0.2, "none", "skewed"),
    _cell("plain", 72, 6, 0.35, "strong"),
    _cell("plain", 80, 2, 0.25, "weak"),
    _cell("plain", 80, 200, 0.5, "strong", "correlated"),
    _cell("plain", 100, 10, 0.5, "weak", "binary"),
    _cell("plain", 120, 30, 0.5, "none", "correlated"),
    _cell("plain", 150, 4, 0.1, "strong", "skewed"),
    _cell("plain", 150, 15, 0.3, "weak"),
    _cell("plain", 250, 3, 0.5, "none", "binary"),
    _cell("plain", 250, 6, 0.4, "strong", "correlated"),
    _cell("plain", 300, 12, 0.05, "strong"),
    _cell("plain", 300, 50, 0.3, "weak", "skewed"),
    _cell("plain", 500, 4, 0.05, "weak", "binary"),
    _cell("plain", 500, 10, 0.2, "weak", "correlated"),
    _cell("plain", 800, 20, 0.5, "none"),
    _cell("plain", 1000, 40, 0.15, "strong", "binary"),
    _cell("plain", 2000, 2, 0.05, "weak"),
    _cell("plain", 2000, 15, 0.3, "strong", "skewed"),
    _cell("plain", 5000, 25, 0.1, "weak", "correlated"),
    _cell("plain", 5000, 5, 0.5, "none"),
    _cell("backward", 60, 6, 0.5, "none"),
    _cell("backward", 150, 10, 0.2, "strong", "correlated"),
    _cell("backward", 400, 10, 0.3, "weak", "binary"),
    _cell("backward", 1000, 8, 0.1, "weak", "skewed"),
    _cell("lasso", 53, 1000, 0.2, "none"),
    _cell("lasso", 80, 500, 0.4, "strong", "correlated"),
    _cell("lasso", 120, 1000, 0.5, "strong"),
    _cell("lasso", 150, 50, 0.3, "weak", "binary"),
    _cell("lasso", 500, 15, 0.1, "strong", "skewed"),
    _cell("forest", 100, 20, 0.5, "none"),
    _cell("forest", 150, 10, 0.3, "strong", "correlated"),
    _cell("forest", 400, 5, 0.2, "weak", "skewed"),
    _cell("plain", 50, 10, 0.5, "none", outcome="survival"),
    _cell("plain", 100, 4, 0.3, "strong", "skewed", outcome="survival"),
    _cell("plain", 250, 15, 0.4, "weak", "binary", outcome="survival"),
    _cell("plain", 1500, 8, 0.1, "weak", "correlated", outcome="survival"),
    _cell("lasso", 80, 200, 0.5, "strong", outcome="survival"),
    _cell("plain", 90, 10, 0.5, "none", visits=3),
    _cell("plain", 240, 6, 0.3, "strong", visits=4),
    _cell("plain", 1000, 10, 0.15, "weak", "correlated", visits=25),
    _cell("lasso", 160, 40, 0.4, "strong", visits=4),
    _cell("plain", 80, 6, signal="strong", outcome="linear"),
    _cell("plain", 500, 20, signal="weak", shape="correlated", outcome="linear"),
    Cell("plain", 200, Gusto()),
    Cell("plain", 800, Gusto()),
    Cell("plain", 3200, Gusto()),
    Cell("lasso", 500, Gusto()),
]

# Once a choice of method rests on these, they join the tuning cells and new ones take their place.
CONFIRMING = [
    _cell("plain", 50, 2, 0.35, "weak", "skewed"),
    _cell("plain", 50, 6, 0.45, "strong", "correlated"),
    _cell("plain", 55, 15, 0.5, "weak"),
    _cell("plain", 60, 1000, 0.4, "none"),
    _cell("plain", 65, 4, 0.25, "none", "binary"),
    _cell("plain", 70, 150, 0.4, "strong"),
    _cell("plain", 75, 3, 0.3, "strong", "binary"),
    _cell("plain", 90, 12, 0.2, "strong", "skewed"),
    _cell("plain", 110, 7, 0.4, "weak", "correlated"),
    _cell("plain", 140, 25, 0.35, "none", "skewed"),
    _cell("plain", 160, 5, 0.08, "strong"),
    _cell("plain", 180, 18, 0.5, "weak", "binary"),
    _cell("plain", 220, 4, 0.3, "none"),
    _cell("plain", 280, 8, 0.25, "strong", "binary"),
    _cell("plain", 320, 40, 0.45, "strong", "correlated"),
    _cell("plain", 350, 9, 0.05, "weak", "correlated"),
    _cell("plain", 450, 3, 0.15, "weak"),
    _cell("plain", 600, 12, 0.35, "weak", "skewed"),
    _cell("plain", 700, 15, 0.1, "none", "correlated"),
    _cell("plain", 1200, 30, 0.05, "strong"),
    _cell("plain", 1500, 6, 0.5, "weak", "binary"),
    _cell("plain", 2500, 12, 0.2, "strong", "correlated"),
    _cell("plain", 3500, 8, 0.25, "none", "skewed"),
    _cell("plain", 5000, 20, 0.05, "weak"),
    _cell("backward", 70, 7, 0.4, "weak"),
    _cell("backward", 200, 8, 0.3, "none", "correlated"),
    _cell("backward", 300, 9, 0.15, "strong", "skewed"),
    _cell("backward", 800, 7, 0.5, "weak", "binary"),
    _cell("lasso", 50, 1000, 0.4, "none"),
    _cell("lasso", 70, 400, 0.5, "strong"),
    _cell("lasso", 100, 1000, 0.3, "strong", "correlated"),
    _cell("lasso", 180, 40, 0.25, "weak", "skewed"),
    _cell("lasso", 400, 12, 0.15, "strong", "binary"),
    _cell("forest", 80, 30, 0.4, "none"),
    _cell("forest", 200, 8, 0.5, "strong", "binary"),
    _cell("forest", 350, 6, 0.25, "weak", "correlated"),
    _cell("plain", 60, 6, 0.4, "none", "correlated", outcome="survival"),
    _cell("plain", 120, 8, 0.5, "strong", "binary", outcome="survival"),
    _cell("plain", 350, 12, 0.2, "weak", "skewed", outcome="survival"),
    _cell("plain", 1200, 5, 0.05, "strong", outcome="survival"),
    _cell("lasso", 70, 300, 0.4, "strong", "correlated", outcome="survival"),
    _cell("plain", 100, 6, 0.4, "none", visits=2),
    _cell("plain", 300, 5, 0.25, "strong", "correlated", visits=5),
    _cell("plain", 900, 8, 0.2, "weak", visits=15),
    _cell("lasso", 180, 30, 0.5, "strong", visits=3),
    _cell("plain", 100, 8, signal="weak", shape="binary", outcome="linear"),
    _cell("plain", 400, 15, signal="strong", outcome="linear"),
    Cell("plain", 250, Gusto()),
    Cell("plain", 600, Gusto()),
    Cell("plain", 2400, Gusto()),
    Cell("lasso", 400, Gusto()),
]
