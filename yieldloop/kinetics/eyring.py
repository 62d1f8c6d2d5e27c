"""Between rate constants and free energies of activation, in kcal/mol."""

import math
from dataclasses import dataclass
from typing import Any, Literal

RateUnit = Literal["1/s", "1/min", "1/h"]
Numbers = Any  # a float, an array or a tensor

SECONDS_IN: dict[RateUnit, float] = {"1/s": 1, "1/min": 60, "1/h": 3600}
GAS_CONSTANT = 1.987204e-3  # kcal/(mol K)
BOLTZMANN_OVER_PLANCK = 2.083661912e10  # 1/(s K)


@dataclass(frozen=True)
class Eyring:
    """k = (kB T / h) exp(-ΔG‡ / RT)."""

    temperature_k: float
    rate_unit: RateUnit

    @property
    def rt(self) -> float:
        return GAS_CONSTANT * self.temperature_k

    @property
    def ln_prefactor(self) -> float:
        return math.log(BOLTZMANN_OVER_PLANCK * self.temperature_k * SECONDS_IN[self.rate_unit])

    def barrier(self, ln_k: Numbers) -> Numbers:
        return self.rt * (self.ln_prefactor - ln_k)

    def ln_k(self, barrier: Numbers) -> Numbers:
        return self.ln_prefactor - barrier / self.rt

    def conversion(self, k: float, time_h: float) -> float:
        """In percent, for a reaction of first order in the substrate."""
        return -100 * math.expm1(-k * time_h * 3600 / SECONDS_IN[self.rate_unit])
