# Run a tape.Tape on the points, block by block.

from libc.string cimport memcpy, memset

from bfit.physics.engine.lanes cimport LANES, Real
from bfit.physics.engine.tape cimport (
    Axis, Cursor, Operation, Series, Sum, Summand, evaluate_sums, inside, operate, series_terms,
)

import numpy as np

from bfit.errors import OutsideTablesError

include "catalogue.pxi"

# Evaluate some sums, and call a kernel on the pool's rows from `input`. A function writes `outputs` rows from
# `output`. A decay adds to a running total, which the last node of a segment in q² hands out in `shares`.
cdef struct TapeStep:
    int sums, kernel, input, output, outputs, series, shares

# The row `target` gains half of a component for the b quark, and `cp_sign` times half of that for its conjugate.
cdef struct Share:
    int target, component, cp_sign

# From a column of the points or a row of the derived values, to a row of the pool.
cdef struct Load:
    int source, target, derived

BLOCK, REAL = LANES, np.dtype(f"f{sizeof(Real)}")


cdef void* address(array):
    return <void*> <size_t> array.ctypes.data


cdef class Kernel:
    cdef list arrays  # owns all that the pointers below point to
    cdef Series* series
    cdef Load* loads
    cdef Sum* sums
    cdef Summand* summands
    cdef TapeStep* steps
    cdef Node* nodes
    cdef Share* shares
    cdef Operation* operations
    cdef int* totals
    cdef int* results
    cdef int load_count, step_count, operation_count, total_count, result_count
    cdef int columns, derived, rows

    def __init__(self, program):
        self.arrays = []
        self.columns, self.derived, self.rows = program.columns, len(program.derived), program.rows
        self.load_count, self.step_count = len(program.loads), len(program.steps)
        self.operation_count, self.total_count = len(program.operations), len(program.totals)
        self.result_count = len(program.results)
        self.loads = <Load*> self.records(program.loads, sizeof(Load))
        self.sums = <Sum*> self.records(program.sums, sizeof(Sum))
        self.summands = <Summand*> self.records(program.summands, sizeof(Summand))
        self.steps = <TapeStep*> self.records(program.steps, sizeof(TapeStep))
        self.nodes = <Node*> self.records(program.nodes, sizeof(Node))
        self.shares = <Share*> self.records(program.shares, sizeof(Share))
        self.operations = <Operation*> self.records(program.operations, sizeof(Operation))
        self.totals = <int*> self.keep(program.totals, np.intc)
        self.results = <int*> self.keep(program.results, np.intc)
        self.series = <Series*> self.keep(np.empty(len(program.series) * sizeof(Series), np.byte), np.byte)
        for index, table in enumerate(program.series):
            self.series[index] = Series(
                self.axis(table.edges[0], table.orders[0]), self.axis(table.edges[1], table.orders[1]),
                len(table.factors), <int*> self.keep(table.factors, np.intc),
            )

    cdef void* keep(self, values, dtype) except NULL:
        self.arrays.append(np.ascontiguousarray(values, dtype))
        return address(self.arrays[len(self.arrays) - 1])

    cdef void* records(self, values, size_t size) except NULL:
        fields = [(name, REAL if kind == float else kind) for name, (kind, _) in values.dtype.fields.items()]
        if (dtype := np.dtype(fields, align=True)).itemsize != size:
            raise TypeError(f"records of {values.dtype} do not have the size of their struct")
        return self.keep(values, dtype)

    cdef Axis axis(self, edges, int order):
        return Axis(<Real*> self.keep(edges, REAL), len(edges) - 1, order)

    def __call__(self, const double[:, ::1] points, const double[:, ::1] derived):
        """Points (n, columns) and derived values (derived, n) in, results (results, n) out."""
        if points.shape[1] != self.columns:
            raise ValueError(f"expected {self.columns} columns, got {points.shape[1]}")
        if derived.shape[0] != self.derived or derived.shape[1] != points.shape[0]:
            raise ValueError(f"expected {self.derived} derived values for each point")
        result = np.empty((self.result_count, points.shape[0]))
        cdef double[:, ::1] out = result
        cdef char[::1] buffer = np.empty(self.rows * sizeof(Lanes) + 64, np.byte)
        # Aligned to a cache line.
        cdef Lanes* pool = <Lanes*> ((<size_t> &buffer[0] + 63) & ~(<size_t> 63))
        cdef bint covered
        with nogil:
            covered = self.run(points, derived, out, pool)
        if not covered:
            raise OutsideTablesError("m_b or m_c lies outside the tables")
        return result

    cdef bint run(
        self, const double[:, ::1] points, const double[:, ::1] derived, double[:, ::1] out, Lanes* pool
    ) noexcept nogil:
        cdef Py_ssize_t block, first, stride
        cdef const double* source
        cdef Load load
        cdef const Real* result
        cdef int count, k, i
        for block in range((points.shape[0] + LANES - 1) // LANES):
            first = block * LANES
            count = min(LANES, points.shape[0] - first)
            for k in range(self.load_count):
                load = self.loads[k]
                source = &derived[load.source, first] if load.derived else &points[first, load.source]
                stride = 1 if load.derived else self.columns
                for i in range(count):
                    pool[load.target][i] = source[i * stride]
                # The spare lanes of the last block repeat its first point.
                for i in range(count, LANES):
                    pool[load.target][i] = source[0]
            for k in range(self.total_count):
                memset(pool[self.totals[k]], 0, sizeof(Lanes))
            if not self.run_steps(pool):
                return False
            for k in range(self.operation_count):
                operate(pool, &self.operations[k])
            for k in range(self.result_count):
                result = pool[self.results[k]]
                for i in range(count):
                    out[k, first + i] = result[i]
        return True

    cdef bint run_steps(self, Lanes* pool) noexcept nogil:
        # These are local, so that the compiler knows that writing to them leaves the pool alone.
        cdef Outputs[2] totals
        cdef Outputs values
        cdef Node node
        cdef Cursor cursor = Cursor(self.sums, self.summands)
        cdef const Share* share = self.shares
        cdef const Series* series
        cdef Real* target
        cdef TapeStep step
        cdef Real cp_sign
        cdef int s, state, component, _, i
        memset(totals, 0, sizeof(totals))
        for s in range(self.step_count):
            step = self.steps[s]
            cursor = evaluate_sums(pool, cursor, step.sums)
            if step.kernel == NOTHING:
                continue
            if step.kernel <= BOUNDED_SERIES:
                series = &self.series[step.series]
                if step.kernel == BOUNDED_SERIES and not (
                    inside(series.x, pool[step.input]) and inside(series.y, pool[step.input + 1])
                ):
                    return False
                series_terms(pool + step.output, series, <Arguments*> pool[step.input])
            elif step.kernel < VECTOR:
                call_function(step.kernel, &values, pool[step.input])
                memcpy(pool[step.output], &values, step.outputs * sizeof(Lanes))
            else:
                node = self.nodes[s]
                if step.kernel < VECTOR_AVERAGE:
                    for state in range(2):
                        add_decay(step.kernel, &totals[state], pool[step.input], &node, State(1, 1 - 2 * state))
                else:
                    node.weight *= 2  # the shares take half of each total
                    add_part(step.kernel, &totals[0], pool[step.input], &node, State(1, 0))
                    add_part(step.kernel, &totals[1], pool[step.input], &node, State(0, 1))
                for _ in range(step.shares):
                    target, component, cp_sign = &pool[share.target][0], share.component, share.cp_sign
                    for i in range(LANES):
                        target[i] += 0.5 * (totals[0].rows[component][i] + cp_sign * totals[1].rows[component][i])
                    share += 1
                if step.shares:
                    for state in range(2):
                        memset(&totals[state], 0, step.outputs * sizeof(Lanes))
        return True
