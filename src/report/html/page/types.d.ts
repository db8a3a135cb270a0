// The JSON that the page is given. The Rust types of the same names define it.

export type Tone = "plain" | "good" | "bad" | "unsure" | "faint" | "strong";
export type Cell = { text: string; tone: Tone };
export type List = { title: string; head: string[]; rows: Cell[][] };
export type Ends = [number | null, number | null];
export type Estimate = { value: number; ci: [number, number] | null; basis: string };
export type Measure = { low: number; high: number | null; n: number; ci: Ends | null; estimate?: Estimate | null };
export type Figure = {
  value: string;
  tone: Tone;
  basis: string | null;
  interval: string | null;
  share: Measure | null;
  measure: Measure | null;
  estimate: { value: string; interval: string | null } | null;
};
export type Section = { title: string; rows: { label: string; meaning: string; figures: Figure[] }[] };
export type CheckLine = { verdict: Cell; text: string; arm: string; cases: string[] };
export type GateLine = { verdict: Cell; description: string; checks: CheckLine[]; is_routine: boolean };
export type Next = { text: string; commands: string[][] };
export type Remark = { arm: string; subject: string; text: string };
export type Opening = { verdict: Cell; reason: string; scope: string; caveats: string[] };

export type Outline = Opening & {
  gates: GateLine[];
  further_gates: { title: string; note: string; gates: GateLine[] }[];
  arms: string[];
  sections: Section[];
  failures: Remark[];
  looks: Remark[];
  changes: List[];
};

export type StandingsRow = {
  arm: string;
  is_reference: boolean;
  place: number | null;
  beats: Cell | null;
  figures: Figure[];
};
export type Standings = {
  title: string;
  columns: { metric: string; name: string; meaning: string; higher_is_better: boolean }[];
  rows: StandingsRow[];
  unmeasured: string | null;
  controls: Cell | null;
};

export type ChangeRow = {
  label: string;
  name: string;
  meaning: string;
  gloss: string | null;
  is_primary: boolean;
  is_main: boolean;
  higher_is_better: boolean;
  audited: number | null;
  first: Figure;
  second: Figure;
  difference: string;
  interval: string | null;
  verdict: Cell;
  note: string | null;
  bounds: Ends;
  ci: Ends | null;
  is_share: boolean;
};
export type ChangeTable = { title: string; first: string; second: string; rows: ChangeRow[] };
export type MovedRow = { case: string; moves: Cell[]; lone_defects: [finder: string, description: string][] };
export type ComparisonOutline = Opening & {
  first: string;
  second: string;
  treatment: string | null;
  levels: string | null;
  tables: ChangeTable[];
  moved: MovedRow[];
  comparability: List;
  next: Next | null;
};

export type Mark =
  | "passed"
  | "open"
  | "undecided"
  | "missed"
  | "false_finding"
  | "wrong_verdict"
  | "failed"
  | "blocked"
  | "call_failed"
  | "missing";
export type Work = { attempt: string } | "sequence" | "loop";
export type Unit = { arm: string; case: string; work: Work; repeat: number };
export type Repeats = { marks: Mark[]; lines: (number | null)[] };
export type GridRow = { case: string; work: Work; arms: Record<string, Repeats> };
export type Coordinate = Measure & { text: string };
export type Point = { arm: string; recall: Coordinate | null; cost: Coordinate | null; latency: Coordinate | null };

export type ComparisonOverview = {
  started: string;
  comparisons: ComparisonOutline[];
  arms: string[];
  grid: GridRow[];
  is_redacted: boolean;
  left_out: number;
};
export type RunOverview = ComparisonOverview & {
  outline: Outline;
  headline: { verdict: Cell; sentence: string } | null;
  standings: Standings;
  is_ranking: boolean;
  leading: number;
  next: Next | null;
  controls: string[];
  points: Point[];
  provenance: List[];
};
export type Page = ({ kind: "run" } & RunOverview) | ({ kind: "comparison" } & ComparisonOverview);
export type Overview = Page | { kind: "live" };

