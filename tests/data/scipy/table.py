"""Prints table.json, the values that blindrun's statistics are held to. Needs SciPy."""

import json
import math
import random

import numpy
import scipy
from scipy import stats

RATES = [(10, 10), (5, 5), (0, 10), (1, 1), (8, 10), (3, 6), (29, 29), (2.5, 10)]
RATES += [(0.25, 3), (19.75, 20), (333, 1000), (1, 100000), (50000, 100000)]
PAIRS = [(10, 10, 10, 10), (28, 28, 28, 28), (29, 29, 29, 29), (0, 5, 5, 5)]
PAIRS += [(5, 5, 0, 5), (48, 80, 56, 70), (2.5, 10, 17.25, 20), (900, 1000, 9, 10)]
LEVELS = [0.95, 0.975, 0.9975]


def lower(successes, trials, level):
    if successes == 0:
        return 0.0
    return stats.beta.ppf(1 - level, successes, trials - successes + 1)


def upper(successes, trials, level):
    if successes == trials:
        return 1.0
    return stats.beta.ppf(level, successes + 1, trials - successes)


def difference(x1, n1, x2, n2, level):
    p1, p2 = x1 / n1, x2 / n2
    return p2 - p1 - math.hypot(p2 - lower(x2, n2, level), upper(x1, n1, level) - p1)


def ranks(count, share, level):
    test = stats.quantile_test(numpy.arange(float(count)), p=share)
    ends = test.confidence_interval(2 * level - 1)
    return [None if math.isnan(end) else int(end) for end in ends]


def sign_flip(values):
    # Whole numbers, so that rounding breaks no tie.
    whole = numpy.round(numpy.array(values) * 60)
    return stats.permutation_test(
        (whole,),
        numpy.sum,
        permutation_type="samples",
        alternative="greater",
        n_resamples=math.inf,
    ).pvalue


draw = random.Random(1)
flips = [[1.0] * 6, [0.0] * 3, [0.2, -0.2], [0.1] * 9 + [-1.0]]
flips += [[draw.randint(-30, 60) / 60 for _ in range(n)] for n in (2, 5, 9, 12, 15)]
table = {
    "rates": [[*rate, level, lower(*rate, level), upper(*rate, level)] for rate in RATES for level in LEVELS],
    "differences": [[*pair, level, difference(*pair, level)] for pair in PAIRS for level in LEVELS],
    "quantiles": [
        [count, share, level, *ranks(count, share, level)]
        for count in (5, 10, 58, 59, 200, 10000)
        for share in (0.5, 0.95)
        for level in LEVELS[:2]
    ],
    "sign_flips": [[values, sign_flip(values)] for values in flips],
}
parts = [f'"scipy": "{scipy.__version__}"']
for name, rows in table.items():
    lines = ",\n".join(json.dumps(row) for row in rows)
    parts.append(f'"{name}": [\n{lines}\n]')
print("{\n" + ",\n".join(parts) + "\n}")
