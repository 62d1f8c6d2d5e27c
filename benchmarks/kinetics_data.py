"""The Sonogashira rate constants of an der Heiden, Plenio et al., in the splits of Chan et al., and how they score."""

import csv
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from benchmarks.data import Row, public_data
from yieldloop.kinetics.model import KineticsModel
from yieldloop.kinetics.study import Measurement, Study

PAGE = "kinetics.md"
SETS = ("train", "validation", "test")
SPLITS = ("split_cv1", "split_cv2", "split_cv3", "split_cv4")
CONDITIONS = {"temperature_k": 353, "rate_unit": "1/h"}

Vector = NDArray[np.float64]


@cache
def table(name: str = "rates") -> list[Row]:
    with (public_data() / "kinetics" / f"sonogashira_{name}.csv").open() as file:
        return list(csv.DictReader(file))


def column(name: str) -> NDArray[np.str_]:
    return np.array([row[name] for row in table()])


def measurements(split: str = SPLITS[0], *, papers_sigma: bool = False) -> list[Measurement]:
    """As a user gives them, with σ left to be read from the structure, or else with the paper's own."""
    return [
        Measurement(
            ligand=row["ligand_smiles"],
            substrate=row["aryl_bromide_smiles"],
            k=float(row["k"]),
            validation=row[split] == "validation",
            **{name: float(row[name]) for name in ("sigma_meta", "sigma_para") if papers_sigma},
        )
        for row in table()
    ]


def where(items: Sequence[Measurement], kept: ArrayLike) -> list[Measurement]:
    return [items[at] for at in np.flatnonzero(kept)]


def default_model(kept: ArrayLike) -> KineticsModel:
    return KineticsModel.fit(**CONDITIONS, measurements=where(measurements(), kept))


def chan_study(split: str) -> Study:
    rows = where(measurements(split, papers_sigma=True), column(split) != "test")
    return Study(**CONDITIONS, method="chan-2023", measurements=rows)


def chan_model(split: str, kept_in: Path) -> KineticsModel:
    if not (file := kept_in / f"{split}.safetensors").exists():
        file.write_bytes(KineticsModel.fit(chan_study(split)).to_bytes())
    return KineticsModel.from_bytes(file.read_bytes())


def predicted(model: KineticsModel) -> Vector:
    """(rows, 3): k and its interval. A measured substrate keeps the σ that the model was fitted with."""
    pairs = [{"ligand": row["ligand_smiles"], "substrate": row["aryl_bromide_smiles"]} for row in table()]
    return np.array([(each.k, each.k_low, each.k_high) for each in model.ask(pairs=pairs).predictions])


def r_squared(measured: Vector, predictions: Vector) -> float:
    return float(1 - np.square(measured - predictions).mean() / measured.var())


def scores(predictions: Vector, split: str) -> list[tuple[float, float]]:
    """R² and MAE of k in each of `SETS`."""
    k, sets = column("k").astype(float), [column(split) == name for name in SETS]
    return [(r_squared(k[rows], predictions[rows]), float(np.abs(k - predictions)[rows].mean())) for rows in sets]
