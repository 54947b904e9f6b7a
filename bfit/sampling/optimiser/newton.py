"""Maximise ln P from many starts at once, by Newton steps with a line search.

The curvature is kept as a root of the inverse Hessian (see `derivatives`), which BFGS updates in its product form
(Brodlie, Gourlay, Greenstadt, J. Inst. Math. Appl. 11 (1973) 73). For measurements, Gauss-Newton renews it
while the steps gain much; BFGS then adds what that lacks where coefficients enter quadratically (Fletcher, Xu,
IMA J. Numer. Anal. 7 (1987) 371).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bfit.arrays import Array, RowWise
from bfit.sampling.optimiser.derivatives import coarse_slopes, gradients, inside, slopes
from bfit.sampling.target import Target

STRIDE = 0.5
"""A line search looks at ln P this often, in widths of the prior, so as not to hop over a narrow mode."""
TRIALS, EDGE_PASSES = 16, 8
"""The most points of a line search, and the most guesses of the edges that hold a step."""
ENOUGH = 0.01
"""The gain in ln P that is not worth pursuing."""
PATIENCE = 3
"""A run ends after so many steps in a row that gain less."""
FIRST_WIDTH = 0.01
"""The guess of a mode's width where there is none, in widths of the prior."""
COARSE = 0.1
"""The first length of a finite difference where the fine one fails: on plateaus, and where ln P is rough."""
MAX_WIDENING = 10.0
"""Of a variance in one step, on the word of a single direction."""
RENEW_GAIN = 1.0
"""A step that gained more has moved so far that Gauss-Newton knows the curvature better than BFGS does."""
SHORT, WAIT = 0.1, 5
"""If the line search cuts a Gauss-Newton step to this share, BFGS learns what it lacks for so many steps."""


@dataclass(frozen=True)
class Ends(RowWise):
    """Where runs of the optimiser ended, with a row for each."""

    position: Array
    log_density: Array
    root: Array
    """An array (runs, d, f) of what each has learnt of its mode's widths."""
    converged: Array
    """Whether it ended where the slope left nothing to gain, or where `arrived` stopped it."""


def strides(target: Target) -> Array:
    """Return the default stride (d,) in each coordinate. In many dimensions a step is long without being so in any."""
    nuisances = target.nuisance.sum()
    shared = np.where(target.nuisance, nuisances / 4, (target.dimension - nuisances) / 16)
    return STRIDE * target.spread * np.sqrt(np.maximum(shared, 1))


def _longest(steps: Array, stride: Array) -> Array:
    """The multiple (k,) of each step (k, d) that is one stride long."""
    return 1 / (np.linalg.norm(steps / stride, axis=1) + 1e-300)


def within_edges(target: Target, points: Array, roots: Array, slope: Array, stride: Array) -> Array:
    """Return the best step of the quadratic model, in the basis of the roots, within the edges of the prior."""
    step, sides, rows = slope.copy(), np.zeros(points.shape), np.arange(len(points))
    for _ in range(EDGE_PASSES):
        is_shared = roots.strides[0] == 0
        moves = step[rows] @ roots[0].T if is_shared else (roots[rows] @ step[rows, :, None])[..., 0]
        # Edges beyond the first stride are left to the line search, which clips.
        ends = points[rows] + moves * np.minimum(_longest(moves, stride), 1)[:, None]
        crossed = ((ends > target.bounds[1]) * 1.0 - (ends < target.bounds[0])) * (sides[rows] == 0)
        sides[rows] += crossed
        if not len(rows := rows[crossed.any(axis=1)]):
            break
        edges = np.argsort(sides[rows] == 0, axis=1, kind="stable")[:, : (sides[rows] != 0).sum(axis=1).max()]
        side, inner = sides[rows[:, None], edges], inside(target, points[rows] + 1e300 * sides[rows])
        room = np.abs(np.take_along_axis(inner - points[rows], edges, axis=1))[..., None]
        normals = roots[rows[:, None], edges] * side[..., None]
        lengths = np.linalg.norm(normals, axis=2, keepdims=True) + 1e-100
        normals /= lengths
        gram, push = normals @ normals.transpose(0, 2, 1), normals @ slope[rows, :, None] - room / lengths
        held, eye = push > 0, np.eye(edges.shape[1])
        # The primal-dual active set: an edge holds if it has to push back, or if the step would cross it.
        for _ in range(EDGE_PASSES):
            system = np.where(held & held.transpose(0, 2, 1), gram + 1e-14 * eye, eye)
            force = np.linalg.solve(system, held * push)
            if np.array_equal(held, held := np.where(held, force > 0, push - gram @ force > 0)):
                break
        step[rows] = slope[rows] - (normals * force).sum(axis=1)
    return step


