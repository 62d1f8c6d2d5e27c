"""A simulated lab, for practice. Its yields come from a made-up formula and say nothing about real chemistry."""

import math
from typing import Any

import numpy as np

from yieldloop.design.rows import Conditions

# The share of the yield that each level keeps.
LEVELS = {
    "ligand": {
        "PPh3": 0.35,
        "PCy3": 0.55,
        "P(o-tol)3": 0.3,
        "dppf": 0.45,
        "Xantphos": 0.25,
        "JohnPhos": 0.65,
        "XPhos": 0.85,
        "RuPhos": 0.9,
        "SPhos": 1.0,
        "none": 0.03,
    },
    "base": {"Et3N": 0.2, "NaHCO3": 0.45, "KOtBu": 0.5, "CsF": 0.7, "K2CO3": 0.8, "K3PO4": 1.0},
    "solvent": {"MeCN": 0.5, "DMF": 0.6, "toluene": 0.85, "dioxane": 1.0},
}

PLAN: dict[str, Any] = {
    "reaction_smiles": "COc1ccc(Cl)cc1.Cc1ccccc1B(O)O>>COc1ccc(-c2ccccc2C)cc1",
    "factors": [
        *({"name": name, "kind": "reagent", "levels": list(levels)} for name, levels in LEVELS.items()),
        {"name": "temperature_c", "kind": "continuous", "low": 40, "high": 110, "step": 10},
    ],
    "fixed": {"catalyst": "Pd(OAc)2"},
    "target": 90,
    "budget": 80,
}


def simulated_yield(conditions: Conditions, rng: np.random.Generator) -> float:
    kept = math.prod(shares[str(conditions[name])] for name, shares in LEVELS.items())
    warmth = math.exp(-(((float(conditions["temperature_c"]) - 90) / 45) ** 2))
    return round(max(0.0, 96 * kept * warmth + rng.normal(0, 1.5)), 1)
