// The parts of the API's replies that the console reads. schemas/openapi.yaml has them all.

type Config = Record<string, string>;
type Child = Node | string | false | null | undefined | Child[];

interface Stage {
  stage: string;
  plugin: string;
}

interface Task {
  id: number;
  state: string;
  worker_id: string;
  trace?: string;
  waiting_for?: string;
  last_error?: string;
  lag?: number;
  notices?: string[];
  counters?: Record<string, number>;
  records_done?: number;
  stages?: (Stage & { in: number; out: number; errors: number })[];
}

interface Status {
  name: string;
  type: string;
  connector: { state: string; trace?: string };
  tasks: Task[];
}

interface Chain {
  topics: string[];
  default: boolean;
  stages: (Stage & { if?: string; unless?: string })[];
}

interface Letter {
  timestamp: number;
  state: string;
  origin?: { topic: string; partition: number; offset: number };
  stage?: string;
  cause?: string;
  key: string;
  value: string;
}

interface Replay {
  state: string;
  due: number;
  replayed: number;
  failed_again: number;
  waiting_for?: string;
  trace?: string;
}

interface Declaration {
  name: string;
  key: string;
  doc: string;
  type: string;
  choices: string[];
  default?: string | null;
  example?: string | null;
  required?: boolean;
  secret?: boolean;
  of_worker?: boolean;
  per_topic?: boolean;
}

interface Catalog {
  host: { sink: Declaration[]; source: Declaration[] };
  plugins: { name: string; kind: string; aliases: string[]; doc: string; flags: string[]; options: Declaration[] }[];
}

interface Problem {
  key: string;
  message: string;
}

interface Diff {
  exists: boolean;
  changes: { key: string; old?: string; new?: string }[];
  problems: Problem[];
  notices: string[];
}

interface Graph {
  nodes: { id: number; labels: string[]; caption: string; properties: object }[];
  relationships: { type: string; start: number; end: number; properties: object }[];
}

interface Preview {
  records: number;
  graph: Graph | null;
  statements: { sink: string; text: string }[];
  messages: object[];
  bad: (Stage & { record: number; line: number; cause: string })[];
  dropped: number[];
  unmatched: number[];
  notes: string[];
}

// Not yet in TypeScript's library.
interface JSON {
  rawJSON(text: string): unknown;
}
