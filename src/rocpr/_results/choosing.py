"""An evaluation's methods for choosing a threshold."""

from collections.abc import Mapping, Sequence
from typing import Unpack

from rocpr._results.core import Core
from rocpr._table.curves import Curve
from rocpr._thresholds import costs, goals, outlook, reliability, worth
from rocpr._thresholds.choice import Cheapest, Choice, Top
from rocpr._thresholds.goals import Constraints
from rocpr._thresholds.outlook import RESAMPLES, Outlook
from rocpr._thresholds.reliability import Reliability, Strategy
from rocpr._thresholds.worth import NetBenefit
from rocpr.measures import Better, lookup


class Choosing(Core):
    """Choosing a threshold."""

    def best(self, measure: str | None = None, *, better: Better = None, **limits: Unpack[Constraints]) -> Choice:
        """The threshold at which a measure is best, among all that keep to the limits.

        Flagging nothing, at a threshold of infinity, is among them. Of exactly equal optima the strictest wins,
        and `.ties` lists them all. Limits that no threshold meets raise an error with the nearest value.

        Args:
            measure: Any measure, such as "f1", "youden" (Youden 1950) or "recall". By default it is the other side
                of the trade-off from the limits; with none, F1 if under 20% of rows are positive, and else Youden's.
            better: "higher" or "lower", for a measure that has no direction of its own, such as "flagged".
            limits: `at_least=` and `at_most=` map measures to bounds, which hold in these rows. With
                `confidence=`, bounds on precision, recall or the false positive rate hold in the population with
                that probability, by exact binomial tests that allow for the search.

        >>> import rocpr
        >>> ev = rocpr.evaluate([1, 0, 1, 0, 1, 0], [0.9, 0.8, 0.7, 0.6, 0.5, 0.4])
        >>> ev.best("youden").ties, ev.best("recall", at_least={"precision": 0.65}).threshold
        ([0.9, 0.7, 0.5], 0.7)
        """
        return goals.best(self.sample, self.usual_goal(limits) if measure is None else measure, better, **limits)

    def usual_goal(self, limits: Constraints) -> str:
        limited = {lookup(name).name for name in (*(limits.get("at_least") or ()), *(limits.get("at_most") or ()))}
        is_rare = self.prevalence < 0.2
        if limited & {"recall", "fnr", "tp", "fn", "npv", "false_omission_rate"}:
            return "precision" if is_rare else "specificity"
        return "recall" if limited else "f1" if is_rare else "youden"

    def cheapest(
        self,
        *,
        fp_cost: object = None,
        fn_cost: object = None,
        tp_cost: object = None,
        tn_cost: object = None,
        tp_benefit: object = None,
        tn_benefit: object = None,
        data: object = None,
        **limits: Unpack[Constraints],
    ) -> Cheapest:
        """The threshold with the lowest total cost, less benefits (Elkan 2001). The strictest wins a tie.

        Each price is a number, or a value for each row in the order given to `evaluate`, or the name of such a
        column of `data`. Those left out are zero. Flagging nothing or everything can be the answer. The limits
        are those of `best`.

        >>> import rocpr
        >>> ev = rocpr.evaluate([1, 0, 1, 0], [0.9, 0.8, 0.7, 0.6])
        >>> ev.cheapest(fp_cost=1, fn_cost=20).threshold, ev.cheapest(fp_cost=5, fn_cost=[90, 10, 2, 40]).cost
        (0.7, 2.0)
        """
        prices = {"fp_cost": fp_cost, "fn_cost": fn_cost, "tp_cost": tp_cost, "tn_cost": tn_cost}
        return costs.cheapest(
            self.sample, prices | {"tp_benefit": tp_benefit, "tn_benefit": tn_benefit}, data, **limits
        )

    def top(self, count: float | None = None, *, share: float | None = None, per: float | None = None) -> Top:
        """The loosest threshold that flags at most `count` rows, a `share` of them, or `count` in every `per`.

        A tie that would go over the budget is left out whole; `.at_k` has precision, recall and the rest with
        that tie shared fairly. With weights, rows count by weight. With a stated prevalence, give a share or rate.

        >>> import rocpr
        >>> top = rocpr.evaluate([1, 1, 0, 0], [0.9, 0.5, 0.5, 0.1]).top(2)
        >>> top.threshold, top.flagged, top.at_k.precision
        (0.9, 1, 0.75)
        """
        return goals.top(self.count_table, count, share, per)

    def look_up(self, measure: str, *, at: Mapping[str, float], interpolate: bool = False) -> Choice:
        """One measure where another has a given value, as the result's `.value`.

        By default this is attainable: the best among thresholds at which the other is that good or better.
        `interpolate` reads it off the straight lines of the ROC curve instead, taking the better end of an
        upright or level stretch. The result then has no threshold, and `.interpolated` says so.

        >>> import rocpr
        >>> ev = rocpr.evaluate([1, 1, 0, 0], [0.9, 0.5, 0.5, 0.1])
        >>> [ev.look_up("sensitivity", at={"specificity": 0.75}, interpolate=how).value for how in (False, True)]
        [0.5, 0.75]
        """
        return goals.look_up(self.sample, measure, at, interpolate)

    def outlook(self, choice: Choice, *, resamples: int = RESAMPLES, level: float = 0.95, seed: int = 0) -> Outlook:
        """What a threshold from `best`, `cheapest` or `top` will do on new data, and how far it could move.

        Each bootstrap resample makes the same choice, and is judged on the rows that it left out (Efron 1983).

        >>> import rocpr
        >>> ev = rocpr.evaluate([0, 0, 0, 1, 0, 0, 1, 0, 1, 1, 0, 1], range(12))
        >>> choice = ev.best("youden")
        >>> ev.outlook(choice).expected.youden < choice.youden
        True
        """
        return outlook.outlook(self.sample, choice, resamples, level, seed)

    def cost_curve(self) -> Curve:
        """The least expected cost at every balance of costs and classes (Drummond and Holte 2006).

        x is the positives' share of the cost of getting every row wrong, and y the least `x fnr + (1 - x) fpr`.
        Straight lines join the points, and each point's threshold is the cheapest from there to the next.

        >>> import rocpr
        >>> curve = rocpr.evaluate([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).cost_curve()
        >>> curve.x.tolist(), curve.y.tolist(), curve.thresholds.tolist()
        ([0.0, 0.5, 1.0], [0.0, 0.25, 0.0], [0.8, 0.35, 0.35])
        """
        return worth.cost_curve(self.count_table)

    def net_benefit(self, thresholds: Sequence[float] | None = None) -> NetBenefit:
        """The decision curve, `(tp - fp t / (1 - t)) / rows` with `score >= t` flagged (Vickers and Elkin 2006).

        The scores must be probabilities. The thresholds, by default 0.01 to 0.99, are put in rising order.

        >>> import rocpr
        >>> curve = rocpr.evaluate([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).net_benefit([0.2, 0.5])
        >>> curve.model.tolist(), curve.flag_all.tolist()
        ([0.4375, 0.25], [0.375, 0.0])
        """
        return worth.net_benefit(self.count_table, thresholds)

    def reliability(self, bins: int = 10, *, strategy: Strategy = "quantile") -> Reliability:
        """The share of positives beside the mean probability, in bins (Murphy and Winkler 1977).

        "quantile" bins hold equal numbers of rows, as nearly as ties allow; if there are bins enough, each distinct
        score has its own. "uniform" bins are equally wide.

        >>> import rocpr
        >>> rocpr.evaluate([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).reliability(2, strategy="uniform").rows.tolist()
        [3.0, 1.0]
        """
        return reliability.reliability(self.count_table, bins, strategy)
