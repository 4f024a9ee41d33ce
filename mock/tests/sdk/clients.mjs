// Runs the tasks of script.yaml through each npm SDK, and prints the results as JSON.
// Usage: clients.mjs URL FAULT...  The assertions are in clients.rs.

import process from "node:process";

import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import Anthropic from "@anthropic-ai/sdk";
import { zodOutputFormat } from "@anthropic-ai/sdk/helpers/zod";
import { Output, stepCountIs, streamText, tool } from "ai";
import OpenAI from "openai";
import { zodFunction, zodResponseFormat, zodResponsesFunction, zodTextFormat } from "openai/helpers/zod";
import { z } from "zod";

const [url, ...faults] = process.argv.slice(2);
const AddArguments = z.object({ a: z.number(), b: z.number() });
const Pet = z.object({ name: z.string(), kind: z.enum(["cat", "dog"]) });
const Owner = z.object({ age: z.int().min(1), pets: z.array(Pet) });
const buildUserMessage = (content) => ({ role: "user", content });

const addCalls = [];
function addNumbers({ a, b }) {
  addCalls.push([a, b]);
  return String(a + b);
}

const openai = new OpenAI({ baseURL: `${url}/v1`, apiKey: "x", maxRetries: 0 });
const anthropic = new Anthropic({ baseURL: url, apiKey: "x", maxRetries: 0 });

function createChatClient() {
  const startStream = (messages, options) => openai.chat.completions.stream({ model: "m", messages, ...options });
  return {
    requestText: (prompt) => startStream([buildUserMessage(prompt)]).finalContent(),
    async runTextTask(prompt) {
      const options = { stream_options: { include_usage: true } };
      const { choices, usage } = await startStream([buildUserMessage(prompt)], options).finalChatCompletion();
      return [choices[0].message.content, usage.prompt_tokens, usage.completion_tokens];
    },
    runToolsTask(prompt) {
      const tools = [zodFunction({ name: "add_numbers", parameters: AddArguments, function: addNumbers })];
      const messages = [buildUserMessage(prompt)];
      return openai.chat.completions.runTools({ model: "m", messages, tools, stream: true }).finalContent();
    },
    async runReasoningTask(prompt) {
      const firstReply = startStream([buildUserMessage(prompt)]);
      let reasoning = "";
      firstReply.on("chunk", (chunk) => (reasoning += chunk.choices[0].delta.reasoning_content ?? ""));
      const message = await firstReply.finalMessage();
      const history = [buildUserMessage(prompt), message, buildUserMessage("Go on.")];
      return [reasoning, message.content, await startStream(history).finalContent()];
    },
    async runStructuredTask(prompt) {
      const options = { response_format: zodResponseFormat(Owner, "owner") };
      return (await startStream([buildUserMessage(prompt)], options).finalMessage()).parsed;
    },
    async runAuxiliaryTask() {
      const [{ embedding }] = (await openai.embeddings.create({ model: "m", input: "a", dimensions: 4 })).data;
      return [(await openai.models.list()).data[0].id, embedding.length, Math.round(Math.hypot(...embedding))];
    },
  };
}

function createResponsesClient() {
  const sendRequest = (input, options) => openai.responses.stream({ model: "m", input, ...options }).finalResponse();
  return {
    requestText: async (prompt) => (await sendRequest(prompt)).output_text,
    async runTextTask(prompt) {
      const { output_text, usage } = await sendRequest(prompt);
      return [output_text, usage.input_tokens, usage.output_tokens];
    },
    async runToolsTask(prompt) {
      const tools = [zodResponsesFunction({ name: "add_numbers", parameters: AddArguments })];
      const reply = await sendRequest(prompt, { tools });
      const outputs = reply.output
        .filter((item) => item.type === "function_call")
        .map((call) => ({
          type: "function_call_output",
          call_id: call.call_id,
          output: addNumbers(call.parsed_arguments),
        }));
      return (await sendRequest(outputs, { tools, previous_response_id: reply.id })).output_text;
    },
    async runReasoningTask(prompt) {
      const reply = await sendRequest(prompt, { store: false });
      const history = [buildUserMessage(prompt), ...reply.output, buildUserMessage("Go on.")];
      const secondReply = await sendRequest(history, { store: false });
      return [reply.output[0].summary[0].text, reply.output_text, secondReply.output_text];
    },
    runStructuredTask: async (prompt) =>
      (await sendRequest(prompt, { text: { format: zodTextFormat(Owner, "owner") } })).output_parsed,
  };
}

