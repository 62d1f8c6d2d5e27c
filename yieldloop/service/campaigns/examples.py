"""The tutorial's campaign, as Swagger UI fills it in."""

from fastapi.openapi.models import Example

from yieldloop.service.http.schemas import EXAMPLE_CAMPAIGN

REACTION = "COc1ccc(Br)cc1.OB(O)c1ccccc1>>COc1ccc(-c2ccccc2)cc1"
FACTORS = [
    {"name": "ligand", "kind": "reagent", "levels": ["XPhos", "SPhos", "PPh3", "dppf", "PCy3"]},
    {"name": "base", "kind": "reagent", "levels": ["K3PO4", "K2CO3", "CsF", "KOtBu"]},
    {"name": "solvent", "kind": "reagent", "levels": ["dioxane", "toluene", "DMF"]},
    {"name": "temperature_c", "kind": "discrete", "values": [60, 80, 100]},
]

CAMPAIGNS = {
    "tutorial": Example(
        summary="A Suzuki coupling, for practice",
        value={
            "id": EXAMPLE_CAMPAIGN,
            "name": "My first Suzuki coupling",
            "reaction_smiles": REACTION,
            "factors": FACTORS,
            "fixed": {"catalyst": "Pd(OAc)2"},
            "target": 95,
            "practice": True,
        },
    ),
    "own structures": Example(
        summary="Every kind of factor, and a ligand of your own",
        value={
            "name": "Arylation",
            "factors": [
                {
                    "name": "ligand",
                    "kind": "reagent",
                    "levels": ["XPhos", {"name": "L7", "smiles": "CC(C)P(c1ccccc1)C(C)C"}, "none"],
                },
                {"name": "stirring", "kind": "categorical", "levels": ["orbital", "bar"]},
                {"name": "temperature_c", "kind": "discrete", "values": [90, 105, 120]},
                {"name": "time_h", "kind": "continuous", "low": 1, "high": 24, "step": 0.5},
            ],
            "budget": 48,
            "practice": True,
        },
    ),
}
