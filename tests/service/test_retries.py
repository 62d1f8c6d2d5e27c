import uuid

import pytest

from tests.support.calls import FACTORS, SOME, ask, at_once, bad_fields, create, items, ok, post, result, settled


@pytest.fixture
def once():
    return {"Idempotency-Key": str(uuid.uuid4())}


def test_overlapping_retries_of_a_result_count_once(api, once):
    campaign = create(api)
    answers = at_once(8, lambda _: ok(post(api, campaign, result(SOME, 5), headers=once), 201))
    assert answers == [answers[0]] * 8
    assert len(items(api, f"{campaign}/results")) == 1


def test_overlapping_and_late_retries_get_the_first_batch(api, once):
    campaign = create(api, budget=3)

    def request(_):
        return settled(api, api.post(f"{campaign}/batches", json={"size": 3}, headers=once))

    answers = at_once(6, request)
    ok(post(api, campaign, *(result(each, 5) for each in answers[0]["experiments"])))
    assert [*answers, request(0)] == [answers[0]] * 7
    assert len(items(api, f"{campaign}/batches")) == 1


def test_a_retry_may_order_its_fields_otherwise(api, once):
    first = ok(api.post("/v1/campaigns", json={"name": "x", "factors": FACTORS}, headers=once))
    ask(api, f"/v1/campaigns/{first['id']}", 1)
    assert ok(api.post("/v1/campaigns", json={"factors": FACTORS, "name": "x"}, headers=once)) == first


def test_a_key_serves_one_request_only(api, once):
    campaign = create(api)
    ok(post(api, campaign, result(SOME, 5), headers=once))
    assert bad_fields(post(api, campaign, result(SOME, 6), headers=once)).keys() == {"Idempotency-Key"}
    assert bad_fields(post(api, create(api), result(SOME, 5), headers=once)).keys() == {"Idempotency-Key"}


def test_a_refused_request_does_not_use_up_its_key(api, once):
    campaign = create(api)
    ok(post(api, campaign, result(SOME, 5000), headers=once), 422)
    ok(post(api, campaign, result(SOME, 50), headers=once), 201)


def test_two_callers_may_choose_the_same_key(api, api_as, once):
    campaign = create(api)
    for robot in (api_as("robot"), api_as("robot")):
        ok(post(robot, campaign, result(SOME, 5), headers=once))
    assert len(items(api, f"{campaign}/results")) == 2
