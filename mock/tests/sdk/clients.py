"""Runs the tasks of script.yaml through each Python SDK, and prints the results as JSON.

Usage: clients.py URL FAULT...  The assertions are in clients.rs.
"""

import asyncio
import json
import sys
from typing import Literal

import agents
import anthropic
import openai
import pydantic
from google import genai
from google.genai import types

URL, *FAULTS = sys.argv[1:]


class Pet(pydantic.BaseModel):
    name: str
    kind: Literal["cat", "dog"]


class Owner(pydantic.BaseModel):
    age: int = pydantic.Field(ge=1)
    pets: list[Pet]


class AddArguments(pydantic.BaseModel):
    a: int
    b: int


add_calls = []


def add_numbers(a: int, b: int) -> str:
    """Adds two numbers."""
    add_calls.append([a, b])
    return str(a + b)


def build_user_message(text):
    return {"role": "user", "content": text}


class ChatClient:
    def __init__(self, url):
        self.client = openai.OpenAI(base_url=f"{url}/v1", api_key="x", max_retries=0)

    def send_request(self, messages, **options):
        with self.client.chat.completions.stream(model="m", messages=messages, **options) as stream:
            return stream.get_final_completion()

    def request_text(self, prompt):
        return self.send_request([build_user_message(prompt)]).choices[0].message.content

    def run_text_task(self, prompt):
        reply = self.send_request([build_user_message(prompt)], stream_options={"include_usage": True})
        return [reply.choices[0].message.content, reply.usage.prompt_tokens, reply.usage.completion_tokens]

    def run_tools_task(self, prompt):
        tools = [openai.pydantic_function_tool(AddArguments, name="add_numbers")]
        message = self.send_request([build_user_message(prompt)], tools=tools).choices[0].message
        results = [
            {"role": "tool", "tool_call_id": call.id, "content": add_numbers(**dict(call.function.parsed_arguments))}
            for call in message.tool_calls
        ]
        return (
            self.send_request([build_user_message(prompt), message, *results], tools=tools).choices[0].message.content
        )

    def run_reasoning_task(self, prompt):
        message = self.send_request([build_user_message(prompt)]).choices[0].message
        second_reply = self.send_request([build_user_message(prompt), message, build_user_message("Go on.")])
        return [message.reasoning_content, message.content, second_reply.choices[0].message.content]

    def run_structured_task(self, prompt):
        return (
            self.send_request([build_user_message(prompt)], response_format=Owner)
            .choices[0]
            .message.parsed.model_dump()
        )

    def run_truncation_task(self, prompt):
        try:
            return self.send_request([build_user_message(prompt)], max_completion_tokens=16).choices[0].finish_reason
        except openai.LengthFinishReasonError as error:
            choice = error.completion.choices[0]
            return [choice.message.content, choice.finish_reason]

    def run_refusal_task(self, prompt):
        return self.send_request([build_user_message(prompt)]).choices[0].message.refusal

    def run_retry_task(self, prompt):
        reply = self.client.with_options(max_retries=2).chat.completions.create(
            model="m", messages=[build_user_message(prompt)]
        )
        return reply.choices[0].message.content

    def run_auxiliary_task(self, _prompt):
        vector = self.client.embeddings.create(model="m", input="a", dimensions=4).data[0].embedding
        return [self.client.models.list().data[0].id, len(vector), round(sum(x * x for x in vector))]


