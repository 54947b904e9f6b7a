"""The inner loops of JointLikelihood. Predictions have a row for each observable and a column for each point."""

from libc.math cimport INFINITY, exp, log, sqrt

import numpy as np

cdef enum:
    TILE = 16  # points whose sums stay in registers
    BLOCK = 16

LARGEST_BLOCK = BLOCK

# A function that returns this is compiled for each vector width, and glibc picks the CPU's widest.
cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
    #define DISPATCHED __attribute__((target_clones("avx512f", "avx2", "default"))) void
    #else
    #define DISPATCHED void
    #endif
    """
    ctypedef void Dispatched "DISPATCHED"


cdef class Pulls:
    """Distances from measured values, in units of the error on that side."""

    cdef const Py_ssize_t[::1] rows
    cdef const double[:, ::1] numbers

    def __init__(self, rows, numbers):
        """numbers: the value, and 1/σ below it and above it."""
        self.rows, self.numbers = rows, numbers

    def __call__(self, const double[:, ::1] predictions):
        result = np.empty((self.rows.shape[0], predictions.shape[1]))
        cdef double[:, ::1] out = result
        cdef Py_ssize_t k
        for k in range(self.rows.shape[0]):
            standardise(&predictions[self.rows[k], 0], predictions.shape[1], &self.numbers[k, 0], &out[k, 0])
        return result


cdef inline void standardise(const double* x, Py_ssize_t n, const double* numbers, double* out) noexcept nogil:
    cdef double value = numbers[0], below = numbers[1], above = numbers[2]
    cdef Py_ssize_t i
    if below == above:
        for i in range(n):
            out[i] = (x[i] - value) * above
    else:
        for i in range(n):
            out[i] = (x[i] - value) * (above if x[i] > value else below)


cdef Dispatched add_block(
    const double[:, ::1] predictions, const Py_ssize_t* rows, const double* numbers, Py_ssize_t size,
    const double* triangle, double* total
) noexcept nogil:
    cdef double pulls[BLOCK][TILE]
    cdef double independent[TILE]
    cdef double chi2[TILE]
    cdef Py_ssize_t n = predictions.shape[1], tile, first, count, j, k, i
    cdef const double* x
    cdef const double* factors
    for j in range(size):
        for i in range(TILE):
            pulls[j][i] = 0
    for tile in range((n + TILE - 1) // TILE):
        first, count, factors = tile * TILE, min(TILE, n - tile * TILE), triangle
        for j in range(size):
            x = &predictions[rows[j], first]
            if count == TILE:  # a constant length, which the compiler unrolls
                standardise(x, TILE, numbers + 3 * j, pulls[j])
            else:
                standardise(x, count, numbers + 3 * j, pulls[j])
        for i in range(TILE):
            chi2[i] = 0
        for j in range(size):
            for i in range(TILE):
                independent[i] = factors[0] * pulls[0][i]
            for k in range(1, j + 1):
                for i in range(TILE):
                    independent[i] += factors[k] * pulls[k][i]
            factors += j + 1
            for i in range(TILE):
                chi2[i] += independent[i] * independent[i]
        for i in range(count):
            total[first + i] -= 0.5 * chi2[i]


cdef struct GridCell:
    Py_ssize_t index
    double weights[2][2]  # of the value and the slope, at the cell's two ends
    double fraction  # of the way through the cell
    double beyond  # the distance from the grid, in widths of the tail


cdef inline GridCell locate(const double* axis, Py_ssize_t size, const double* tails, double x) noexcept nogil:
    cdef GridCell cell
    cdef Py_ssize_t low = 0, span = size - 1, half
    cell.beyond = 0
    if x < axis[0]:
        cell.beyond, x = (axis[0] - x) / tails[0], axis[0]
    elif x > axis[size - 1]:
        cell.beyond, x = (x - axis[size - 1]) / tails[1], axis[size - 1]
    while span > 1:
        half = span >> 1
        low += half * (x >= axis[low + half])
        span -= half
    cdef double width = axis[low + 1] - axis[low], t = (x - axis[low]) / width, s = 1 - t
    cell.index, cell.fraction = low, t
    cell.weights[0][0], cell.weights[0][1] = s * s * (1 + 2 * t), s * s * t * width
    cell.weights[1][0], cell.weights[1][1] = t * t * (1 + 2 * s), -t * t * s * width
    return cell


cdef inline double hermite(const GridCell* cell, const double* node, Py_ssize_t stride) noexcept nogil:
    return (
        cell.weights[0][0] * node[0] + cell.weights[0][1] * node[1]
        + cell.weights[1][0] * node[stride] + cell.weights[1][1] * node[stride + 1]
    )


cdef inline double linear(const GridCell* cell, const double* node, Py_ssize_t stride) noexcept nogil:
    return (1 - cell.fraction) * node[0] + cell.fraction * node[stride]


cdef class GridInterpolator:
    """χ² on a grid of one or two axes. A table of one ignores y."""

    cdef const double[::1] xs, ys, nodes, tails, support

    def __init__(self, xs, ys, nodes, tails, support):
        """
        nodes: for each node f and ∂f/∂x, and with two axes also ∂f/∂y and ∂²f/∂x∂y.
        tails: for each axis, the widths below it and above it.
        support: for each node, 0 if the likelihood is zero there and else 1. Interpolated linearly, it multiplies L.
        """
        self.xs, self.ys, self.nodes, self.tails, self.support = xs, ys, nodes, tails, support

    def __call__(self, const double[::1] x, const double[::1] y):
        result = np.empty(x.shape[0])
        cdef double[::1] out = result
        cdef Py_ssize_t i
        for i in range(x.shape[0]):
            out[i] = self.chi2(x[i], y[i])
        return result

    cdef inline double chi2(self, double x, double y) noexcept nogil:
        cdef GridCell a = locate(&self.xs[0], self.xs.shape[0], &self.tails[0], x), b
        cdef Py_ssize_t stride = 4 * self.ys.shape[0], k
        cdef double along_x[4]
        cdef double value, support, beyond = a.beyond
        if self.tails.shape[0] == 2:
            value, support = hermite(&a, &self.nodes[2 * a.index], 2), linear(&a, &self.support[a.index], 1)
        else:
            b = locate(&self.ys[0], self.ys.shape[0], &self.tails[2], y)
            for k in range(4):
                along_x[k] = hermite(&a, &self.nodes[stride * a.index + 4 * b.index + 2 * k], stride)
            value, beyond = hermite(&b, along_x, 2), sqrt(a.beyond * a.beyond + b.beyond * b.beyond)
            for k in range(2):
                along_x[k] = linear(&a, &self.support[self.ys.shape[0] * a.index + b.index + k], self.ys.shape[0])
            support = linear(&b, along_x, 1)
        if value < 0:
            value = 0
        if support < 1:
            value -= 2 * log(support)
        return value + beyond * (2 * sqrt(value) + beyond) if beyond > 0 else value


cdef class Terms:
    """The sum of the log densities of single numbers, small correlated blocks, Amorosos and tables."""

    cdef double constant
    cdef Pulls singles, blocks
    cdef const double[:, ::1] log_heights, amorosos
    cdef const double[::1] triangles
    cdef const Py_ssize_t[::1] sizes, amoroso_rows
    cdef list tables

    def __init__(self, constant, singles, log_heights, blocks, sizes, triangles, amoroso_rows, amorosos, tables):
        """
        log_heights: of each single number's density, just below and just above its value.
        triangles: for each block, row by row, the lower triangle that makes its pulls independent.
        amorosos: 1/scale, a b − 1, and b.
        tables: each with the rows of its x and y.
        """
        self.constant, self.singles, self.log_heights = constant, singles, log_heights
        self.blocks, self.sizes, self.triangles = blocks, sizes, triangles
        self.amoroso_rows, self.amorosos, self.tables = amoroso_rows, amorosos, tables

    def __call__(self, const double[:, ::1] predictions):
        cdef Py_ssize_t n = predictions.shape[1], x, y, i
        result = np.empty(n)
        cdef double[::1] total = result
        cdef GridInterpolator table
        if n == 0:
            return result
        with nogil:
            total[:] = self.constant
            self.add_singles(predictions, &total[0])
            self.add_blocks(predictions, &total[0])
            self.add_amorosos(predictions, &total[0])
        for table, x, y in self.tables:
            for i in range(n):
                total[i] -= 0.5 * table.chi2(predictions[x, i], predictions[y, i])
        return result

    cdef void add_singles(self, const double[:, ::1] predictions, double* total) noexcept nogil:
        cdef Py_ssize_t k, i
        cdef double value, below, above, log_below, log_above, distance, pull
        cdef const double* x
        for k in range(self.singles.rows.shape[0]):
            x, value = &predictions[self.singles.rows[k], 0], self.singles.numbers[k, 0]
            below, above = self.singles.numbers[k, 1], self.singles.numbers[k, 2]
            log_below, log_above = self.log_heights[k, 0], self.log_heights[k, 1]
            for i in range(predictions.shape[1]):
                distance = x[i] - value
                pull = distance * (above if distance > 0 else below)
                total[i] -= 0.5 * pull * pull - (log_above if distance > 0 else log_below)

    cdef void add_blocks(self, const double[:, ::1] predictions, double* total) noexcept nogil:
        cdef Py_ssize_t block, size, number = 0, entry = 0
        for block in range(self.sizes.shape[0]):
            size = self.sizes[block]
            add_block(
                predictions, &self.blocks.rows[number], &self.blocks.numbers[number, 0], size,
                &self.triangles[entry], total,
            )
            number += size
            entry += size * (size + 1) // 2

    cdef void add_amorosos(self, const double[:, ::1] predictions, double* total) noexcept nogil:
        cdef Py_ssize_t k, i
        cdef double log_z
        cdef const double* x
        for k in range(self.amoroso_rows.shape[0]):
            x = &predictions[self.amoroso_rows[k], 0]
            for i in range(predictions.shape[1]):
                if x[i] <= 0:
                    total[i] = -INFINITY
                else:
                    log_z = log(x[i] * self.amorosos[k, 0])
                    total[i] += self.amorosos[k, 1] * log_z - exp(self.amorosos[k, 2] * log_z)
