import pytest

from tests.agents.desk import Desk, load
from tests.marathon.scenario import Scenario
from tests.scripted import ScriptedModel, story


@pytest.fixture
def model():
    with ScriptedModel() as server:
        yield server


@pytest.fixture(scope="session")
def skeleton(pool):
    """The story's blueprint as it stands after the review, with its false lemma."""
    return load(pool, story.blueprint(story.REVIEWED))


@pytest.fixture
def desk(pool, model, skeleton):
    return Desk(pool, model, skeleton)


@pytest.fixture
def scenario(stack):
    return Scenario(stack.start(MARATHON_AUTOMATION_SECONDS="0"))
