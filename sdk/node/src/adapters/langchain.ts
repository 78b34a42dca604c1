/** `memwit/langchain`: middleware and tools for LangChain's `createAgent`. It imports nothing from LangChain. */

import { MemwitError } from "../core/errors.js";
import type { Model } from "../core/model.js";
import { known } from "../core/options.js";
import type { Tool } from "../core/requests.js";
import { type AdapterOptions, Conversation, OPTIONS, type Remembering } from "./conversation.js";
import { answer, definitions, type ToolOptions, type WithTools } from "./tools.js";

/** What is used of LangChain's runtime. */
export interface Run {
  configurable?: { thread_id?: string | number };
  context?: unknown;
}

interface ChatMessage {
  type: string;
  content: unknown;
  role?: string;
  name?: string;
  status?: string;
  tool_calls?: unknown[];
  tool_call_id?: string;
  usage_metadata?: { input_tokens: number; output_tokens: number };
}

/** What is used of a chat model. */
export interface ChatModel {
  invoke(input: never, options: object): Promise<{ text: string } & Pick<ChatMessage, "usage_metadata">>;
}

interface ModelRequest {
  messages: ChatMessage[];
  systemMessage: { text: string; concat(text: string): unknown };
  tools?: readonly object[];
  runtime: Run;
}

export interface MemoryMiddleware {
  name: string;
  wrapModelCall<Request extends ModelRequest, Reply>(
    request: Request,
    handler: (request: Request) => Reply | Promise<Reply>,
  ): Promise<Reply>;
}

const ROLES: Record<string, string> = { human: "user", ai: "assistant" };

/**
 * Records each thread as a session, and gives its model calls a memory. The state is never changed. With a
 * function for `memory`, one agent can serve many users.
 */
export function memoryMiddleware(
  memory: Remembering | ((run: Run) => Remembering),
  options: Omit<AdapterOptions<ChatModel>, "session"> = {},
): MemoryMiddleware {
  known("memoryMiddleware", options, OPTIONS);
  const conversationOf = (run: Run) => {
    const thread = run.configurable?.thread_id;
    if (thread === undefined) {
      throw new MemwitError(
        "invalid-input",
        "the run has no thread to name its session; give `configurable: { thread_id }`",
      );
    }
    const own = typeof memory === "function" ? memory(run) : memory;
    return new Conversation(own, { ...options, session: String(thread) }, asMemwits);
  };

  return {
    name: "memwit",

    // Only this hook gets the agent's whole context. In the others `context.user` would be missing, and one
    // user's words would go to everybody's memory.
    async wrapModelCall(request, handler) {
      const { messages: history, systemMessage, tools, runtime } = request;
      const conversation = conversationOf(runtime);
      const given = [{ type: "system", content: systemMessage.text }, ...history].map(plain);
      const tokens = history.findLast(({ type }) => type === "ai")?.usage_metadata?.input_tokens;
      const { messages: sent, origins, briefing, settle } = await conversation.prepare(given, tools, tokens);

      const messages = sent.flatMap((message, place) => {
        const origin = origins[place] ?? -1;
        const original = history[origin - 1];
        if (origin === 0) return [];
        return [original && message === given[origin] ? original : revived(message, original, history)];
      });
      const gap = systemMessage.text === "" ? "" : "\n\n";
      const briefed = briefing === "" ? systemMessage : systemMessage.concat(gap + briefing);
      const reply = await handler({ ...request, messages, systemMessage: briefed });

      // A structured response comes with its messages. A reply that calls tools is recorded with their results.
      const replies = (reply as { messages?: ChatMessage[] }).messages ?? [reply as ChatMessage];
      if (!replies.at(-1)?.tool_calls?.length) await conversation.record([...given, ...replies.map(plain)]);
      await settle();
      return reply;
    },
  };
}

/** Returns the tools of `listTools`, as LangChain's own function `tool` makes them. */
export async function memoryTools<Made>(
  memory: WithTools,
  tool: (
    call: (input: unknown, run: Run) => Promise<string>,
    fields: { name: string; description: string; schema: Tool["input_schema"] },
  ) => Made,
  options: ToolOptions<Run> = {},
): Promise<Made[]> {
  if (typeof tool !== "function") {
    throw new MemwitError("invalid-input", "give LangChain's function `tool` as the second argument");
  }
  const { perRun = () => memory } = known("memoryTools", options, ["perRun"]);
  return (await definitions(memory)).map(({ name, description, input_schema: schema }) =>
    // A mistake is not thrown, since that ends the run if any middleware wraps tool calls.
    tool(async (input, run) => (await answer(perRun(run), name, input)).text, { name, description, schema }),
  );
}

function asMemwits(model: ChatModel): Model {
  return async ({ system, user, signal }) => {
    const messages = [
      { role: "system", content: system },
      { role: "user", content: user },
    ];
    // The run's own callbacks would stream this reply to the user.
    const { text, usage_metadata: usage } = await model.invoke(messages as never, { signal, callbacks: [] });
    return { text, inputTokens: usage?.input_tokens, outputTokens: usage?.output_tokens };
  };
}

function plain({ type, role, content, name, status, tool_calls, tool_call_id }: ChatMessage) {
  return {
    role: role ?? ROLES[type] ?? type,
    content,
    name: type === "human" ? name : undefined,
    tool_calls: tool_calls?.length ? tool_calls : undefined,
    tool_call_id,
    is_error: status === "error" || undefined,
  };
}

/** Returns a copy of `original` with the changes. A new message takes its class from one in `history`. */
function revived(
  { role, content, tool_calls }: { role: string; content: unknown; tool_calls?: unknown[] },
  original: ChatMessage | undefined,
  history: ChatMessage[],
): object {
  const like = original ?? history.find(({ type }) => ROLES[type] === role);
  if (!like) return { role, content };
  const Class = like.constructor as new (fields: object) => ChatMessage;
  return new Class({ ...original, content, ...(tool_calls && { tool_calls }) });
}
