// JavaScript can cap only a memory that it has made itself. So the build has the component's core module import
// its memory instead of defining it. No index changes, and the code stays as it is.

const [IMPORTS, MEMORIES] = [2, 5];
const MEMORY_KIND = 2;
const NO_MAXIMUM = 0;

/** Returns the changed module and the pages that its memory starts with. */
export function withImportedMemory(wasm) {
  const sections = sectionsOf(wasm);
  const memories = sections.find(({ id }) => id === MEMORIES).body;
  if (memories[0] !== 1 || memories[1] !== NO_MAXIMUM)
    throw new Error("expected one memory, with no maximum");

  const imports = sections.find(({ id }) => id === IMPORTS);
  const [count, first] = readNumber(imports.body, 0);
  const added = [...name("host"), ...name("memory"), MEMORY_KIND, ...memories.subarray(1)];
  imports.body = Buffer.from([...number(count + 1), ...imports.body.subarray(first), ...added]);

  const kept = sections.filter(({ id }) => id !== MEMORIES);
  const parts = kept.flatMap(({ id, body }) => [Buffer.from([id, ...number(body.length)]), body]);
  return { wasm: Buffer.concat([wasm.subarray(0, 8), ...parts]), pages: readNumber(memories, 2)[0] };
}

function sectionsOf(wasm) {
  const sections = [];
  for (let at = 8; at < wasm.length;) {
    const [size, start] = readNumber(wasm, at + 1);
    sections.push({ id: wasm[at], body: wasm.subarray(start, start + size) });
    at = start + size;
  }
  return sections;
}

/** Reads LEB128, and gives the value and the place after it. */
function readNumber(bytes, at) {
  if (bytes[at] < 128) return [bytes[at], at + 1];
  const [rest, end] = readNumber(bytes, at + 1);
  return [rest * 128 + (bytes[at] - 128), end];
}

function number(value) {
  return value < 128 ? [value] : [128 + (value % 128), ...number(Math.floor(value / 128))];
}

function name(text) {
  return [text.length, ...Buffer.from(text)];
}
