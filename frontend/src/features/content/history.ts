/** Which messages repeat what the reader has already seen. */

type Said = { role: string };

/** In a prompt, all up to the model's last reply was in the call before. */
export function historyLength(messages: Said[]): number {
  const throughReply = messages.findLastIndex(({ role }) => role === "assistant") + 1;
  return Math.max(0, Math.min(throughReply, messages.length - 1));
}

/** How many messages the output repeats from the input, as a graph's state does. */
export function sharedLength(input: Said[], output: Said[]): number {
  const differs = output.findIndex((message, index) => JSON.stringify(message) !== JSON.stringify(input[index]));
  return differs < 0 ? Math.max(0, output.length - 1) : differs;
}

/** The input followed by the output, with nothing twice. A checkpointed graph's output begins before its input. */
export function joined<Message extends Said>(input: Message[], output: Message[]): Message[] {
  const said = new Set(output.map((message) => JSON.stringify(message)));
  return input.every((message) => said.has(JSON.stringify(message))) ? output : [...input, ...output];
}

// About a thousand tokens. Below that, no message is worth pointing at.
const LARGE_CHARACTERS = 4000;

/** The message that makes up most of a large prompt, if one does. */
export function dominant(messages: Said[]): { index: number; share: number } | undefined {
  const sizes = messages.map((message) => JSON.stringify(message).length);
  const total = sizes.reduce((sum, size) => sum + size, 0);
  const index = sizes.findIndex((size) => size > LARGE_CHARACTERS && size > total / 2);
  return index >= 0 && messages.length > 1 ? { index, share: sizes[index] / total } : undefined;
}
