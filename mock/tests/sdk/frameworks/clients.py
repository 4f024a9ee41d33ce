"""Calls each provider through LangChain, pydantic-ai and LiteLLM with default URLs, and prints the replies as JSON.

Each prompt is "ROUTE FRAMEWORK PROVIDER". The assertions are in frameworks.rs.
"""

import json
import os

import boto3
import litellm
from langchain.chat_models import init_chat_model
from langchain_cerebras import ChatCerebras
from pydantic_ai import Agent

# Each provider's name in LangChain, pydantic-ai and LiteLLM. pydantic-ai has no Perplexity client, and uses gRPC
# for xAI.
PROVIDER_NAMES = {
    "openai": ("openai", "openai", "openai"),
    "anthropic": ("anthropic", "anthropic", "anthropic"),
    "gemini": ("google_genai", "google", "gemini"),
    "deepseek": ("deepseek", "deepseek", "deepseek"),
    "groq": ("groq", "groq", "groq"),
    "openrouter": ("openrouter", "openrouter", "openrouter"),
    "mistral": ("mistralai", "mistral", "mistral"),
    "xai": ("xai", None, "xai"),
    "together": ("together", "together", "together_ai"),
    "fireworks": ("fireworks", "fireworks", "fireworks_ai"),
    "cerebras": ("cerebras", "cerebras", "cerebras"),
    "perplexity": ("perplexity", None, "perplexity"),
    "ollama": ("ollama", "ollama", "ollama_chat"),
    "azure": ("azure_openai", "azure", "azure"),
}


def call_langchain(provider, prompt):
    model = ChatCerebras(model="m") if provider == "cerebras" else init_chat_model("m", model_provider=provider)
    return model.invoke(prompt).text


def stream_langchain(provider, prompt):
    return "".join(chunk.text for chunk in init_chat_model("m", model_provider=provider).stream(prompt))


def stream_pydantic_ai(provider, prompt):
    with Agent(f"{provider}:vendor/m").run_stream_sync(prompt) as result:
        return result.get_output()


def call_pydantic_ai(provider, prompt):
    model = "vendor/m" if provider in ("openrouter", "together") else "m"
    return Agent(f"{provider}:{model}").run_sync(prompt).output


def call_litellm(provider, prompt):
    response = litellm.completion(model=f"{provider}/m", messages=[{"role": "user", "content": prompt}])
    return response.choices[0].message.content


def call_boto3(service, prompt):
    client = boto3.client(service, region_name="us-east-1")
    return client.converse(modelId="m", messages=[{"role": "user", "content": [{"text": prompt}]}])


def capture_result(call, provider, prompt):
    try:
        return {"text": call(provider, prompt)}
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error}"}


def call_providers(route, providers):
    frameworks = {"langchain": call_langchain, "pydantic-ai": call_pydantic_ai, "litellm": call_litellm}
    results = {}
    for provider in providers:
        for (framework, call), name in zip(frameworks.items(), PROVIDER_NAMES[provider], strict=True):
            prompt = f"{route} {framework} {provider}"
            # This client trusts only certifi's roots, so it depends on the base URL variable.
            if name and prompt != "proxy langchain mistral":
                results[prompt] = capture_result(call, name, prompt)
    return results


litellm.suppress_debug_info = True
results = call_providers("default", PROVIDER_NAMES)
results["default boto3 bedrock"] = capture_result(call_boto3, "bedrock-runtime", "default boto3 bedrock")
for prompt, call in [
    ("stream langchain openrouter", stream_langchain),
    ("stream pydantic-ai openrouter", stream_pydantic_ai),
]:
    results[prompt] = capture_result(call, "openrouter", prompt)

# Without the mock's base URLs, each client uses its hard-coded one. Ollama's is not HTTPS.
mock_url = os.environ["MOCK_URL"]
for variable in [variable for variable, value in os.environ.items() if value.startswith(mock_url)]:
    del os.environ[variable]
results |= call_providers("proxy", [provider for provider in PROVIDER_NAMES if provider != "ollama"])
print(json.dumps(results))
