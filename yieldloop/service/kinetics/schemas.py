from yieldloop.kinetics.questions import Answer, Summary
from yieldloop.service.jobs.schemas import Work


class KineticsModelView(Summary, Work):
    """Once it is `ready`, it is in the registry under the same id."""


class KineticsAnswerView(Answer, Work):
    model_id: str | None = None
