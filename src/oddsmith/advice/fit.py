"""A model from rows without labels."""

import numpy as np

from oddsmith.advice.budget import share
from oddsmith.advice.candidates import BatchDependenceError, Candidate, one_candidate, require_new_rows
from oddsmith.advice.members import naming_failures
from oddsmith.advice.model import Model
from oddsmith.advice.options import FitRequest
from oddsmith.advice.storage import claim_folder
from oddsmith.advice.training import time_order, train
from oddsmith.datasets.sources import read_source
from oddsmith.errors import InputError
from oddsmith.keywords import keywords_of
from oddsmith.numerics.seeds import derive_seed
from oddsmith.plugins.algorithm import Algorithm
from oddsmith.plugins.batch import depends_on_batch
from oddsmith.study.progress import Display
from oddsmith.tables.scaling import Scaling
from oddsmith.tables.table import Table
lazy from oddsmith.advice.page import save_with_page

FEWEST_ROWS = 20


@keywords_of(FitRequest)
def fit(request: FitRequest) -> Model:
    """Learn what is usual from a history without labels, and set a threshold for new rows.

    Returns
    -------
    Model
        For `score`. Printing it gives all that the command says.

    Examples
    --------
    >>> history = pd.DataFrame({"temp": np.random.default_rng(0).normal(70, 2, 300), "errors": 0})
    >>> model = oddsmith.fit(history, out="model")
    >>> oddsmith.score(pd.DataFrame({"temp": [70, 70], "errors": [0, 5000]}), "model")["alert"].tolist()
    [0, 1]
    """
    budget = share(request.alerts, "--alerts")
    folder = None if request.out is None else claim_folder(request.out)
    with Display(request.progress).step("Reading the rows") as announce:
        candidate = one_candidate(request.detector)
        require_new_rows(candidate.algorithm)
        table = read_source(request.source, None, request)
        if len(table) < FEWEST_ROWS:
            raise InputError(f"{table.name} has {len(table)} usable rows, and a model needs {FEWEST_ROWS}.")
        if not candidate.algorithm.built_in:
            _require_row_by_row(candidate, table)
        model = train(
            candidate.name,
            [candidate.suited_to(table)],
            table,
            np.zeros(len(table), int),
            time_order(table, request.split, request.seed),
            frequency=0.0,
            budget=budget,
            seed=derive_seed(request.seed, "fit"),
            fit=Algorithm.fit,
            announce=announce,
        )
        if folder:
            announce("Drawing the model's page")
            save_with_page(model, folder, table.name)
    return model


def _require_row_by_row(candidate: Candidate, table: Table) -> None:
    some = table.take(slice(None, None, len(table) // 1000 + 1)).X
    with naming_failures(candidate.algorithm):
        depends = depends_on_batch(candidate.algorithm, Scaling.fit(candidate.scaling, some).apply(some))
    if depends:
        raise BatchDependenceError(candidate.algorithm)