def _line_search(
    target: Target, points: Array, values: Array, steps: Array, rise: Array, stride: Array, enough: float
) -> tuple[Array, Array, Array]:
    """Roughly the first maximum on each line x + t step, with ln P and t there. `rise` is d ln P/dt at t = 0."""
    best, top, taken = points.copy(), values.copy(), np.zeros(len(values))
    rows = np.flatnonzero(rise > 0)
    longest = _longest(steps, stride)
    t = np.minimum(1.0, longest[rows])
    for _ in range(TRIALS):
        if len(rows) == 0:
            break
        tried = inside(target, points[rows] + t[:, None] * steps[rows])
        found = target.log_density(tried)
        shortfall, better = values[rows] + rise[rows] * t - found, found > top[rows]
        vertex = np.where(shortfall > 0, rise[rows] * t * t / (2 * np.maximum(shortfall, 1e-100)), np.inf)
        going = np.where(better, vertex > 1.3 * t, (taken[rows] == 0) & (rise[rows] * t > enough / 10))
        best[rows[better]], top[rows[better]], taken[rows[better]] = tried[better], found[better], t[better]
        further = np.minimum(vertex, np.minimum(t + longest[rows], 10 * t))
        nearer = np.where(found > -np.inf, np.clip(vertex, t / 100, t / 2), t / 3)
        rows, t = rows[going], np.where(better, further, nearer)[going]
    return best, top, taken


@dataclass(frozen=True)
class _Runs(RowWise):
    """The runs that are under way. Slopes and steps are in the basis of the roots."""

    index: Array
    root: Array
    slope: Array
    step: Array
    """The last one, or zero where it tells nothing of the curvature."""
    fresh: Array
    """Whether the root is still a guess, whose scale the next step sets."""
    renew: Array
    wait: Array
    """The steps for which BFGS goes on alone, since Gauss-Newton has failed."""
    coarse: Array
    idle: Array

    def learn(self, slope: Array, target: Target) -> None:
        """BFGS, in place. A root that proves too narrow is widened as a whole (Oren and Luenberger, 1974)."""
        step, change = self.step, self.slope - slope
        curvature, length2, change2 = (step * change).sum(1), (step**2).sum(1), (change**2).sum(1)
        usable = curvature > 1e-8 * np.sqrt(length2 * change2)
        curvature, length2, change2 = (np.where(usable, x, 1)[:, None] for x in (curvature, length2, change2))
        ratio = curvature / change2
        scale = np.sqrt(np.where(self.fresh[:, None], ratio, ratio.clip(1, MAX_WIDENING)))
        other = usable[:, None] * (step / np.sqrt(curvature * length2) - scale * change / curvature)
        root = self.root
        image = root @ step[..., None]
        root *= scale[..., None]
        root += image * other[:, None]
        # No column is wider than the prior.
        cut = np.maximum(np.sqrt(np.einsum("kdf,kdf,d->kf", root, root, target.spread**-2.0)), 1)
        root /= cut[:, None]
        self.slope[:] = (scale * slope + other * np.einsum("kf,kf->k", step, slope)[:, None]) / cut
        self.fresh[usable] = False

    def measure(self, target: Target, points: Array, values: Array) -> None:
        """Take the slopes at the runs' new points, and learn from them."""
        if (rough := self.coarse > 0).any():
            slope, fine, sizes = np.empty(self.slope.shape), ~rough, self.coarse[rough]
            slope[rough] = coarse_slopes(target, points[rough], values[rough], self.root[rough], sizes)
            slope[fine], turns = slopes(target, points[fine], values[fine], self.root[fine], self.renew[fine])
        else:
            slope, turns = slopes(target, points, values, self.root, self.renew)
        renewed = self.renew & ~rough
        self.root[renewed] = self.root[renewed] @ turns
        slope[renewed], self.step[renewed] = (slope[renewed, None] @ turns)[:, 0], 0
        self.fresh[renewed] = False
        self.learn(slope, target)


