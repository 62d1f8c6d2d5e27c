"""What goes into one well, in the terms that other programs' formats ask for."""

from dataclasses import dataclass, field

import numpy as np

from yieldloop.chemistry import catalogue
from yieldloop.chemistry.molecules import standardise
from yieldloop.chemistry.roles import infer_role
from yieldloop.design.factors import NumberFactor, ReagentFactor
from yieldloop.design.plan import Plan
from yieldloop.design.rows import Conditions
from yieldloop.design.units import base_unit, convert, infer_unit


@dataclass(frozen=True)
class Component:
    label: str  # its factor's name, or its name under `fixed`
    name: str
    smiles: str | None
    role: str | None


@dataclass
class Components:
    reagents: list[Component] = field(default_factory=list)  # but for those that are `none`
    temperature_c: float | None = None
    time_h: float | None = None
    others: Conditions = field(default_factory=dict)
    product: str | None = None


def components(plan: Plan, conditions: Conditions) -> Components:
    """The reaction's reactants are among the reagents, but for those that a factor varies."""
    parts, factors = (
        Components(product=plan.reaction.products[0] if plan.reaction else None),
        {f.name: f for f in plan.factors},
    )
    for label, setting in (conditions | plan.fixed).items():
        factor = factors.get(label)
        unit = factor.unit if isinstance(factor, NumberFactor) else infer_unit(label)
        if isinstance(factor, ReagentFactor):
            level = factor.levels[int(factor.encode(setting))]
            parts.reagents += [Component(label, level.name, level.smiles, factor.role)] * (level.structure != "")
        elif isinstance(setting, str) and not factor and (known := catalogue.by_name(setting)):
            parts.reagents.append(Component(label, setting, known.smiles, infer_role(label, []) or known.role))
        elif not isinstance(setting, str) and base_unit(unit) == "°C" and parts.temperature_c is None:
            parts.temperature_c = round(float(convert(np.array(setting), unit, "°C")), 9)
        elif not isinstance(setting, str) and base_unit(unit) == "h" and parts.time_h is None:
            parts.time_h = round(float(convert(np.array(setting), unit, "h")), 9)
        else:
            parts.others[label] = setting
    varied = [f for f in plan.factors if isinstance(f, ReagentFactor) and f.role == "substrate"]
    shown = {level.structure for factor in varied for level in factor.levels}
    for number, smiles in enumerate(plan.reaction.reactants if plan.reaction else (), 1):
        if standardise(smiles) not in shown:
            parts.reagents.append(Component(f"reactant {number}", smiles, smiles, "substrate"))
    return parts