class ResponsesClient:
    def __init__(self, url):
        # Strict validation checks every event and reply against the SDK's types.
        self.client = openai.OpenAI(base_url=f"{url}/v1", api_key="x", max_retries=0, _strict_response_validation=True)

    def send_request(self, items, **options):
        with self.client.responses.stream(model="m", input=items, **options) as stream:
            for event in stream:
                # The SDK yields these two event types without handling them.
                if event.type == "error":
                    raise RuntimeError(event.message)
                if event.type == "response.incomplete":
                    return event.response
            return stream.get_final_response()

    def request_text(self, prompt):
        return self.send_request(prompt).output_text

    def run_text_task(self, prompt):
        reply = self.send_request(prompt)
        return [reply.output_text, reply.usage.input_tokens, reply.usage.output_tokens]

    def run_tools_task(self, prompt):
        tools = [openai.pydantic_function_tool(AddArguments, name="add_numbers")]
        reply = self.send_request(prompt, tools=tools)
        outputs = [
            {
                "type": "function_call_output",
                "call_id": item.call_id,
                "output": add_numbers(**dict(item.parsed_arguments)),
            }
            for item in reply.output
            if item.type == "function_call"
        ]
        return self.send_request(outputs, tools=tools, previous_response_id=reply.id).output_text

    def run_reasoning_task(self, prompt):
        reply = self.send_request(prompt, store=False)
        second_reply = self.send_request(
            [build_user_message(prompt), *reply.output, build_user_message("Go on.")], store=False
        )
        return [reply.output[0].summary[0].text, reply.output_text, second_reply.output_text]

    def run_structured_task(self, prompt):
        return self.send_request(prompt, text_format=Owner).output_parsed.model_dump()

    def run_truncation_task(self, prompt):
        reply = self.send_request(prompt, max_output_tokens=16)
        return [reply.output_text, reply.incomplete_details.reason]

    def run_refusal_task(self, prompt):
        return self.send_request(prompt).output[0].content[0].refusal

    def run_retry_task(self, prompt):
        return self.client.with_options(max_retries=2).responses.create(model="m", input=prompt).output_text

    def run_auxiliary_task(self, _prompt):
        return [self.client.responses.input_tokens.count(model="m", input="hi").input_tokens]


class MessagesClient:
    def __init__(self, url):
        self.client = anthropic.Anthropic(base_url=url, api_key="x", max_retries=0, _strict_response_validation=True)
        self.thinking = {"type": "enabled", "budget_tokens": 1024}

    def send_request(self, messages, max_tokens=2048, **options):
        with self.client.messages.stream(
            model="claude-m", max_tokens=max_tokens, messages=messages, **options
        ) as stream:
            return stream.get_final_message()

    def request_text(self, prompt):
        return self.send_request([build_user_message(prompt)]).content[0].text

    def run_text_task(self, prompt):
        reply = self.send_request([build_user_message(prompt)])
        return [reply.content[0].text, reply.usage.input_tokens, reply.usage.output_tokens]

    def run_tools_task(self, prompt):
        options = {
            "tools": [{"name": "add_numbers", "input_schema": AddArguments.model_json_schema()}],
            "thinking": self.thinking,
        }
        reply = self.send_request([build_user_message(prompt)], **options)
        results = [
            {"type": "tool_result", "tool_use_id": block.id, "content": add_numbers(**block.input)}
            for block in reply.content
            if block.type == "tool_use"
        ]
        return (
            self.send_request([build_user_message(prompt), reply.to_param(), build_user_message(results)], **options)
            .content[0]
            .text
        )

    def run_reasoning_task(self, prompt):
        reply = self.send_request([build_user_message(prompt)], thinking=self.thinking)
        second_reply = self.send_request(
            [build_user_message(prompt), reply.to_param(), build_user_message("Go on.")], thinking=self.thinking
        )
        return [reply.content[0].thinking, reply.content[1].text, second_reply.content[0].text]

    def run_structured_task(self, prompt):
        return self.send_request([build_user_message(prompt)], output_format=Owner).parsed_output.model_dump()

    def run_truncation_task(self, prompt):
        reply = self.send_request([build_user_message(prompt)], max_tokens=16)
        return [reply.content[0].text, reply.stop_reason]

    def run_refusal_task(self, prompt):
        reply = self.send_request([build_user_message(prompt)])
        return reply.stop_reason == "refusal" and reply.content[0].text

    def run_retry_task(self, prompt):
        messages = self.client.with_options(max_retries=2).messages
        return messages.create(model="claude-m", max_tokens=99, messages=[build_user_message(prompt)]).content[0].text

    def run_auxiliary_task(self, _prompt):
        count = self.client.messages.count_tokens(model="claude-m", messages=[build_user_message("hi")])
        return [self.client.models.list().data[0].id, count.input_tokens]


