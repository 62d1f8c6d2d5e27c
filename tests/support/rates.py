"""Made-up rate constants that follow a known law: bulk speeds the reaction, and so does σ, with ρ = 1."""

BULK = {
    "CCCCP(CCCC)CCCC": 0.05,
    "CCP(C(C)C)C(C)C": 0.2,
    "C1CCC(P(C2CCCCC2)C2CCCCC2)CC1": 0.5,
    "CC(C)P(C(C)C)C(C)(C)C": 1.0,
    "CC(C)(C)P(C(C)(C)C)C(C)(C)C": 4.0,
}
SIGMA = {
    "COc1ccc(Br)cc1": -0.27,
    "Cc1cccc(Br)c1": -0.07,
    "Brc1ccccc1": 0.0,
    "Fc1cccc(Br)c1": 0.34,
    "CC(=O)c1ccc(Br)cc1": 0.5,
    "N#Cc1ccc(Br)cc1": 0.66,
}
MEASUREMENTS = [
    {"ligand": ligand, "substrate": substrate, "k": k * 10**sigma}
    for ligand, k in BULK.items()
    for substrate, sigma in SIGMA.items()
]
STUDY = {"temperature_k": 353, "rate_unit": "1/h", "measurements": MEASUREMENTS}
PAIR = {"ligand": "PtBu3", "substrate": "CCOC(=O)c1ccc(Br)cc1"}  # σ is 0.45
PAIR_K = 4.0 * 10**0.45
