"""BayBE at its defaults, on work that another benchmark hands it as JSON. Run by a Python that has `baybe[chem]`."""

import json
import sys
import time

import pandas
from baybe import Campaign, Settings
from baybe.objectives import ParetoObjective
from baybe.parameters import NumericalDiscreteParameter, SubstanceParameter
from baybe.searchspace import SearchSpace
from baybe.targets import NumericalTarget


def start(work: dict) -> Campaign:
    parameters = [
        NumericalDiscreteParameter(factor["name"], values=factor["values"])
        if factor["kind"] == "discrete"
        else SubstanceParameter(factor["name"], data={level["name"]: level["smiles"] for level in factor["levels"]})
        for factor in work["factors"]
    ]
    targets = [NumericalTarget(each["name"], minimize=each["goal"] == "minimize") for each in work["objectives"]]
    space = SearchSpace.from_dataframe(pandas.DataFrame(work["rows"])[[p.name for p in parameters]], parameters)
    return Campaign(space, ParetoObjective(targets) if targets[1:] else targets[0].to_objective())


def batches(work: dict) -> None:
    """Print each batch's rows and seconds, given the rows that are `known` at first."""
    campaign, table = start(work), pandas.DataFrame(work["rows"])
    if work["known"]:
        campaign.add_measurements(table.loc[work["known"]])
    for _ in range(work["batches"]):
        started = time.perf_counter()
        batch = campaign.recommend(work["size"])
        print(json.dumps({"seconds": time.perf_counter() - started, "rows": batch.index.tolist()}), flush=True)
        campaign.add_measurements(table.loc[batch.index])


if __name__ == "__main__":
    for work in json.load(sys.stdin):
        with Settings(random_seed=work["seed"]):
            batches(work)
