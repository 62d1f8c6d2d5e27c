import pytest

from tests.support.rates import STUDY
from yieldloop.kinetics.model import KineticsModel


@pytest.fixture(scope="session")
def gp():
    return KineticsModel.fit(**STUDY)


@pytest.fixture(scope="session")
def chan():
    return KineticsModel.fit(**STUDY, method="chan-2023", search={"waves": 2, "side_by_side": 16, "epochs": 700})


@pytest.fixture(scope="session", params=["gp", "chan"])
def model(request):
    return request.getfixturevalue(request.param)
