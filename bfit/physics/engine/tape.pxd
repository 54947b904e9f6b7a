# What a tape evaluates on a block of points: sums, formulas, and the terms of Chebyshev series.

from bfit.physics.engine.lanes cimport LANES, Lanes, sqrt

# The sums that fill the kernels' inputs: row = offset + Σ c × row + Σ c × row × row. tape.py writes them.
cdef extern from *:
    """
    #if defined(__AVX512F__)
    #define BYTES 64
    #elif defined(__AVX__)
    #define BYTES 32
    #else
    #define BYTES 16
    #endif
    #define WIDTH ((int) (BYTES / sizeof(double)))
    #define VECTORS (LANES / WIDTH < 8 ? LANES / WIDTH : 8)
    typedef double Vector __attribute__((vector_size(BYTES), may_alias));
    #define SPLAT(x) ((x) - (Vector){0})
    """
    # Explicit SIMD values, so that a sum stays in so many registers.
    ctypedef double Vector
    enum: WIDTH, VECTORS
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
    cdef Vector[VECTORS] total
    cdef const Summand* products = s + sum.terms
    cdef const Summand* end = products + sum.products
    cdef Vector c
    cdef Vector* a
    cdef Vector* b
    cdef int k
    for k in range(VECTORS):
        total[k] = SPLAT(sum.offset)
    while s != products:
        c, a = SPLAT(s.factor), <Vector*> (pool + LANES * s.first)
        for k in range(VECTORS):
            total[k] += c * a[k]
        s += 1
    while s != end:
        c, a, b = SPLAT(s.factor), <Vector*> (pool + LANES * s.first), <Vector*> (pool + LANES * s.second)
        for k in range(VECTORS):
            total[k] += c * a[k] * b[k]
        s += 1
    a = <Vector*> (pool + LANES * sum.target)
    for k in range(VECTORS):
        a[k] = total[k]


cdef inline Cursor evaluate_sums(Lanes* pool, Cursor at, int count) noexcept nogil:
    cdef int _, part
    for _ in range(count):
        for part in range(LANES // (VECTORS * WIDTH)):
            evaluate_part(&pool[0][VECTORS * WIDTH * part], at.sum, at.summand)
        at.summand += at.sum.terms + at.sum.products
        at.sum += 1
    return at


# The observables' formulas, which formulas.py traces: target = first ∘ second, or a function of first and two numbers.
cdef enum:
    CONSTANT, AFFINE, ADD, MULTIPLY, DIVIDE, ROOT, AT_LEAST

cdef struct Operation:
    double factor, offset
    int kind, target, first, second


cdef inline void operate(Lanes* pool, const Operation* operation) noexcept nogil:
    cdef Lanes value
    cdef const double* a = pool[operation.first]
    cdef const double* b = pool[operation.second]
    cdef double factor = operation.factor, offset = operation.offset
    cdef int i
    if operation.kind == CONSTANT:
        for i in range(LANES):
            value[i] = offset
    elif operation.kind == AFFINE:
        for i in range(LANES):
            value[i] = factor * a[i] + offset
    elif operation.kind == ADD:
        for i in range(LANES):
            value[i] = a[i] + b[i]
    elif operation.kind == MULTIPLY:
        for i in range(LANES):
            value[i] = a[i] * b[i]
    elif operation.kind == DIVIDE:
        for i in range(LANES):
            value[i] = a[i] / b[i]
    elif operation.kind == ROOT:
        for i in range(LANES):
            value[i] = sqrt(a[i])
    else:
        for i in range(LANES):
            value[i] = offset if a[i] < offset else a[i]
    for i in range(LANES):
        pool[operation.target][i] = value[i]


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