class GeminiClient:
    MODEL = "gemini-3-pro"

    def __init__(self, url):
        self.client = genai.Client(api_key="x", http_options={"base_url": url})

    def create_chat(self, **config):
        return self.client.chats.create(model=self.MODEL, config=config)

    @staticmethod
    def join_text(chunks, thought=None):
        parts = [part for chunk in chunks for part in chunk.parts or []]
        return "".join(part.text for part in parts if part.text and part.thought == thought)

    def request_text(self, prompt):
        return self.join_text(self.create_chat().send_message_stream(prompt))

    def run_text_task(self, prompt):
        chunks = list(self.create_chat().send_message_stream(prompt))
        usage = chunks[-1].usage_metadata
        return [self.join_text(chunks), usage.prompt_token_count, usage.candidates_token_count]

    def run_tools_task(self, prompt):
        chat = self.create_chat(tools=[add_numbers], automatic_function_calling={"disable": True})
        calls = [call for chunk in chat.send_message_stream(prompt) for call in chunk.function_calls or []]
        results = [
            types.Part.from_function_response(name=call.name, response={"result": add_numbers(**call.args)})
            for call in calls
        ]
        return self.join_text(chat.send_message_stream(results))

    def run_reasoning_task(self, prompt):
        chat = self.create_chat(thinking_config={"include_thoughts": True})
        chunks = list(chat.send_message_stream(prompt))
        return [
            self.join_text(chunks, thought=True),
            self.join_text(chunks),
            self.join_text(chat.send_message_stream("Go on.")),
        ]

    def run_structured_task(self, prompt):
        chat = self.create_chat(response_mime_type="application/json", response_schema=Owner)
        return Owner.model_validate_json(self.join_text(chat.send_message_stream(prompt))).model_dump()

    def run_truncation_task(self, prompt):
        chunks = list(self.create_chat(max_output_tokens=16).send_message_stream(prompt))
        return [self.join_text(chunks), chunks[-1].candidates[0].finish_reason]

    def run_refusal_task(self, prompt):
        chunks = list(self.create_chat().send_message_stream(prompt))
        return chunks[-1].candidates[0].finish_reason == "SAFETY" and self.join_text(chunks)

    def run_retry_task(self, prompt):
        retries = {"attempts": 3, "initial_delay": 0.001, "jitter": 0.001}
        return self.create_chat(http_options={"retry_options": retries}).send_message(prompt).text

    def run_auxiliary_task(self, _prompt):
        models = self.client.models
        embedding_response = models.embed_content(model="m", contents="a", config={"output_dimensionality": 4})
        count = models.count_tokens(model=self.MODEL, contents="hi")
        return [models.list()[0].name, len(embedding_response.embeddings[0].values), count.total_tokens]


def capture_result(task, prompt):
    try:
        return task(prompt)
    except Exception as error:  # noqa: BLE001 - the exception type is the result
        status = getattr(error, "status_code", None) or getattr(error, "code", None)
        return {"exception": type(error).__name__, "status": status, "message": str(error)}


def run_tasks(name, client_class):
    client = client_class(URL)
    tasks = ["text", "tools", "reasoning", "structured", "truncation", "refusal", "retry", "auxiliary"]
    add_calls.clear()
    # The client's name in the prompt gives each client a separate conversation and attempt count.
    results = {task: capture_result(getattr(client, f"run_{task}_task"), f"task:{task} {name}") for task in tasks}
    results["add_calls"] = list(add_calls)
    results["stream_error"] = capture_result(client.request_text, "task:stream_error")
    results["faults"] = {fault: capture_result(client.request_text, f"fault:{fault}") for fault in FAULTS}
    return results


async def run_agent_loop(model_class):
    agents.set_tracing_disabled(True)
    model = model_class("m", openai.AsyncOpenAI(base_url=f"{URL}/v1", api_key="x"))
    agent = agents.Agent(name="adder", model=model, tools=[agents.function_tool(add_numbers)])
    add_calls.clear()
    run = agents.Runner.run_streamed(agent, "task:tools")
    async for _ in run.stream_events():
        pass
    return {"tools": run.final_output, "add_calls": sorted(add_calls)}


clients = {"chat": ChatClient, "responses": ResponsesClient, "messages": MessagesClient, "gemini": GeminiClient}
models = {"chat": agents.OpenAIChatCompletionsModel, "responses": agents.OpenAIResponsesModel}
report = {name: run_tasks(name, client) for name, client in clients.items()}
report["agents"] = {name: asyncio.run(run_agent_loop(model)) for name, model in models.items()}
print(json.dumps(report))
