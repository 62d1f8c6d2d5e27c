"""Units, as chemists write them into the names of factors and objectives."""

import re

import numpy as np
from numpy.typing import NDArray

UNIT_BY_ENDING = {
    r"mol (percent|pct|%)": "mol%",
    r"percent|pct|%|yield|conversion|selectivity|purity": "%",
    r"(temp\w*|t)( deg)? °?c|celsius|°c|temp|temperature": "°C",
    r"(temp\w*|t) k|kelvin": "K",
    r"h|hrs?|hours?": "h",
    r"mins?|minutes?": "min",
    r"time s|sec|seconds?": "s",
    r"conc\w* m|molarity": "M",
    r"conc\w* mm": "mM",
    r"eq|equivs?|equivalents?": "equiv",
    r"bar": "bar",
    r"psi": "psi",
    r"nm": "nm",
    r"rpm": "rpm",
    r"ml": "mL",
    r"[uµμ]l": "µL",
}


def infer_unit(name: str) -> str | None:
    """The unit that a name such as `temperature_c` or `Time (h)` ends in."""
    words = " ".join(re.findall(r"[^\W_]+|°c|%", name.lower()))
    return next((unit for ending, unit in UNIT_BY_ENDING.items() if re.search(f"(^| )({ending})$", words)), None)


# A unit's base, and the scale and the shift that take it there.
_TO_BASE = {
    "K": ("°C", 1.0, -273.15),
    "C": ("°C", 1.0, 0.0),
    "min": ("h", 1 / 60, 0.0),
    "s": ("h", 1 / 3600, 0.0),
    "mM": ("M", 1e-3, 0.0),
    "psi": ("bar", 0.0689476, 0.0),
    "µL": ("mL", 1e-3, 0.0),
}


def base_unit(unit: str | None) -> str | None:
    return _TO_BASE[unit][0] if unit in _TO_BASE else unit


def convert(numbers: NDArray[np.float64], unit: str | None, to: str | None) -> NDArray[np.float64]:
    """Between two units of one base."""
    (_, scale, shift), (_, to_scale, to_shift) = (_TO_BASE.get(each or "", ("", 1.0, 0.0)) for each in (unit, to))
    return (numbers * scale + shift - to_shift) / to_scale
