/** Compiles the component from the copy that is packed into a script. */

import type { Modules } from "../core/component.js";

export async function loadModules(): Promise<Modules> {
  const { default: packed } = await import("../../generated/packed.js");
  const modules: Modules = {};
  for (const [name, base64] of Object.entries(packed)) {
    const binary = atob(base64);
    const gzipped = new Uint8Array(binary.length).map((_, n) => binary.charCodeAt(n));
    const bytes = new Blob([gzipped]).stream().pipeThrough(new DecompressionStream("gzip"));
    modules[name] = await WebAssembly.compile(await new Response(bytes).arrayBuffer());
  }
  return modules;
}
