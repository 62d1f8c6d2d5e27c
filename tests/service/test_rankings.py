import json

from tests.support.calls import FACTORS, ask, bad_fields, create, ok, post, result, settled
from yieldloop.simulation import PLAN

REACTION = PLAN["reaction_smiles"]


def test_the_api_and_the_command_rank_alike(api, deployment, tmp_path):
    space = ok(api.post("/v1/spaces", json={"name": "kit", "factors": FACTORS}))
    ranking = settled(api, api.post("/v1/rankings", json={"reaction_smiles": REACTION, "space_id": space["id"]}))
    assert ok(api.get(f"/v1/rankings/{ranking['id']}")) == ranking
    assert list(ranking["reagents"]) == ["catalyst", "ligand", "base", "solvent"]
    (file := tmp_path / "space.json").write_text(json.dumps({"factors": FACTORS}), "utf-8-sig")
    printed = json.loads(deployment.run("rank", REACTION, "--space", str(file), "--json").stdout)
    assert len(printed["combinations"]) == 5
    assert printed.items() <= ranking.items()


def test_what_is_no_reaction_is_refused(api, embedded):
    assert bad_fields(api.post("/v1/rankings", json={"reaction_smiles": "CCO"})).keys() == {"reaction_smiles"}
    assert "reactants>>product" in embedded.run("rank", "CCO").stderr


def test_a_batch_records_how_it_was_blended(api):
    campaign = create(api, strategy="hdo-2022", reaction_smiles=REACTION, target=95, budget=70)
    ok(post(api, campaign, *(result(each, 20 * at) for at, each in enumerate(ask(api, campaign, 5)))))
    batch = settled(api, api.post(f"{campaign}/batches", json={"size": 2}))
    assert batch["details"].keys() >= {"weights", "active_share", "expansions"}
    assert batch["experiments"][0]["scores"].keys() == {"network", "gp_ucb"}
    assert batch["basis"]["models"]["ranker"] == "shipped-ranker"