export type Failure = { kind: string; message: string };
export type Defect = { severity?: string; description: string; also?: string[]; files?: string[]; symbols?: string[] };
export type Key = {
  defects: Record<string, Defect>;
  snapshots: Record<string, { defects: string[] }>;
  tolerated?: string[];
};

export type CaseKey = Key & { case: string };

export type Finding = {
  id: string;
  text: string;
  blocking: boolean;
  severity?: string;
  file?: string;
  line?: number;
  symbol?: string;
  contract?: string;
  trigger?: string;
  consequence?: string;
  caused_by?: string;
};
export type FindingGrade = {
  finding: Finding;
  grade: string;
  is_false: boolean;
  defects?: string[];
  candidates?: string[];
  decided_by: string;
  evidence: string;
  is_real?: boolean;
  judged?: Record<string, { matcher: string; judge: string }>;
  assessed?: { decision: string; reason: string };
};
export type ReviewGrade = { snapshot: string; defects: Record<string, string>; findings: FindingGrade[] };
export type Validated =
  { answered: { outcome: string; evidence: string; causality: string; impact: string } } | { failed: Failure };

export type PanelGrade = {
  aggregate: {
    explorers: {
      name: string;
      agent: string;
      strategy: string;
      isolation: string;
      verdict: string | null;
      failure: Failure | null;
      unique: string[];
    }[];
    validator: string;
    candidates: {
      finding: Finding;
      sources: { explorer: string; finding: Finding }[];
      merges: string[];
      validation: Validated | null;
    }[];
    blocked_because: string[];
  };
  rejected: ReviewGrade;
};
export type AttemptGrade = {
  expected: string;
  status: string | { blocked: string | null } | { failed: Failure };
  review: ReviewGrade;
  panel?: PanelGrade | null;
};

export type StepGrade = {
  review: ReviewGrade;
  open: string[];
  closures: { id: string; status: string; reason: string }[];
  validations: [number, Validated][];
  faults: [string, string][];
  requests_repair: boolean;
};
export type SequenceGrade = {
  ending: string | { failed: Failure };
  rejected_true_finding: boolean;
  steps: StepGrade[];
};

export type Verification = {
  conclusion: string;
  criteria: { id: string; text: string; status: string; evidence: { text: string }[] }[];
  findings: {
    finding: Finding;
    source: string;
    standing: string;
    reason: string;
    is_regression: boolean;
    validation: Validated | null;
  }[];
  checks: { command: string[]; ending: { exited: number } | { error: string }; output: string }[];
  gaps: string[];
  failure: Failure | null;
  evidence: string | null;
};
export type LoopGrade = {
  result: "passed" | "failed" | "undecided";
  course: {
    rounds: { verification: Verification; repair: { summary: string; diff: string } | null }[];
    stop: string | null;
    reason: string;
  };
  oracle: "holds" | { fails: string[] } | { error: string } | null;
  needless_repairs: number;
};
export type Outcome = { attempt: AttemptGrade } | { sequence: SequenceGrade } | { loop: LoopGrade };

/** The number of the line that holds a text, or null where there was no room for it. */
export type TextLine = number | null;
export type CallEvidence = {
  step: string;
  role: string;
  agent: string | null;
  model: string | null;
  failure: Failure | null;
  time: string;
  cost: string | null;
  request: TextLine;
  stdout: TextLine;
  stderr: TextLine;
  answer: TextLine;
};
export type PacketEvidence = {
  task: { goal: string; criteria?: { id: string; text: string }[]; notes?: unknown };
  diff: TextLine;
  files: { path: string; digest: string; content: TextLine }[];
  other_files: number;
};
export type Excerpt = { path: string; from: number; lines: string[] };
export type ReadingEvidence = {
  raw: number | null;
  review: number | null;
  unread: string | null;
  by_splitter: boolean;
  left_out: number;
};
export type UnitEvidence = {
  outcome: number;
  key: number;
  packets: [string, number][];
  excerpts: number[];
  calls: CallEvidence[];
  recording: number | null;
  readings: ReadingEvidence[];
  time: string | null;
  cost: string | null;
};
