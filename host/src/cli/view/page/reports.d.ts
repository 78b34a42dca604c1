// The types that wit/ generates, and what the viewer's server adds to them.

import type * as Generated from "../../../../../sdk/node/src/core/reports.js";

export type * from "../../../../../sdk/node/src/core/reports.js";

export interface About {
  project: string | null;
  folder: string | null;
  branch: string | null;
  user: string | null;
  /** The clients that have memwit's hooks. */
  clients: string[];
  read_only: boolean;
  now: number;
  version: string;
}

interface Diagnosis extends Generated.Diagnosis {
  wiring: { client: string; hooks: boolean; mcp: boolean; problem: string | null }[];
  privacy: Generated.Privacy & { command?: string | null };
}

export interface Reports extends Generated.Reports {
  about: About;
  doctor: Diagnosis;
  suggest: { path: string; applied: boolean; items: Generated.Listed[] };
}
