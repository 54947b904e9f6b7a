"""The two inner loops of a posterior evaluation that are too slow in NumPy."""

import numpy as np


def piecewise_cubic(
    const double[:, ::1] u, const double[:, :, ::1] cubics, double reach, const double[:, ::1] bounds
):
    """Map column j of u through cubics[j], whose pieces divide [−reach, reach] evenly, and clip it.

    The outermost pieces continue for ever.
    """
    if not u.shape[1] == cubics.shape[0] == bounds.shape[0]:
        raise ValueError(f"expected {cubics.shape[0]} columns, got {u.shape[1]}")
    result = np.empty((u.shape[0], u.shape[1]))
    cdef double[:, ::1] out = result
    cdef double last = cubics.shape[1] - 1, per_unit = cubics.shape[1] / (2 * reach), t, value
    cdef const double* c
    cdef Py_ssize_t i, j, piece
    with nogil:
        for i in range(u.shape[0]):
            for j in range(u.shape[1]):
                t = (u[i, j] + reach) * per_unit
                piece = <Py_ssize_t> min(last, t if t > 0 else 0)
                t -= piece
                c = &cubics[j, piece, 0]
                value = c[0] + t * (c[1] + t * (c[2] + t * c[3]))
                out[i, j] = min(max(value, bounds[j, 0]), bounds[j, 1])
    return result


def split_gaussians(const double[:, ::1] predictions, const Py_ssize_t[::1] rows, const double[:, ::1] terms):
    """The sum of the log densities. A term is: value, then 1/σ and ln(√(2π) σ) below it and above it."""
    result = np.zeros(predictions.shape[1])
    cdef double[::1] total = result
    cdef double value, below, log_below, above, log_above, distance, pull
    cdef Py_ssize_t k, i, row
    with nogil:
        for k in range(rows.shape[0]):
            row, value = rows[k], terms[k, 0]
            below, log_below, above, log_above = terms[k, 1], terms[k, 2], terms[k, 3], terms[k, 4]
            for i in range(predictions.shape[1]):
                distance = predictions[row, i] - value
                pull = distance * (above if distance > 0 else below)
                total[i] -= 0.5 * pull * pull + (log_above if distance > 0 else log_below)
    return result
