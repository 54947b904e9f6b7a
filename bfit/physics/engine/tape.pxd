# What a tape evaluates on a block of points: sums, and the terms of Chebyshev series.

from bfit.physics.engine.lanes cimport LANES, Lanes

# The sums that fill the kernels' inputs: row = offset + Σ c × row + Σ c × row × row. tape.py writes them.
cdef extern from *:
    """
    #ifdef __AVX__
    #define WIDTH 4
    #else
    #define WIDTH 2
    #endif
    typedef double Vector __attribute__((vector_size(8 * WIDTH), may_alias));
    #define SPLAT(x) ((x) - (Vector){0})
    """
    # Explicit SIMD values, so that a sum stays in eight registers.
    ctypedef double Vector
    const int WIDTH
    Vector SPLAT(double x) noexcept nogil

cdef struct Sum:
    double offset
    int target, terms, products

cdef struct Summand:
    double factor
    int first, second

cdef struct Cursor:
    const Sum* sum
    const Summand* summand


cdef inline void evaluate_part(double* pool, const Sum* sum, const Summand* s) noexcept nogil:
    cdef Vector t0 = SPLAT(sum.offset)
    cdef Vector t1 = t0, t2 = t0, t3 = t0, t4 = t0, t5 = t0, t6 = t0, t7 = t0, c
    cdef const Summand* products = s + sum.terms
    cdef const Summand* end = products + sum.products
    cdef Vector* a
    cdef Vector* b
    while s != products:
        c, a = SPLAT(s.factor), <Vector*> (pool + LANES * s.first)
        t0, t1, t2, t3 = t0 + c * a[0], t1 + c * a[1], t2 + c * a[2], t3 + c * a[3]
        t4, t5, t6, t7 = t4 + c * a[4], t5 + c * a[5], t6 + c * a[6], t7 + c * a[7]
        s += 1
    while s != end:
        c, a, b = SPLAT(s.factor), <Vector*> (pool + LANES * s.first), <Vector*> (pool + LANES * s.second)
        t0, t1, t2, t3 = t0 + c * a[0] * b[0], t1 + c * a[1] * b[1], t2 + c * a[2] * b[2], t3 + c * a[3] * b[3]
        t4, t5, t6, t7 = t4 + c * a[4] * b[4], t5 + c * a[5] * b[5], t6 + c * a[6] * b[6], t7 + c * a[7] * b[7]
        s += 1
    a = <Vector*> (pool + LANES * sum.target)
    a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7] = t0, t1, t2, t3, t4, t5, t6, t7


cdef inline Cursor evaluate_sums(Lanes* pool, Cursor at, int count) noexcept nogil:
    cdef int _, part
    for _ in range(count):
        for part in range(LANES // (8 * WIDTH)):
            evaluate_part(&pool[0][8 * WIDTH * part], at.sum, at.summand)
        at.summand += at.sum.terms + at.sum.products
        at.sum += 1
    return at


# The terms of a ChebyshevTable, on a block of points.
cdef struct Axis:
    const double* edges
    int pieces, order

cdef struct Series:
    Axis x, y
    int terms
    const int* factors

cdef struct Arguments:
    Lanes x, y


cdef inline void polynomials(Lanes* out, Axis axis, const double* points) noexcept nogil:
    cdef Lanes value, x
    cdef double low, high, scale
    cdef int piece, n, i
    for i in range(LANES):
        value[i] = points[i]
    for piece in range(axis.pieces):
        low, high = axis.edges[piece], axis.edges[piece + 1]
        scale = 1 / (high - low) if high - low > 1e-9 else 0
        for i in range(LANES):
            x[i] = (2 * value[i] - low - high) * scale
        # A derived mass can pass the outer edges by a rounding error.
        low = low if piece > 0 else 0
        high = high if piece < axis.pieces - 1 else 2 * high
        for i in range(LANES):
            out[0][i] = 1.0 if (value[i] >= low) & (value[i] < high) else 0.0
            out[1][i] = out[0][i] * x[i]
        for n in range(2, axis.order):
            for i in range(LANES):
                out[n][i] = 2 * x[i] * out[n - 1][i] - out[n - 2][i]
        out += axis.order


cdef inline void series_terms(Lanes* terms, const Series* series, const Arguments* at) noexcept nogil:
    """`terms` has room for the terms and, after them, for the polynomials of both axes."""
    cdef Lanes* in_x = terms + series.terms
    cdef Lanes* in_y = in_x + series.x.pieces * series.x.order
    cdef Lanes product
    cdef int t, i
    polynomials(in_x, series.x, at.x)
    polynomials(in_y, series.y, at.y)
    for t in range(series.terms):
        for i in range(LANES):
            product[i] = in_x[series.factors[2 * t]][i] * in_y[series.factors[2 * t + 1]][i]
        for i in range(LANES):
            terms[t][i] = product[i]


cdef inline bint inside(Axis axis, const double* values) noexcept nogil:
    cdef bint result = True
    cdef int i
    for i in range(LANES):
        result &= (values[i] >= axis.edges[0]) & (values[i] <= axis.edges[axis.pieces])
    return result
