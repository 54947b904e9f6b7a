# Evaluate the sparse Chebyshev series of chebyshev.Table on a block of points.

from bfit.physics.kernels.layout cimport LANES, Lanes

cdef struct Axis:
    const double* edges
    int pieces, order

cdef struct Series:
    Axis x, y
    int terms
    const int* factors
    const int* start
    const int* term
    const double* coefficient

# A series at the points of one block. Its functions are read in order.
cdef struct Reader:
    const Series* series
    Lanes* terms
    int function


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


cdef inline Reader start_reading(
    const Series* series, const double* x, const double* y, Lanes* terms
) noexcept nogil:
    """`terms` has room for the terms and, after them, for the polynomials of both axes."""
    cdef Lanes* in_x = terms + series.terms
    cdef Lanes* in_y = in_x + series.x.pieces * series.x.order
    cdef Lanes product
    cdef int t, i
    polynomials(in_x, series.x, x)
    polynomials(in_y, series.y, y)
    for t in range(series.terms):
        for i in range(LANES):
            product[i] = in_x[series.factors[2 * t]][i] * in_y[series.factors[2 * t + 1]][i]
        for i in range(LANES):
            terms[t][i] = product[i]
    return Reader(series, terms, 0)


cdef inline void read(Reader* reader, void* fields, size_t size) noexcept nogil:
    """Fill a struct made of Lanes with the next functions."""
    cdef const Series* series = reader.series
    cdef Lanes* out = <Lanes*> fields
    cdef Lanes total
    cdef int f, k, i
    for f in range(<int> (size // sizeof(Lanes))):
        for i in range(LANES):
            total[i] = 0
        for k in range(series.start[reader.function], series.start[reader.function + 1]):
            for i in range(LANES):
                total[i] += series.coefficient[k] * reader.terms[series.term[k]][i]
        for i in range(LANES):
            out[f][i] = total[i]
        reader.function += 1
