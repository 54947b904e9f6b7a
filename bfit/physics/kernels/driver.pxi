# Walk through the points block by block, and sum the nodes into bins.

from libc.string cimport memset

from bfit.physics.kernels.couplings cimport Ckm, ckm, prepare_phases
from bfit.physics.kernels.layout cimport LANES, Block, Constants, Integral, Lanes, Masses, Node, Parameters
from bfit.physics.kernels.nodes cimport Components, evaluate_node
from bfit.physics.kernels.series cimport Axis, Reader, Series, read, start_reading

import numpy as np

from bfit.errors import OutsideTablesError


def _paths(fields, prefix):
    if isinstance(fields, list) and isinstance(fields[0], float):
        return [prefix[1:]]
    items = fields.items() if isinstance(fields, dict) else enumerate(fields)
    return [path for name, field in items for path in _paths(field, f"{prefix}.{name}")]


cdef Node no_node
cdef Parameters no_parameters
SLOTS = tuple(_paths(no_parameters, ""))


def ckm_factors(double A, double lambda_, double rhobar, double etabar):
    """|λ_t|², λ̂_u and exp(−iφ_d)."""
    cdef Ckm factors = ckm(A, lambda_, rhobar, etabar)
    return factors.lambda_t2, factors.lambda_u, factors.mixing


cdef struct Term:
    int slot, column
    double factor


cdef void* address(array):
    return <void*> <size_t> array.ctypes.data


cdef class Kernel:
    """The components of the tables' integrals, where the slots hold offsets + points @ matrix."""

    cdef list arrays  # owns all that the pointers below point to
    cdef Constants constants
    cdef Series masses, large_recoil, low_recoil
    cdef Node* nodes
    cdef Integral* integrals
    cdef Term* terms
    cdef double* offsets
    cdef int node_count, integral_count, term_count, columns, rows, series_room

    def __init__(self, tables, offsets, matrix):
        self.arrays = []
        self.constants = tables.constants
        self.offsets = <double*> self.keep(offsets, float)
        self.columns, self.term_count = len(matrix), np.count_nonzero(matrix)
        self.terms = <Term*> self.keep(np.empty(self.term_count * sizeof(Term), np.byte), np.byte)
        for index, (slot, column) in enumerate(np.argwhere(matrix.T)):
            self.terms[index] = Term(slot, column, matrix[column, slot])
        self.node_count, self.integral_count = len(tables.nodes), len(tables.integrals)
        self.nodes = <Node*> self.keep(np.empty(self.node_count * sizeof(Node), np.byte), np.byte)
        self.integrals = <Integral*> self.keep(
            np.empty(self.integral_count * sizeof(Integral), np.byte), np.byte
        )
        for index, node in enumerate(tables.nodes):
            self.nodes[index] = <dict> no_node | node
        for index, integral in enumerate(tables.integrals):
            self.integrals[index] = integral
            self.rows += self.integrals[index].components
        self.masses = self.series(tables.masses)
        self.large_recoil = self.series(tables.large_recoil)
        self.low_recoil = self.series(tables.low_recoil)

    cdef void* keep(self, values, dtype) except NULL:
        self.arrays.append(np.ascontiguousarray(values, dtype))
        return address(self.arrays[len(self.arrays) - 1])

    cdef Series series(self, table):
        cdef Axis[2] axes
        for index, (edges, order) in enumerate(zip(table.edges, table.orders)):
            axes[index] = Axis(<double*> self.keep(edges, float), len(edges) - 1, order)
        room = len(table.factors) + axes[0].pieces * axes[0].order + axes[1].pieces * axes[1].order
        self.series_room = max(self.series_room, room)
        return Series(
            axes[0], axes[1], len(table.factors), <int*> self.keep(table.factors, np.intc),
            <int*> self.keep(table.start, np.intc), <int*> self.keep(table.term, np.intc),
            <double*> self.keep(table.coefficient, float),
        )

    def __call__(self, const double[:, ::1] points):
        """Points (n, columns) in, components (rows, n) out."""
        if points.shape[1] != self.columns:
            raise ValueError(f"expected {self.columns} columns, got {points.shape[1]}")
        result = np.empty((self.rows, points.shape[0]))
        cdef double[:, ::1] out = result
        cdef double[::1] buffer = np.empty((self.rows + 2 * self.series_room + 1) * LANES)
        # Aligned to a cache line.
        cdef Lanes* scratch = <Lanes*> ((<size_t> &buffer[0] + 63) & ~(<size_t> 63))
        cdef bint covered
        with nogil:
            covered = self.run(points, out, scratch)
        if not covered:
            raise OutsideTablesError("m_b or m_c lies outside the tables")
        return result

    cdef bint run(self, const double[:, ::1] points, double[:, ::1] out, Lanes* scratch) noexcept nogil:
        cdef Block b
        cdef Lanes* parameters = <Lanes*> &b.p
        cdef Py_ssize_t block, first
        cdef Term term
        cdef int count, t, row, i
        b.constants = self.constants
        for row in range(<int> (sizeof(Parameters) // sizeof(Lanes))):
            for i in range(LANES):
                parameters[row][i] = self.offsets[row]
        for block in range((points.shape[0] + LANES - 1) // LANES):
            first = block * LANES
            count = min(LANES, points.shape[0] - first)
            for t in range(self.term_count):
                term = self.terms[t]
                if t == 0 or term.slot != self.terms[t - 1].slot:
                    for i in range(LANES):
                        parameters[term.slot][i] = self.offsets[term.slot]
                # The spare lanes of the last block repeat its last point.
                for i in range(LANES):
                    parameters[term.slot][i] += term.factor * points[first + min(i, count - 1), term.column]
            if not (inside(self.masses.x, b.p.m_b) and inside(self.masses.y, b.p.m_c)):
                return False
            self.integrate(&b, scratch)
            for row in range(self.rows):
                for i in range(count):
                    out[row, first + i] = b.lambda_t2[i] * scratch[row][i]
        return True

    cdef void integrate(self, Block* b, Lanes* sums) noexcept nogil:
        cdef Lanes* room = sums + self.rows
        cdef Reader masses = start_reading(&self.masses, b.p.m_b, b.p.m_c, room)
        read(&masses, &b.masses, sizeof(Masses))
        prepare_phases(b)
        cdef Reader large_recoil = start_reading(
            &self.large_recoil, b.masses.m_b_large_recoil, b.masses.m_c_pole, room
        )
        cdef Reader low_recoil = start_reading(
            &self.low_recoil, b.masses.m_b_low_recoil, b.masses.m_c_msbar, room + self.series_room
        )
        cdef Components[2] at_node
        cdef Node node
        cdef Integral integral
        cdef int n, index, row, c, i
        memset(sums, 0, self.rows * sizeof(Lanes))
        for n in range(self.node_count):
            node = self.nodes[n]
            evaluate_node(at_node, b, &node, &low_recoil if node.low_recoil else &large_recoil)
            row = 0
            for index in range(self.integral_count):
                integral = self.integrals[index]
                if integral.first_node <= n < integral.stop_node:
                    for c in range(integral.components):
                        for i in range(LANES):
                            sums[row + c][i] += node.weight / 2 * (
                                at_node[0].any[c][i] + integral.cp_sign * at_node[1].any[c][i]
                            )
                row += integral.components


cdef inline bint inside(Axis axis, const double* values) noexcept nogil:
    cdef bint result = True
    cdef int i
    for i in range(LANES):
        result &= (values[i] >= axis.edges[0]) & (values[i] <= axis.edges[axis.pieces])
    return result
