from contextlib import closing

from tests.support.calls import ask, at_once, create, items, ok, post, result, settled
from yieldloop.knowledge import Knowledge
from yieldloop.service.batches.basis import snapshot_at
from yieldloop.service.batches.schemas import Basis
from yieldloop.service.settings import Settings
from yieldloop.service.store.database import Store
from yieldloop.strategies.suggest import suggest


def test_robots_that_ask_at_once_never_share_a_condition(api):
    campaign = create(api)
    ok(post(api, campaign, *(result(each, 10 * at) for at, each in enumerate(ask(api, campaign, 4)))))
    responses = at_once(13, lambda _: api.post(f"{campaign}/batches", json={"size": 4}))
    batches = [settled(api, response) for response in responses if response.status_code != 409]
    assert sum(len(batch["experiments"]) for batch in batches) == 44
    assert len({str(each["conditions"]) for each in items(api, f"{campaign}/experiments")}) == 48
    assert ok(api.get(campaign))["status"] == "exhausted"


def test_robots_that_ask_at_once_keep_to_the_budget(api):
    campaign = create(api, budget=10)
    responses = at_once(6, lambda _: api.post(f"{campaign}/batches", json={"size": 4}))
    batches = [settled(api, response) for response in responses if response.status_code != 409]
    assert sorted(len(batch["experiments"]) for batch in batches if batch["experiments"]) == [2, 4, 4]


def test_a_batch_can_be_computed_again_from_its_basis(api, deployment):
    campaign = create(api, seed=7)
    first = ask(api, campaign, 6)
    ok(post(api, campaign, *(result(each, 10 * at) for at, each in enumerate(first[:4]))))
    batch = settled(api, api.post(f"{campaign}/batches", json={"size": 5}))
    ok(post(api, campaign, result(first[5], 99), result(first[0], 77, correction=True)))
    with closing(Store(Settings(**deployment.settings))) as store, store.reading() as session:
        snapshot = snapshot_at(session, batch["campaign_id"], Basis(**batch["basis"]))
    again = suggest(snapshot, batch["size"], batch["basis"]["seed"], Knowledge()).experiments
    assert [each.conditions for each in again] == [each["conditions"] for each in batch["experiments"]]
    assert [vars(each.predicted["yield"]) for each in again] == [e["predicted"]["yield"] for e in batch["experiments"]]


def test_a_batch_belongs_to_its_campaign(api):
    campaign = create(api, fixed={"catalyst": "Pd(OAc)2"})
    batch = settled(api, api.post(f"{campaign}/batches", json={"size": 2}))
    assert batch["fixed"] == {"catalyst": "Pd(OAc)2"}
    assert ok(api.get(f"{campaign}/batches/{batch['id']}")) == batch
    ok(api.get(f"{create(api)}/batches/{batch['id']}"), 404)
