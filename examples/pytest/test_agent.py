import openai
import pytest
from agent import answer_question


def test_tool_result_is_sent_to_the_model(mock):
    mock.set_turns({"call": {"name": "add", "args": {"a": 2, "b": 3}}}, {"say": "It is {{ request.last_result }}."})
    assert answer_question(mock.client, "What is 2 + 3?") == "It is 5."


def test_rate_limit_is_retried(mock):
    mock.set_turns({"attempts": [{"fault": "rate_limit", "retry_after_ms": 1}], "say": "Done."})
    assert answer_question(mock.client, "Hello") == "Done."
    assert [request["status"] for request in mock.fetch_list("requests")] == [429, 200]


def test_authentication_error_is_raised(mock):
    mock.set_turns({"fault": "auth_error"})
    with pytest.raises(openai.AuthenticationError):
        answer_question(mock.client, "Hello")
