/** `memwit/langchain`: memory as middleware of LangChain's `createAgent`. It imports nothing from LangChain. */

import { MemwitError } from "../core/errors.js";
import { known } from "../core/options.js";
import type { Message } from "../core/requests.js";
import { type AdapterOptions, Conversation, type Remembering, textOf } from "./conversation.js";

/** What is used of LangChain's runtime. */
export interface Run {
  configurable?: { thread_id?: string | number };
  context?: unknown;
}

interface ChatMessage {
  type: string;
  content: unknown;
  tool_calls?: unknown;
  tool_call_id?: string;
}

interface ModelRequest {
  messages: ChatMessage[];
  systemMessage: { text: string; concat(text: string): unknown };
  runtime: Run;
}

export interface MemoryMiddleware {
  name: string;
  wrapModelCall<Request extends ModelRequest, Reply>(
    request: Request,
    handler: (request: Request) => Reply | Promise<Reply>,
  ): Promise<Reply>;
}

/**
 * Gives each model call what memory holds on the newest question, and records the exchange afterwards.
 * With a function for `memory`, one agent can serve many users. The `thread_id` names the session.
 */
export function memoryMiddleware(
  memory: Remembering | ((run: Run) => Remembering),
  options: Omit<AdapterOptions, "session"> = {},
): MemoryMiddleware {
  known("memoryMiddleware", options, ["context", "onError"]);
  const conversationOf = (run: Run) => {
    const thread = run.configurable?.thread_id;
    if (thread === undefined) {
      throw new MemwitError(
        "invalid-input",
        "the run has no thread to name its session; give `configurable: { thread_id }`",
      );
    }
    return new Conversation(typeof memory === "function" ? memory(run) : memory, {
      ...options,
      session: String(thread),
    });
  };

  return {
    name: "memwit",

    // This is the only hook that gets the agent's whole context. In the others `context.user` would be missing,
    // and one user's words would go to everybody's memory.
    async wrapModelCall(request, handler) {
      const { messages, systemMessage, runtime } = request;
      const conversation = conversationOf(runtime);
      const briefing = await conversation.briefing(
        textOf(messages.findLast(({ type }) => type === "human")?.content),
      );
      const gap = systemMessage.text === "" ? "" : "\n\n";
      const reply = await handler(
        briefing === "" ? request : { ...request, systemMessage: systemMessage.concat(gap + briefing) },
      );
      await conversation.record([...messages, reply as ChatMessage].flatMap(plain));
      return reply;
    },
  };
}

/** Anthropic's models repeat their calls in `content`, so only its words are taken. */
function plain({ type, content, tool_calls, tool_call_id }: ChatMessage): Message[] {
  const message = { role: type, content: textOf(content), tool_calls, tool_call_id };
  return ["human", "ai", "tool"].includes(type) ? [message] : [];
}
