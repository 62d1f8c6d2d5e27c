"""What a column's heading says."""

import re
from dataclasses import dataclass
from functools import cached_property
from unicodedata import normalize

from yieldloop.chemistry.catalogue import Role
from yieldloop.chemistry.roles import infer_role
from yieldloop.design.units import infer_unit
from yieldloop.files.cells import unit_named

# Each is matched against the whole of a heading's words. The first that fits is taken.
_MEANINGS = {
    "reference": r"ref .*|barcode|sample( id| name)?|.*\blot( no| number)?|raw data"
    r"|eln( .*)?|notebook( .*)?|rxn id|source id|doi",
    "experiment": r"experiment id",
    "well": r"(plate |vial )?(well|position)( id| no| number| position| name)?",
    "plate": r"plate( num| number| no| id| name)?",
    "outcome": r"outcome",
    "notes": r"notes?|comments?|remarks?|observations?",
    "reaction": r"(reaction|rxn) smiles",
    "task": r"task|reaction( name)?",
    "product": r"products?( 1)?( smiles)?",
    "objective": r"obj .*",
    "statistic": r".*\b(std|stdev|sd|sem|error|uncertainty|variance|pred|predicted|expected|theoretical|yieldtype)\b.*",
    "side product": r"(product [2-9]|side ?product|by ?product)\b.*",
    "yield": r".*\byield\b.*",
    "area": r"product 1 area|.*\b(lcap|(?<!peak )area (%|pct|percent)|(%|pct|percent) area|a %)( .*)?",
    "conversion": r".*\b(conversion|conv)\b.*",
    "ee": r"(% )?ee( %)?|enantiomeric excess( %)?",
    "measurement": r".*\b(area|peak|counts?|height|rt min|retention|ms|nmr"
    r"|prod|is|selectivity|purity|isomer|avg|ratio)\b.*|product .*",
    "bookkeeping": r"|#|(entry|index|idx|row|col|column|run|no|nr|number|id|exp|experiment|trial|vial|reaction|unnamed)"
    r"( id| no| number| #| \d+)?"
    r"|.*\b(cas|date|operator|chemist|user|author|priority"
    r"|round|iteration|batch|type|status|purpose|procedure|replicate"
    r"|repeat|position|inchi|inchikey|mw|supplier|source type|timestamp)|rxn .*",
}
_AMOUNT = re.compile(
    r".*\b(fraction|loading|amount|charge|volume|vol|scale|conc|concentration"
    r"|ph|pressure|time|flow|rate|speed|power|wavelength|current|voltage)\b.*"
)
_UNIT_APART = re.compile(r"(.+?)\s*(?:\(([^()]*)\)|\[([^\[\]]*)\]|(?:/| in |,)\s*([^/,]+))")


@dataclass(frozen=True)
class Heading:
    text: str

    @cached_property
    def plain(self) -> str:
        return " ".join(normalize("NFKC", self.text).lower().split())

    @cached_property
    def _parts(self) -> tuple[str, str | None]:
        if found := _UNIT_APART.fullmatch(" ".join(normalize("NFKC", self.text).split())):
            said = found[2] or found[3] or found[4] or ""
            if unit := unit_named(said) or (said if found[3] else None):  # square brackets hold any unit
                return found[1].lower(), unit
        return self.plain, None

    @cached_property
    def name(self) -> str:
        """Without a unit that stands apart, and without `smiles` or `name`."""
        return re.sub(r"^(obj|ref)_|^smiles[ _]|(?<=.)[ _.]?\(?(smiles|name)\)?$", "", self._parts[0])

    @cached_property
    def words(self) -> str:
        return " ".join(re.findall(r"[^\W\d_]+|\d+|[%#]", self._parts[0] + " %" * (self._parts[1] == "%")))

    @cached_property
    def stated_unit(self) -> str | None:
        last = self.words.rpartition(" ")[2]
        if self._parts[1] or self.words.endswith("mol l"):
            return self._parts[1] or "M"
        return (
            "%"
            if "%" in self.words and "mol %" not in self.words
            else unit_named(last)
            if last.endswith("mol")
            else None
        )

    @cached_property
    def unit(self) -> str | None:
        return self.stated_unit or infer_unit(self.plain)

    @cached_property
    def meaning(self) -> str | None:
        return next((meaning for meaning, pattern in _MEANINGS.items() if re.fullmatch(pattern, self.words)), None)

    @cached_property
    def role(self) -> Role | None:
        return (
            "substrate"
            if self.words.startswith(("startingmat", "educt"))
            else infer_role(self.name.replace("-", ""), [])
        )

    @property
    def names_a_reagent(self) -> bool:
        return self.holds_smiles or (
            bool(self.role or re.match(r"(re)?agents?\b", self.words)) and not self.names_a_quantity
        )

    @property
    def names_a_quantity(self) -> bool:
        return bool(self.unit or _AMOUNT.fullmatch(self.words))

    @property
    def holds_smiles(self) -> bool:
        return "smiles" in self.words

    @property
    def is_known(self) -> bool:
        return bool(self.meaning or self.names_a_reagent or self.names_a_quantity)
