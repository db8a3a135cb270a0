// The JSON that the viewer sends and takes. The Rust types in `report/viewer` define it.

import type { Defect, RunOverview } from "../types.js";

export type Decision = "match" | "no_match" | "false" | "tolerated" | "new_defect" | "withdrawn";
export type Ruling = {
  decision: Decision;
  defects?: string[];
  snapshots: string[];
  by: string;
  note?: string;
  undoes?: string;
};

export type Choice = Defect & { id: string; number: number; snapshots: string[] };
export type Card = {
  id: string;
  case: string;
  text: string;
  file: string | null;
  lines: number[];
  symbols: string[];
  snapshots: Record<string, string>;
  defects: string[];
  candidates: string[];
  decided_by: string;
  evidence: string;
  is_open: boolean;
  needs_truth: boolean;
  is_offered: boolean;
  rulings: Ruling[];
  seen: number;
  latest: Ruling | null;
  choices: Choice[];
  tolerated: string[];
  bears_on: string[];
};
export type Answer = { decision: Decision; defects: string[]; snapshots: string[]; note: string };

export type OwnRuling = {
  id: string;
  nth: number;
  case: string;
  excerpt: string;
  decision: Decision;
  defects: string[];
  note: string;
  at: string;
  fate: "latest" | "followed" | "undone";
};
/** What names a ruling that is to be undone. */
export type Undoing = { id: string; nth: number; by: string };

export type Queue = { by: string; total: number; open_findings: number; blocking: number; items: { id: string }[] };
export type AuditState = {
  rows: { id: string; question: "states" | "states_or_true"; is_answered: boolean }[];
  metrics: string[];
  arms: number;
  intervals: { arm: string; metric: string; value: number; ci: [number, number] }[];
  remarks: string[];
  advised: { rows: number; metric: string | null; is_enough: boolean } | null;
};
export type State = { version: string; overview: RunOverview; queue: Queue; audit: AuditState };
