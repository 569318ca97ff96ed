"""Loss over a random pick, and the 80% intervals, on a folder of tables: ten folds and three shuffles.

python benchmarks/selection_loss.py [--shared FOLDER] [--pacman FOLDER] [--models M ...] [--quick]
"""

import importlib.util
import sys

import numpy as np
import pandas as pd
from selection_tables import arguments, pacman_table, public_tables
from selection_worlds import cut

import sourcepick as sp
from sourcepick.core.effects import fit_effects
from sourcepick.selection.models.features import PairFeatures

PAPER = ["linear", "m5p", "nearest-raw", "nearest"]


class LambdaRank:
    """LangRank's learner: 100 trees of 16 leaves, with a target's ten best sources graded 10 down to 1.

    It gets both tasks' attributes, their gaps and the source's mean. Its scores are no benefits.
    """

    def fit_pairs(self, pairs, benefit, rng):
        from lightgbm import LGBMRanker

        self.features = PairFeatures(pairs)
        self.effect = fit_effects(pairs.source, pairs.target, benefit, pairs.shape).effect
        place = pd.Series(-benefit).groupby(pairs.target).rank(method="min").to_numpy()
        self.trees = LGBMRanker(num_leaves=16, n_estimators=100, min_child_samples=5, n_jobs=1, verbose=-1)
        self.trees.fit(self._encode(pairs), np.maximum(11 - place, 0), group=np.bincount(pairs.target))

    def predict_pairs(self, pairs):
        return self.trees.booster_.predict(self._encode(pairs))

    def _encode(self, pairs):
        return np.c_[self.features.everything(pairs), self.effect[pairs.source]]


def measure(table, models, shuffles):
    """Each model's mean loss over the random pick's with a 95% interval, and how the first's intervals did."""
    results = [sp.evaluate(table, models, seed=seed) for seed in range(shuffles)]
    figures = pd.concat(result.summary for result in results).groupby("model", sort=False).mean()
    intervals = pd.DataFrame([result.intervals for result in results]).mean(numeric_only=True)
    return figures, intervals


def held_beyond(table):
    """The share that the 80% intervals hold where the top or bottom 30% of an attribute is new, among 48 targets."""
    targets, held = table.tasks[table.tasks["task"].isin(table.transfers["target"])], []
    numbers = targets.sample(min(48, len(targets)), random_state=0).set_index("task").select_dtypes("number")
    numbers = numbers.loc[:, numbers.nunique() > 3].iloc[:, :4]
    for _, values in pd.concat([numbers, -numbers], axis=1).items():
        edge = values.quantile(0.7, interpolation="lower")
        if (values > edge).any():
            made = cut(table, values.index[values > edge], values.index[values <= edge])
            ranking = sp.Selector().fit(made.table).rank(made.new).set_index(["source", "target"])
            ranking = ranking.assign(true=made.truth.stack()).dropna(subset="true")
            held.append(ranking["true"].between(ranking["low"], ranking["high"]).mean())
    return np.mean(held) if held else np.nan


def show(title, rows):
    print(f"\n{title}\n{pd.DataFrame(rows).T.round(3).to_string()}", flush=True)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--models", nargs="+", default=["auto", *PAPER, "lambdarank"])
    options = parser.parse_args()
    models = [name for name in options.models if name != "lambdarank"]
    if "lambdarank" in options.models and importlib.util.find_spec("lightgbm"):
        models.append(LambdaRank)
    elif "lambdarank" in options.models:
        print("Skipped LambdaRank: lightgbm is not installed.", file=sys.stderr)

    public = public_tables(options.shared)
    ratios, first, intervals = {}, {}, {}
    for name, table in (public | pacman_table(options.pacman)).items():
        figures, intervals[name] = measure(table, models, 1 if options.quick else 3)
        intervals[name]["auto's, beyond the range"] = np.nan if table.sparse else held_beyond(table)
        ratios[name] = figures["loss_over_random"].drop("random")
        print(name, ratios[name].round(3).to_dict(), file=sys.stderr)
        if paper := figures.index.intersection(PAPER).tolist():
            ratios[name]["paper's best"] = ratios[name][paper].min()
        first[name] = figures.iloc[0].filter(regex="^loss|correlation$")
        if name not in public:
            show(f"{name}: loss", figures.filter(regex="^loss(_low|_high)?$").T)
    if public:
        ratios[f"mean of {len(public)}"] = pd.DataFrame(ratios)[list(public)].mean(axis=1)
    if ratios:
        show("Loss over that of a random pick", ratios)
        show(f"{options.models[0]}, with 95% intervals over targets", first)
        show("80% intervals: coverage, interval score, and that of bands of constant width", intervals)
