"""The inner loop of the map from a standard normal to the priors."""

from libc.math cimport NAN, isnan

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
