"""Three plates of a direct arylation, with the mishaps of a real week. Yields are looked up in Shields et al.'s screen.

YIELDLOOP_KEY=... python examples/three_plates.py arylation_shields.csv
"""

import argparse
import os
from pathlib import Path

from yieldloop.client import Client, Result
from yieldloop.replay.screens import read_screen

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("screen", type=Path)
parser.add_argument("--url", default="http://127.0.0.1:8000")
options = parser.parse_args()
(task,) = read_screen(options.screen)
yields = {tuple(each.conditions.values()): each.values["yield"] for each in task.results}


def run_plate(client: Client, campaign: str) -> list[Result]:
    """Ask for a plate, and look its yields up as the plate reader would report them: by well."""
    plate = client.ask(campaign, 24)
    results: list[Result] = [
        {"plate": each["plate"], "well": each["well"], "values": {"yield": yields[tuple(each["conditions"].values())]}}
        for each in plate
    ]
    best = max(each["values"]["yield"] for each in results)
    print(f"Plate {plate[0]['plate']} at {plate[0]['conditions']['temperature_c']} °C: best {best:.0f}%")
    return results


with Client(options.url, os.environ["YIELDLOOP_KEY"]) as client:
    campaign = client.create_campaign(
        name="Imidazole arylation",
        practice=True,
        plate={"rows": 4, "columns": 6, "shared": [{"factor": "temperature_c", "per": "plate"}]},
        **task.plan.model_dump(mode="json", include={"reaction_smiles", "factors"}),
    )
    print(f"Campaign {campaign}")

    *sound, blocked = run_plate(client, campaign)
    client.tell(
        campaign, [*sound, {"plate": 1, "well": blocked["well"], "outcome": "failed", "reason": "Blocked needle."}]
    )
    print(f"  The needle blocked in {blocked['well']}; those conditions may come again.")

    mistyped, *sound = run_plate(client, campaign)
    client.tell(campaign, [mistyped | {"values": {"yield": mistyped["values"]["yield"] + 10}}, *sound])
    client.tell(campaign, [mistyped | {"correction": True, "reason": "Wrong calibration curve."}])
    print(f"  {mistyped['well']} was misread, and is corrected.")

    empty = client.campaign(campaign)["best"]["conditions"]["ligand"]
    client.call("PATCH", f"/v1/campaigns/{campaign}", {"retire": {"ligand": [empty]}})
    print(f"  The {empty} has run out.")
    client.tell(campaign, run_plate(client, campaign))

    insights = client.call("POST", f"/v1/campaigns/{campaign}/insights", {})
    print("Best measured:", insights["best_measured"])
    print("Best still in stock, by the model:", insights["best_predicted"]["conditions"])
    print("What matters:", {each["factor"]: each["share"] for each in insights["findings"]["yield"]["factors"]})
    print(f"Chance that a fourth plate gains 2 points: {insights['prospect']['chance']:.0%}")
