"""The code under test: a small tool loop on OpenAI's SDK."""

import json

from openai import OpenAI
from openai.types.chat import ChatCompletionFunctionToolParam, ChatCompletionMessageParam

ADD_TOOL: ChatCompletionFunctionToolParam = {
    "type": "function",
    "function": {
        "name": "add",
        "parameters": {"type": "object", "properties": {"a": {"type": "number"}, "b": {"type": "number"}}},
    },
}


def answer_question(client: OpenAI, question: str) -> str:
    """Sends `question`, executes the model's `add` calls, and returns its final text."""
    messages: list[ChatCompletionMessageParam] = [{"role": "user", "content": question}]
    while True:
        reply = client.chat.completions.create(model="any", messages=messages, tools=[ADD_TOOL]).choices[0].message
        calls = [call for call in reply.tool_calls or [] if call.type == "function"]
        if not calls:
            return reply.content or ""
        messages.append(json.loads(reply.to_json()))
        for call in calls:
            operands = json.loads(call.function.arguments)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": str(operands["a"] + operands["b"])})
