"""A robot's whole loop. Its yields are made up, so try it on a `practice` campaign; then put your own in `run`.

YIELDLOOP_KEY=... python examples/robot.py CAMPAIGN_ID
"""

import argparse
import os
import random

from yieldloop.client import Client, Experiment, NoMoreExperiments, Result


def run(experiment: Experiment) -> Result:
    """SIMULATED: a made-up yield."""
    made_up = round(random.Random(str(experiment["conditions"])).uniform(0, 100), 1)
    print(experiment["conditions"], "->", made_up)
    return {"experiment_id": experiment["id"], "values": {"yield": made_up}, "notes": "Simulated."}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("campaign")
    parser.add_argument("--url", default="http://127.0.0.1:8000")
    parser.add_argument("--size", type=int, default=4)
    options = parser.parse_args()
    with Client(options.url, os.environ["YIELDLOOP_KEY"]) as client:
        try:
            while True:
                # After a crash, first finish what was asked for before it.
                for experiment in client.outstanding(options.campaign) or client.ask(options.campaign, options.size):
                    client.tell(options.campaign, [run(experiment)])
        except NoMoreExperiments as end:
            print(end)


if __name__ == "__main__":
    main()
