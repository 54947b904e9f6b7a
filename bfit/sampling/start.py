"""The second step of a fit: a first density for each group."""

from dataclasses import replace

from bfit.sampling.budget import cluster_within
from bfit.sampling.cluster import evaluations_spent, first_proposal
from bfit.sampling.context import Context
from bfit.sampling.results import Found, Start
from bfit.sampling.settings import Settings
from bfit.sampling.target import Target


def propose(target: Target, found: Found, settings: Settings, context: Context) -> Start:
    groups, left = found.groups, settings.budget and settings.budget - found.evaluations
    own = cluster_within(settings.cluster, left, len(groups), target.dimension)
    context.tell("cluster", f"{len(groups)} groups of chains")
    proposal = first_proposal(found.target(target), groups, own, context.workers)
    return Start(replace(found, evaluations=found.evaluations + evaluations_spent(groups, own)), proposal)
