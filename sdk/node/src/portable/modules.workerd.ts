/** workerd compiles nothing while it runs, so there the core modules are imported. */

import compiled from "../../generated/compiled.js";
import type { Modules } from "../core/component.js";

export function loadModules(): Promise<Modules> {
  return Promise.resolve(compiled);
}
