"""Fit the network to examples, by ranking each task's anomalies above its normal rows."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.functional import dropout, relu, softplus

from oddsmith.detectors.auto.network import Network
from oddsmith.numerics.arrays import Mask
from training.examples import Example

KIND_WEIGHTS = {"published": 2, "labelled": 1.5, "hidden": 1, "damaged": 0.6, "simulated": 0.5, "survey": 0.7}
HIDDEN, STEPS = 64, 6000
TASKS_AT_ONCE, ROWS_OF_A_CLASS = 32, 12
DROPOUT, LEARNING_RATE, WEIGHT_DECAY = 0.2, 4e-3, 0.3


def fit_network(examples: Sequence[Example], members: int, steps: int, used: Mask | None = None) -> Network:
    """`members` perceptrons, each on batches of its own. Inputs that are not `used` get no weight."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    every_input = np.vstack([example.inputs for example in examples])
    used = np.ones(every_input.shape[1], bool) if used is None else used
    inputs = torch.from_numpy(every_input.compress(used, axis=1))
    # An example holds its normal rows and then its anomalies.
    counts = np.array([np.bincount(example.anomalous) for example in examples])
    starts = np.cumsum(counts).reshape(-1, 2) - counts
    contaminated = torch.tensor([not example.clean for example in examples])
    chances = np.array([KIND_WEIGHTS[example.kind] for example in examples])

    weights = _initial_weights(members, inputs.shape[1])
    optimiser = torch.optim.AdamW(weights, LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, steps, pct_start=0.1)
    for batch in rng.choice(len(examples), (steps, members, TASKS_AT_ONCE), p=chances / chances.sum()):
        offsets = rng.integers(counts[batch][..., None], size=(*batch.shape, 2, ROWS_OF_A_CLASS))
        rows = inputs[torch.from_numpy(starts[batch][..., None] + offsets)].float()
        rows *= dropout(torch.ones(*batch.shape, 1, 1, inputs.shape[1]), DROPOUT)  # alike within a task
        scores = _forward(weights, rows.flatten(1, 3)).unflatten(1, rows.shape[1:4])
        losses = _losses(normal=scores[:, :, 0], anomalous=scores[:, :, 1])
        optimiser.zero_grad()
        (losses[..., 0] + losses[..., 1] * contaminated[batch]).mean().backward()
        optimiser.step()
        schedule.step()

    first, *rest = (layer.detach().numpy().astype(float) for layer in weights)
    widened = np.zeros((members, len(used), HIDDEN))
    widened[:, used] = first
    return Network(widened, *rest)


def _initial_weights(members: int, inputs: int) -> list[torch.Tensor]:
    weights = []
    for before, after in (inputs, HIDDEN), (HIDDEN, HIDDEN // 2), (HIDDEN // 2, 2):
        weights.append(torch.empty(members, before, after).uniform_(-1, 1) / before**0.5)
        weights.append(torch.zeros(members, 1, after))
    return [layer.requires_grad_() for layer in weights]


def _forward(weights: list[torch.Tensor], rows: torch.Tensor) -> torch.Tensor:
    first, first_bias, second, second_bias, last, last_bias = weights
    return relu(relu(rows @ first + first_bias) @ second + second_bias) @ last + last_bias


def _losses(normal: torch.Tensor, anomalous: torch.Tensor) -> torch.Tensor:
    """For each member, task and output: the log of a smooth 1 - AUC, and a little log loss for the scale.

    With the log, halving the errors of an easy task counts as much as halving those of a hopeless one.
    """
    errors = softplus(normal[:, :, None] - anomalous[:, :, :, None]).mean((2, 3))
    log_loss = (softplus(normal) + softplus(-anomalous)).mean(2)
    return torch.log(errors + 0.05) + 0.05 * log_loss
