// The parts of the exports' reports that the page reads. wit/exports.wit describes them in full.

export interface About {
  project: string | null;
  folder: string | null;
  branch: string | null;
  user: string | null;
  read_only: boolean;
  now: number;
  version: string;
}

export interface Listed {
  id: string;
  text: string;
  at: string;
  origin: string | null;
  quote: string | null;
  session: string | null;
  folder: string | null;
  branch: string | null;
  pinned: boolean;
  shared: boolean;
  global: boolean;
  tags: string[];
  triggers: string[];
  evidence?: { count: number };
  expires: string | null;
  card?: {
    began: string;
    subject: string | null;
    person: string | null;
    commits: number;
    files: string[];
    open: number;
  } | null;
}

export interface Line {
  id: string;
  text: string;
  section: string | null;
  source: string;
  speaker: string | null;
  why: string;
  path: string | null;
}

export interface SessionEvent {
  line: number;
  id: string;
  kind: string;
  text: string;
  detail: string | null;
  at: string;
  status: string | null;
  agent: string | null;
}

export interface Card {
  began: string;
  ended: string;
  branch: string | null;
  person: string | null;
  title: string | null;
  asked: string | null;
  outcome: string | null;
  decisions: string[];
  commits: string[];
  files: string[];
  open: string[];
}

export interface Version {
  id: string;
  text: string;
  at: string;
  origin: string;
  quote: string | null;
  session: string | null;
  state: string;
}

export interface Hit {
  id: string;
  text: string;
  path: string;
  at: string;
  line: number | null;
  kind: string;
  session: string | null;
  agent: string | null;
}

export interface Erased {
  action: string;
  path: string;
  line: number;
  text?: string;
}

export interface Day {
  date: string;
  sessions: number;
  facts: number;
  calls: number;
  tokens: number;
  cost_usd: number | null;
}

export interface StoredFile {
  path: string;
  kind: string;
  name: string;
  size: number;
  modified: string;
  shared: boolean;
}

export interface Told {
  id: string;
  text: string | null;
}

export interface Reports {
  about: About;
  "add-fact": { id: string; added: boolean; warnings: string[] };
  context: { content: string; bytes: number; budget: number; items: Line[]; left_out: Line[] };
  doctor: {
    healthy: boolean;
    problems: { path: string; line: number | null; message: string; fix: string; fixed: boolean }[];
    wiring: { client: string; hooks: boolean; mcp: boolean; problem: string | null }[];
    privacy: { shares_prompts: boolean; fixed: boolean; command?: string | null };
    warnings: string[];
  };
  documents: {
    documents: StoredFile[];
    content: string;
    items: { id: string; text: string; heading: string | null }[];
  };
  "forget-many": {
    ids: string[];
    count: number;
    files: string[];
    sweeping: boolean;
    items: Erased[];
    left: Erased[];
    warnings: string[];
  };
  gc: { days: number | null; sessions: number; files: number; bytes: number };
  list: { items: Listed[]; cursor: string | null; total: number };
  pause: object;
  pin: object;
  "read-flush": { content: string };
  "read-session": {
    session: string;
    total: number;
    next: number | null;
    quoted: number | null;
    events: SessionEvent[];
    snapshots: string[];
    subagents: string[];
    injections: { at: string; moment: string; bytes: number; items: Told[] }[];
  };
  recall: { hits: Hit[] };
  restore: object;
  share: { path: string; items: (Listed & { added: boolean })[] };
  show: {
    id: string;
    text: string;
    kind: string;
    path: string;
    line: number | null;
    at: string;
    session: string | null;
    also_in: string[];
    history: Version[];
    card?: Card | null;
    commit?: {
      hash: string;
      author: string | null;
      subject: string;
      body: string | null;
      files: string[];
      more_files: number;
    } | null;
  };
  statistics: {
    facts: number;
    pinned: number;
    shared: number;
    sessions: number;
    disk: { folder: string; files: number; bytes: number }[];
    days: Day[];
  };
  status: {
    model: string | null;
    paused: string | null;
    spend: { max_calls_per_day: number; max_tokens_per_day: number; backoff_until: string | null };
    hooks: {
      last_ran: Record<string, Record<string, string>>;
      failures: { at: string; client: string; event: string; message: string }[];
    };
  };
}