def maximise(
    target: Target,
    starts: Array,
    root: Array | None = None,
    *,
    free: Array | None = None,
    arrived: Callable[[Array, Array], Array] | None = None,
    enough: float = ENOUGH,
    stride: Array | None = None,
    iterations: int | None = None,
) -> Ends:
    """Return the local maxima of ln P above the `starts` (k, d), to within about `enough`.

    The runs move along the columns of `root`, (d, f) or (k, d, f), which guess the mode's widths. Without it they
    move in the coordinates of the mask `free`, by default all. `arrived(points, values)` may stop some early, and
    `stride` (d,) is how often a line search looks.
    """
    position, (k, d), guessed = inside(target, starts), starts.shape, root is None
    if root is None:
        root = np.diag(FIRST_WIDTH * target.spread)[:, slice(None) if free is None else free]
    value, f = target.log_density(position), root.shape[-1]
    first = np.broadcast_to(root, (k, d, f))
    ends = Ends(position, value, first.copy(), np.isfinite(value) & (f == 0))
    stride, measured = strides(target) if stride is None else stride, target.least_squares is not None
    (slope, step), (wait, coarse, idle) = np.zeros((2, k, f)), np.zeros((3, k))
    fresh, renew = np.full(k, guessed), np.full(k, measured and guessed)
    runs = _Runs(np.arange(k), first, slope, step, fresh, renew, wait, coarse, idle)
    runs, going = runs.take(np.isfinite(value) & (f > 0)), np.ones(k, dtype=bool)
    for _ in range(10 * f + 100 if iterations is None else iterations):
        if arrived and len(rows := runs.index[going[runs.index]]):
            ends.converged[there := rows[arrived(position[rows], value[rows])]] = True
            going[there] = False
        if not (still := going[runs.index]).all():
            ends.root[runs.index[~still]], runs = runs.root[~still], runs.take(still)
        if len(rows := runs.index) == 0:
            break
        x, before = position[rows], value[rows]
        runs.measure(target, x, before)
        step = within_edges(target, x, runs.root, runs.slope, stride)
        rise, direction = np.einsum("kf,kf->k", step, runs.slope), (runs.root @ step[..., None])[..., 0]
        position[rows], value[rows], t = _line_search(target, x, before, direction, rise, stride, enough)
        gain, runs.step[:] = value[rows] - before, t[:, None] * step
        # A step that an edge has cut short is not the one in the roots' basis.
        runs.step[(np.abs(position[rows] - x - t[:, None] * direction) > 1e-9).any(axis=1)] = 0
        runs.idle[:] = np.where(gain < enough, runs.idle + 1, 0)
        failed = runs.renew & (t < SHORT * np.minimum(1, _longest(direction, stride)))
        runs.wait[:] = np.where(failed, WAIT, runs.wait - 1)
        runs.renew[:] = measured & (gain > RENEW_GAIN) & (runs.wait <= 0)
        stuck, flat = gain == 0, ~runs.slope.any(axis=1)
        rough = stuck & (runs.coarse == 0) & ((rise > 1) | flat)
        finer = stuck & (runs.coarse > 0) & ~flat & (runs.idle <= PATIENCE)
        runs.coarse[finer] /= 4
        runs.coarse[rough], runs.idle[rough], runs.fresh[rough] = COARSE, 0, True
        runs.root[rough] = first[rows[rough]]
        going[rows] = rough | finer | ~(stuck | (runs.idle >= PATIENCE))
        ends.converged[rows] = ~going[rows] & (rise < 10 * enough)
    ends.root[runs.index] = runs.root
    return ends


def climb_together(
    target: Target, starts: Array, root: Array, arrived: Callable[[Array, Array], Array], steps: int
) -> Array:
    """Return the `starts` (k, d) after up to so many steps along their own gradients, with the curvature of one `root`.

    That spares each run the d² of a curvature of its own. A run stops once it has `arrived`, or gains little.
    """
    position, stride, widths = inside(target, starts), strides(target), np.linalg.norm(root, axis=1)
    value = target.log_density(position)
    rows = np.flatnonzero(np.isfinite(value))
    for _ in range(steps):
        if not len(rows) or not len(rows := rows[~arrived(position[rows], value[rows])]):
            break
        x, before = position[rows], value[rows]
        slope = gradients(target, x, before, widths) @ root
        step = within_edges(target, x, np.broadcast_to(root, (len(x), *root.shape)), slope, stride)
        rise = np.einsum("kf,kf->k", step, slope)
        position[rows], value[rows], _ = _line_search(
            target, x, before, step @ root.T, rise, stride, RENEW_GAIN
        )
        rows = rows[value[rows] - before > RENEW_GAIN]
    return position
