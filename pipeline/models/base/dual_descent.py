"""Compiled coordinate descent on the dual of an L2-loss SVM.

liblinear solves the same problem, but it shares one random generator between threads, and it
would need a rescaled copy of the matrix for every class.
"""

import numpy as np

from pipeline.models.base.jit import compiled

MAX_PASSES = 200


@compiled(fastmath={"reassoc", "contract"})
def solve(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    signs: np.ndarray,
    costs: np.ndarray,
    variances: np.ndarray,
    tolerance: float,
) -> tuple[np.ndarray, float]:
    """Minimise ½ Σⱼ wⱼ²/varianceⱼ + ½ b² + Σᵢ costᵢ max(0, 1 − signᵢ (w·xᵢ + b))² over w and b.

    The first three arguments are a CSR matrix, with unsigned indices so that numba need not
    check them for negative values. A row with no cost is never read.
    """
    order = np.flatnonzero(costs).astype(np.uint32)
    rows = active = len(order)
    weights, bias = np.zeros(len(variances), dtype=np.float32), 0.0
    duals, curvatures = np.zeros(len(signs)), np.zeros(len(signs))
    random = np.uint64(1)

    for _ in range(MAX_PASSES):
        for place in range(active - 1, 0, -1):
            random = random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            other = np.uint32(random >> np.uint64(33)) % np.uint32(place + 1)
            order[place], order[other] = order[other], order[place]

        saw_every_row, worst, place = active == rows, 0.0, 0
        while place < active:
            row = order[place]
            total = np.float32(0)
            for entry in range(starts[row], starts[row + 1]):
                total += weights[columns[entry]] * values[entry]
            gradient = signs[row] * (total + bias) - 1 + duals[row] / (2 * costs[row])

            if duals[row] == 0 and gradient >= 0:
                if gradient > 2 * tolerance:  # well beyond the margin: set aside until the end
                    active -= 1
                    order[place], order[active] = order[active], order[place]
                else:
                    place += 1
                continue

            if curvatures[row] == 0:
                total = np.float32(0)
                for entry in range(starts[row], starts[row + 1]):
                    total += variances[columns[entry]] * values[entry] * values[entry]
                curvatures[row] = total + 1 + 1 / (2 * costs[row])
            change = max(-gradient / curvatures[row], -duals[row])
            duals[row] += change
            step = np.float32(change * signs[row])
            for entry in range(starts[row], starts[row + 1]):
                weights[columns[entry]] += step * values[entry] * variances[columns[entry]]
            bias += float(step)
            worst = max(worst, abs(gradient))
            place += 1

        if worst < tolerance:
            if saw_every_row:
                break
            active = rows
    return weights, bias
