/** The part of OpenClaw's plugin interface that is used here. Its own types come only with the whole host. */

export interface Config {
  folder?: string;
  useModel?: boolean;
  users?: Record<string, string>;
}

/** Where a turn comes from. */
export interface Origin {
  agentId?: string;
  sessionKey?: string;
  channel?: string;
  senderId?: string;
}

export interface HookContext extends Origin {
  sessionId?: string;
  /** A compaction has this, and no `channel`. */
  messageProvider?: string;
  trigger?: string;
  inputProvenance?: { kind: string };
}

export interface ToolContext {
  agentId?: string;
  sessionKey?: string;
  messageChannel?: string;
  requesterSenderId?: string;
}

export interface SessionEntry {
  sessionStartedAt?: number;
  compactionCount?: number;
  createdActor?: { source?: string; id?: string };
}

export type Part =
  | { type: "text"; text: string }
  | { type: "toolCall"; id: string; name: string; arguments: unknown }
  | { type: "thinking" | "image" };

export type AgentMessage =
  | { role: "assistant"; content: Part[] }
  | { role: "toolResult"; toolCallId: string; toolName: string; content: Part[]; isError: boolean }
  | { role: "user" | "compactionSummary" | "custom" };

export interface Tool {
  name: string;
  label: string;
  description: string;
  parameters: object;
  catalogMode: "direct-only";
  execute(id: string, input: Record<string, unknown>): Promise<{ content: Part[]; details: object }>;
}

interface Hooks {
  before_prompt_build: (
    event: { prompt: string; currentUserMessage?: string },
    context: HookContext,
  ) => Promise<{ appendSystemContext: string; appendContext: string } | undefined>;
  agent_end: (event: { messages: AgentMessage[] }, context: HookContext) => Promise<void>;
  before_compaction: (event: { tokenCount?: number }, context: HookContext) => Promise<void>;
}

interface Completion {
  systemPrompt: string;
  messages: { role: "user"; content: string }[];
  maxTokens: number;
  signal: AbortSignal;
  purpose: string;
}

export interface Api {
  config: { plugins?: { entries?: { memwit?: { hooks?: { allowConversationAccess?: boolean } } } } };
  pluginConfig?: Config;
  logger: { warn(message: string): void };
  resolvePath(path: string): string;
  runtime: {
    state: { resolveStateDir(): string };
    agent: { session: { getSessionEntry(of: Origin): SessionEntry | undefined } };
    llm: { complete(request: Completion): Promise<{ text: string; model: string }> };
  };
  on<Name extends keyof Hooks>(name: Name, handler: Hooks[Name]): void;
  registerTool(factory: (context: ToolContext) => Tool[], options: { names: string[] }): void;
  registerService(service: { id: string; start(): void; stop(): Promise<void> }): void;
  registerMemoryCapability(memory: { promptBuilder(of: { availableTools: Set<string> }): string[] }): void;
}
