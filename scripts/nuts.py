"""One chain of blackjax's NUTS on a global-fit target, as JSON: nuts.py DIMENSION BEND diagonal|dense.

It has exact gradients and single precision, and starts at the centre of the priors.
"""

import json
import runpy
import sys
import time
from pathlib import Path

import blackjax
import jax
import jax.numpy as jnp
import numpy as np

WARM_UP, DRAWS = 1000, 10_000
HALF_RANGE = 3.0
TARGETS = runpy.run_path(str(Path(__file__).parent.parent / "configs" / "targets" / "global_fits.py"))
FITTED = TARGETS["FITTED"]


def parameters(u: jax.Array) -> jax.Array:
    """The flat priors lose their edges through a tanh."""
    return u.at[..., :FITTED].set(HALF_RANGE * jnp.tanh(u[..., :FITTED] / HALF_RANGE))


def main(d: int, bend: float, metric: str) -> None:
    slopes, norms, data = map(jnp.asarray, TARGETS["model"](d, bend))

    def log_density(u: jax.Array) -> jax.Array:
        x = parameters(u)
        pulls = ((x @ slopes).reshape(-1, TARGETS["FAMILIES"]) * (1 + x @ norms)).ravel() - data
        log_prior = -2 * jnp.log(jnp.cosh(u[:FITTED] / HALF_RANGE)).sum() - u[FITTED:] @ u[FITTED:] / 2
        return log_prior - pulls @ pulls / 2

    start = time.process_time()
    adaptation = blackjax.window_adaptation(
        blackjax.nuts, log_density, is_mass_matrix_diagonal=metric == "diagonal"
    )
    (state, tuned), _ = adaptation.run(jax.random.key(0), jnp.zeros(d), WARM_UP)
    kernel, keys = blackjax.nuts(log_density, **tuned).step, jax.random.split(jax.random.key(1), DRAWS)

    def step(state: object, key: jax.Array) -> tuple[object, jax.Array]:
        state, _ = kernel(key, state)
        return state, state.position

    chain = jax.jit(lambda state, keys: jax.lax.scan(step, state, keys)[1]).lower(state, keys).compile()
    warm = time.process_time()
    draws = parameters(chain(state, keys)).block_until_ready()
    seconds = time.process_time() - warm
    ess = float(blackjax.ess(draws[None]).min())
    means = np.asarray(draws.mean(axis=0)).tolist()
    print(json.dumps({"warm_up": warm - start, "rate": ess / seconds, "ess": ess, "means": means}))


if __name__ == "__main__":
    main(int(sys.argv[1]), float(sys.argv[2]), sys.argv[3])
