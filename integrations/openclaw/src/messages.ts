/** OpenClaw's messages in Anthropic's shape, which memwit reads. */

import type { Message } from "#memwit";
import type { AgentMessage, Part } from "./host.js";

/** Returns what the agent said and did since the newest prompt. */
export function replyIn(messages: AgentMessage[]): Message[] {
  const convert = (part: Part): object[] => {
    if (part.type === "text") return [{ type: "text", text: part.text }];
    if (part.type !== "toolCall") return [];
    return [{ type: "tool_use", id: part.id, name: part.name, input: part.arguments }];
  };
  const prompt = messages.findLastIndex(({ role }) => role === "user");
  return messages.slice(prompt + 1).flatMap((message): Message[] => {
    if (message.role === "assistant")
      return [{ role: "assistant", content: message.content.flatMap(convert) }];
    if (message.role !== "toolResult") return [];
    const { toolCallId: tool_use_id, isError: is_error } = message;
    const content = message.content.flatMap(convert);
    return [{ role: "user", content: [{ type: "tool_result", tool_use_id, content, is_error }] }];
  });
}
