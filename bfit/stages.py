"""The list of stages. The commands, the config's keys, `bfit run` and the report all follow it."""

STAGES = {
    "reference": ("reference:STAGE", "Compute a reference posterior and its look-alike prior."),
    "prerun": ("sampling:PRERUN", "Find the modes with adaptive Markov chains."),
    "cluster": ("sampling:CLUSTER", "Turn the chains into a mixture proposal."),
    "pmc": ("sampling:PMC", "Adapt the proposal, draw weighted samples, get the evidence."),
    "marginals": ("marginals:STAGE", "Compute densities and smallest sets; draw the triangle plot."),
    "gof": ("gof:STAGE", "Find the best fits, pulls and p values, and the evidence of boxes."),
    "influence": ("influence:STAGE", "Refit without each paper and with wider priors; test tensions."),
    "profile": ("profile:STAGE", "Compute profile likelihoods and confidence intervals, with toys if asked."),
    "predict": ("predict:STAGE", "Compute the distributions of the observables under `predict:`."),
    "mcmc": ("mcmc:stage_for", "Run Markov chains as a cross-check of pmc."),
}
"""In the order of `bfit run`, each with its place in bfit.pipeline and its line of help.

That place holds a `Stage`, or a function that makes one from the config. It is text so that `--help` imports nothing.
"""
