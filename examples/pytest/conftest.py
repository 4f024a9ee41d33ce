"""Creates a separate scope for each test on the mock that `mock run -- pytest` started."""

import json
import os
import urllib.request
import uuid

import pytest
from openai import OpenAI


class Scope:
    """A mock scope, which has its own script and journal."""

    def __init__(self):
        self.url = f"{os.environ['MOCK_URL']}/scopes/{uuid.uuid4()}"
        self.client = OpenAI(base_url=f"{self.url}/v1")

    def set_turns(self, *turns):
        script = json.dumps({"rules": [{"turns": turns}]}).encode()
        urllib.request.urlopen(urllib.request.Request(f"{self.url}/_mock/script", script, method="PUT")).close()

    def fetch_list(self, endpoint):
        with urllib.request.urlopen(f"{self.url}/_mock/{endpoint}") as response:
            return json.load(response)[endpoint]


@pytest.fixture
def mock():
    scope = Scope()
    yield scope
    # An unused turn or an unscripted request fails the test.
    assert scope.fetch_list("problems") == []