function createMessagesClient() {
  const thinking = { type: "enabled", budget_tokens: 1024 };
  const sendRequest = (messages, options) =>
    anthropic.messages.stream({ model: "claude-m", max_tokens: 2048, messages, ...options }).finalMessage();
  const buildAssistantMessage = ({ content }) => ({ role: "assistant", content });
  return {
    requestText: async (prompt) => (await sendRequest([buildUserMessage(prompt)])).content[0].text,
    async runTextTask(prompt) {
      const { content, usage } = await sendRequest([buildUserMessage(prompt)]);
      return [content[0].text, usage.input_tokens, usage.output_tokens];
    },
    async runToolsTask(prompt) {
      const options = { thinking, tools: [{ name: "add_numbers", input_schema: z.toJSONSchema(AddArguments) }] };
      const reply = await sendRequest([buildUserMessage(prompt)], options);
      const results = reply.content
        .filter((block) => block.type === "tool_use")
        .map((call) => ({ type: "tool_result", tool_use_id: call.id, content: addNumbers(call.input) }));
      const history = [buildUserMessage(prompt), buildAssistantMessage(reply), buildUserMessage(results)];
      return (await sendRequest(history, options)).content[0].text;
    },
    async runReasoningTask(prompt) {
      const reply = await sendRequest([buildUserMessage(prompt)], { thinking });
      const history = [buildUserMessage(prompt), buildAssistantMessage(reply), buildUserMessage("Go on.")];
      const secondReply = await sendRequest(history, { thinking });
      return [reply.content[0].thinking, reply.content[1].text, secondReply.content[0].text];
    },
    runStructuredTask: async (prompt) =>
      (await sendRequest([buildUserMessage(prompt)], { output_config: { format: zodOutputFormat(Owner) } })).parsed_output,
  };
}

function createAiSdkClient(model) {
  async function sendRequest(messages, options) {
    const result = streamText({ model, messages, maxRetries: 0, maxOutputTokens: 2048, onError() {}, ...options });
    for await (const part of result.fullStream) {
      if (part.type === "error") throw part.error;
    }
    return result;
  }
  return {
    requestText: async (prompt) => (await sendRequest([buildUserMessage(prompt)])).text,
    async runTextTask(prompt) {
      const result = await sendRequest([buildUserMessage(prompt)]);
      const usage = await result.usage;
      return [await result.text, usage.inputTokens, usage.outputTokens];
    },
    async runToolsTask(prompt) {
      const tools = { add_numbers: tool({ inputSchema: AddArguments, execute: addNumbers }) };
      return (await sendRequest([buildUserMessage(prompt)], { tools, stopWhen: stepCountIs(3) })).text;
    },
    async runReasoningTask(prompt) {
      const firstReply = await sendRequest([buildUserMessage(prompt)]);
      const history = [buildUserMessage(prompt), ...(await firstReply.response).messages, buildUserMessage("Go on.")];
      const secondReply = await sendRequest(history);
      return [(await firstReply.reasoningText) ?? null, await firstReply.text, await secondReply.text];
    },
    runStructuredTask: async (prompt) =>
      (await sendRequest([buildUserMessage(prompt)], { output: Output.object({ schema: Owner }) })).output,
  };
}

async function captureResult(task, prompt) {
  try {
    return await task(prompt);
  } catch (error) {
    return { exception: error.constructor.name, status: error.status ?? error.statusCode, message: error.message };
  }
}

async function runTasks(client) {
  const { requestText } = client;
  const tasks = {
    text: client.runTextTask,
    tools: client.runToolsTask,
    reasoning: client.runReasoningTask,
    structured: client.runStructuredTask,
    auxiliary: client.runAuxiliaryTask,
  };
  const results = { faults: {}, stream_error: await captureResult(requestText, "task:stream_error") };
  for (const [name, task] of Object.entries(tasks)) {
    if (task) results[name] = await captureResult(task, `task:${name}`);
  }
  for (const fault of faults) results.faults[fault] = await captureResult(requestText, `fault:${fault}`);
  return { ...results, add_calls: addCalls.splice(0) };
}

const settings = { baseURL: `${url}/v1`, apiKey: "x" };
const clients = {
  chat: createChatClient(),
  responses: createResponsesClient(),
  messages: createMessagesClient(),
  ai_chat: createAiSdkClient(createOpenAI(settings).chat("m")),
  ai_responses: createAiSdkClient(createOpenAI(settings).responses("gpt-5")),
  ai_messages: createAiSdkClient(createAnthropic(settings)("claude-sonnet-4-6")),
  ai_gemini: createAiSdkClient(createGoogleGenerativeAI({ ...settings, baseURL: `${url}/v1beta` })("gemini-3-pro")),
};
const report = {};
for (const [name, client] of Object.entries(clients)) report[name] = await runTasks(client);
process.stdout.write(JSON.stringify(report));
