"""The cells of the accuracy study. The default was tuned on the first two sets, and confirmed on the last."""

from dataclasses import dataclass

from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from benchmarks.worlds import BEPS, GUSTO, IMPACT, ROTTERDAM, TBI, WILMS, Real, World

QUICK_MODELS = {
    "plain": {"penalty": "none"},
    "Firth": {"penalty": "firth"},
    "top-5": {"select": "top-5"},
}
FEWER = {"resamples": 50}  # for time
SLOW_MODELS = {
    "lasso": {"penalty": "lasso"},
    "backward": {"select": "backward"},
    "top-10 ridge": {"select": "top-10", "penalty": "ridge"},
    "forest": {"model": RandomForestClassifier(15, min_samples_leaf=5), "resamples": 100},
    "ridge": FEWER | {"penalty": "ridge"},
    "elastic net": FEWER | {"penalty": "elastic-net"},
    "imputed": FEWER | {"missing": "impute"},
    "multiply imputed": FEWER | {"missing": "multiple"},
    "tree": FEWER | {"model": DecisionTreeClassifier(min_samples_leaf=5)},
    "SelectKBest": FEWER | {"model": make_pipeline(SelectKBest(k=8), GaussianNB())},
    "5 neighbours": FEWER | {"model": KNeighborsClassifier(5)},
}


@dataclass(frozen=True)
class Cell:
    model: str
    rows: int
    world: World | Real

    @property
    def name(self):
        family = {"binary": "", "survival": " Cox"}.get(self.world.outcome, f" {self.world.outcome}")
        return f"{self.model}{family}, {self.world.name(self.rows)}"

    @property
    def is_slow(self):
        return self.model in SLOW_MODELS

    @property
    def options(self):
        return self.world.options | (QUICK_MODELS | SLOW_MODELS)[self.model]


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
    Cell("plain", 300, GUSTO),
    Cell("plain", 1000, GUSTO),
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
    Cell("plain", 200, GUSTO),
    Cell("plain", 800, GUSTO),
    Cell("plain", 3200, GUSTO),
    Cell("lasso", 500, GUSTO),
]

# The mean RMSE over these is compared from release to release.
STANDARD = [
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
    Cell("plain", 250, GUSTO),
    Cell("plain", 600, GUSTO),
    Cell("plain", 2400, GUSTO),
    Cell("lasso", 400, GUSTO),
]

# Once a choice of method rests on these, they join the tuning cells and new ones take their place.
CONFIRMING = [
    _cell("plain", 56, 9, 0.45, "strong"),
    _cell("plain", 64, 300, 0.45, "weak", "correlated"),
    _cell("plain", 130, 28, 0.4, "strong", "binary"),
    _cell("plain", 260, 11, 0.2, "none", "skewed"),
    _cell("Firth", 70, 8, 0.25, "strong", "binary"),
    _cell("top-5", 66, 150, 0.5, "strong"),
    _cell("top-5", 84, 250, 0.35, "none"),
    _cell("backward", 90, 9, 0.35, "strong", "binary"),
    _cell("lasso", 76, 250, 0.45, "strong"),
    _cell("ridge", 80, 60, 0.4, "strong"),
    _cell("elastic net", 64, 200, 0.5, "strong", "correlated"),
    _cell("imputed", 120, 6, 0.4, "strong", "correlated", holes=0.2),
    _cell("multiply imputed", 110, 4, 0.35, "weak", holes=0.15),
    _cell("forest", 110, 12, 0.45, "weak"),
    _cell("tree", 120, 10, 0.4, "strong"),
    _cell("SelectKBest", 72, 100, 0.5, "strong"),
    _cell("5 neighbours", 90, 8, 0.5, "strong"),
    _cell("plain", 80, 14, 0.55, "strong", outcome="survival"),
    _cell("plain", 240, 6, 0.35, "strong", outcome="competing"),
    _cell("plain", 130, 9, 0.4, "none", outcome="competing"),
    _cell("plain", 105, 9, signal="strong", outcome="multinomial"),
    _cell("plain", 160, 6, signal="none", outcome="multinomial", classes=4),
    _cell("lasso", 75, 40, signal="strong", outcome="multinomial"),
    _cell("plain", 90, 10, signal="strong", shape="skewed", outcome="ordinal"),
    _cell("plain", 200, 7, signal="none", outcome="ordinal", classes=5),
    _cell("plain", 55, 6, signal="none", outcome="linear"),
    _cell("plain", 70, 12, signal="strong", shape="correlated", outcome="linear"),
    _cell("lasso", 64, 600, signal="strong", outcome="linear"),
    Cell("plain", 150, IMPACT),
    Cell("plain", 900, IMPACT),
    Cell("plain", 300, WILMS),
    Cell("plain", 150, ROTTERDAM),
    Cell("plain", 200, TBI),
    Cell("plain", 120, BEPS),
]
