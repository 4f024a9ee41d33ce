// Calls each provider through the AI SDK with default URLs, and prints the replies as JSON.
// Each prompt is "ROUTE FRAMEWORK PROVIDER". The assertions are in frameworks.rs.

import process from "node:process";

import { createAnthropic } from "@ai-sdk/anthropic";
import { createAzure } from "@ai-sdk/azure";
import { createCerebras } from "@ai-sdk/cerebras";
import { createDeepSeek } from "@ai-sdk/deepseek";
import { createFireworks } from "@ai-sdk/fireworks";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createGroq } from "@ai-sdk/groq";
import { createMistral } from "@ai-sdk/mistral";
import { createOpenAI } from "@ai-sdk/openai";
import { createPerplexity } from "@ai-sdk/perplexity";
import { createTogetherAI } from "@ai-sdk/togetherai";
import { createXai } from "@ai-sdk/xai";
import { createOpenRouter } from "@openrouter/ai-sdk-provider";
import { generateText } from "ai";

const factories = {
  openai: createOpenAI,
  anthropic: createAnthropic,
  gemini: createGoogleGenerativeAI,
  deepseek: createDeepSeek,
  groq: createGroq,
  openrouter: createOpenRouter,
  mistral: createMistral,
  xai: createXai,
  together: createTogetherAI,
  fireworks: createFireworks,
  cerebras: createCerebras,
  perplexity: createPerplexity,
  azure: createAzure,
};
const results = {};

async function callProviders(route) {
  for (const [provider, createProvider] of Object.entries(factories)) {
    const prompt = `${route} ai-sdk ${provider}`;
    results[prompt] = await generateText({ model: createProvider()("m"), prompt, maxRetries: 0 }).then(
      ({ text }) => ({ text }),
      (error) => ({ error: `${error.name}: ${error.message} ${error.cause?.message ?? ""}` }),
    );
  }
}

globalThis.AI_SDK_LOG_WARNINGS = false;
await callProviders("default");

// Without the mock's base URLs, each client uses its hard-coded one.
const mockUrl = process.env.MOCK_URL;
for (const [variable, value] of Object.entries(process.env)) {
  if (value.startsWith(mockUrl)) delete process.env[variable];
}
await callProviders("proxy");
process.stdout.write(JSON.stringify(results));
