"""Units, as chemists write them into the names of factors and objectives."""

import re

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
    r"[uµ]l": "µL",
}


def infer_unit(name: str) -> str | None:
    """The unit that a name such as `temperature_c` or `Time (h)` ends in."""
    words = " ".join(re.findall(r"[^\W_]+|°c|%", name.lower()))
    return next((unit for ending, unit in UNIT_BY_ENDING.items() if re.search(f"(^| )({ending})$", words)), None)
