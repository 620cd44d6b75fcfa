"""Members for a special kind of table, which must earn their share of the blend."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import ndtr

from fewrows.blend.members import Member
from fewrows.core.arrays import Floats
from fewrows.core.errors import InputError
from fewrows.core.training import TrainingRows

_LEAST_ODDS, _MOST_ODDS = 0.1, 20.0
_SMALLEST_PROBABILITY = 1e-9


def suited_members(chosen: Mapping[str, Member], X: Floats) -> dict[str, Member]:
    """Leave out the specialists that have nothing to work on."""
    suited = {name: m for name, m in chosen.items() if m.suits is None or m.suits(X)}
    if not suited:
        raise InputError(f"The table has no {' or '.join(chosen)}; choose other members too.")
    return suited


def earned_shares(
    members: Mapping[str, Member], held_out: Mapping[str, Floats], rows: TrainingRows[Any]
) -> dict[str, float]:
    """Return the prior shares of the members that stay in the blend.

    A specialist's is multiplied by the odds that it beats the best of the other members, from a
    paired test of their held-out losses. It leaves the blend if those odds are slight.
    """
    shares = {name: member.share for name, member in members.items()}
    general = [name for name, member in members.items() if member.suits is None]
    if len(general) in (0, len(members)):
        return shares
    weights = rows.effective_weights * (rows.weights > 0)
    losses = {name: _row_losses(predictions, rows) for name, predictions in held_out.items()}
    best = losses[min(general, key=lambda name: weights @ losses[name])]
    for name in members.keys() - general:
        odds = _odds_of_gain(best - losses[name], weights)
        shares[name] *= odds if odds >= _LEAST_ODDS else 0.0
    return {name: share for name, share in shares.items() if share}


def _row_losses(held_out: Floats, rows: TrainingRows[Any]) -> Floats:
    if not rows.n_classes:
        return ((held_out - rows.y) / (np.ptp(rows.y) or 1.0)) ** 2
    return -np.log(np.maximum(held_out[np.arange(len(rows.y)), rows.y], _SMALLEST_PROBABILITY))


def _odds_of_gain(gains: Floats, weights: Floats) -> float:
    mean = np.average(gains, weights=weights)
    error = np.sqrt(weights @ (gains - mean) ** 2) / weights.sum()
    z = mean / error if error else 0.0
    return float(ndtr(z) / max(ndtr(-z), 1 / _MOST_ODDS))
