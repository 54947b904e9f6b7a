"""The two inner loops of a posterior evaluation that are too slow in NumPy."""

from libc.math cimport INFINITY, NAN, exp, isnan, log

import numpy as np


def piecewise_cubic(
    const double[:, ::1] u, const double[:, :, ::1] cubics, double reach, const double[:, ::1] bounds
):
    """Map column j of u through cubics[j], whose pieces divide [−reach, reach] evenly, and clip it.

    A column whose outermost pieces are numbers is a straight line. Also returns whether any result is NaN.
    """
    if not u.shape[1] == cubics.shape[0] == bounds.shape[0]:
        raise ValueError(f"expected {cubics.shape[0]} columns, got {u.shape[1]}")
    result = np.empty((u.shape[0], u.shape[1]))
    cdef double[:, ::1] out = result
    cdef double last = cubics.shape[1] - 1, per_unit = cubics.shape[1] / (2 * reach), t, value
    cdef const double* c
    cdef Py_ssize_t i, j, piece
    cdef bint gaps = False
    cdef double[:, ::1] lines = np.empty((u.shape[1], 2))
    with nogil:
        for j in range(u.shape[1]):
            c = &cubics[j, cubics.shape[1] // 2, 0]
            lines[j, 0], lines[j, 1] = c[0], NAN if isnan(cubics[j, 0, 0]) else c[1] * per_unit
        for i in range(u.shape[0]):
            for j in range(u.shape[1]):
                if isnan(lines[j, 1]):
                    t = (u[i, j] + reach) * per_unit
                    piece = <Py_ssize_t> min(last, t if t > 0 else 0)
                    t -= piece
                    c = &cubics[j, piece, 0]
                    value = c[0] + t * (c[1] + t * (c[2] + t * c[3]))
                    gaps |= value != value
                else:
                    value = lines[j, 0] + lines[j, 1] * u[i, j]
                out[i, j] = min(max(value, bounds[j, 0]), bounds[j, 1])
    return result, gaps


cdef class Densities:
    """The sum of the log densities of many measurements, each of which reads rows of the predictions."""

    cdef const double[:, ::1] split, weights, amorosos
    cdef const Py_ssize_t[::1] split_rows, pull_starts, weight_rows, amoroso_rows
    cdef double constant

    def __init__(self, split_rows, split, pull_starts, weight_rows, weights, amoroso_rows, amorosos, constant):
        """
        split: the value, then 1/σ and ln(√(2π) σ) below it and above it.
        weights: a factor and a measured value. Those from one pull start to the next sum to a unit Gaussian.
        amorosos: 1/scale, a b − 1, and b.
        """
        self.split_rows, self.split, self.amoroso_rows, self.amorosos = split_rows, split, amoroso_rows, amorosos
        self.pull_starts, self.weight_rows, self.weights, self.constant = pull_starts, weight_rows, weights, constant

    def __call__(self, const double[:, ::1] predictions):
        result = np.empty((2, predictions.shape[1]))
        cdef double[:, ::1] out = result
        if predictions.shape[1]:
            with nogil:
                self.add(predictions, &out[0, 0], &out[1, 0])
        return result[0]

    cdef void add(self, const double[:, ::1] predictions, double* total, double* pulls) noexcept nogil:
        cdef Py_ssize_t n = predictions.shape[1], k, w, i
        cdef double value, below, log_below, above, log_above, distance, pull, factor, log_z
        cdef const double* x
        for i in range(n):
            total[i] = self.constant
        for k in range(self.split_rows.shape[0]):
            x, value = &predictions[self.split_rows[k], 0], self.split[k, 0]
            below, log_below = self.split[k, 1], self.split[k, 2]
            above, log_above = self.split[k, 3], self.split[k, 4]
            for i in range(n):
                distance = x[i] - value
                pull = distance * (above if distance > 0 else below)
                total[i] -= 0.5 * pull * pull + (log_above if distance > 0 else log_below)
        for k in range(self.pull_starts.shape[0] - 1):
            for i in range(n):
                pulls[i] = 0
            for w in range(self.pull_starts[k], self.pull_starts[k + 1]):
                x, factor, value = &predictions[self.weight_rows[w], 0], self.weights[w, 0], self.weights[w, 1]
                for i in range(n):
                    pulls[i] += factor * (x[i] - value)
            for i in range(n):
                total[i] -= 0.5 * pulls[i] * pulls[i]
        for k in range(self.amoroso_rows.shape[0]):
            x = &predictions[self.amoroso_rows[k], 0]
            for i in range(n):
                if x[i] <= 0:
                    total[i] = -INFINITY
                else:
                    log_z = log(x[i] * self.amorosos[k, 0])
                    total[i] += self.amorosos[k, 1] * log_z - exp(self.amorosos[k, 2] * log_z)
