import type { JobSpec } from "./options.ts";

export type Result = "succeeded" | "failed" | "canceled";

export interface Job {
  id: string;
  /** Its id in REST, and its request id when jobs are acquired. */
  number: number;
  spec: JobSpec;
  labels: string[];
  run: Run;
  attempt: number;
  state: "queued" | "assigned" | "running" | "completed";
  result?: Result;
  set?: ScaleSet;
  offeredTo: Set<ScaleSet>;
  runner?: Runner;
  /** The name of each runner that started it. */
  starts: string[];
  requeues: number;
  /** Its runner was killed or stopped under it. */
  interrupted?: boolean;
  queuedAt: number;
  assignedAt?: number;
  startedAt?: number;
  finishedAt?: number;
  cancelTimer?: () => void;
  /** The completejob request of a real runner. */
  report?: Record<string, unknown>;
}

export interface Run {
  id: number;
  owner: string;
  repository: string;
  attempt: number;
  createdAt: number;
  cancelled: boolean;
  /** The latest attempt of each job. */
  jobs: Job[];
}

/** A connected runner process, real or simulated. */
export interface Agent {
  start(job: Job): void;
  cancel(job: Job): void;
  /** Its registration is gone. */
  dismiss(): void;
}

export interface Runner {
  id: number;
  name: string;
  scope: string;
  set?: ScaleSet;
  /** Only a Classic runner has these. */
  labels?: string[];
  groupId?: number;
  clientId: string;
  agent?: Agent;
  job?: Job;
}

/** One offer of a job to one Classic runner. */
export interface Delivery {
  id: string;
  job: Job;
  runner: Runner;
  offeredAt: number;
  state: "offered" | "acquired" | "closed";
  cancelLapse?: () => void;
}

export interface Session {
  id: string;
  owner: string;
  token: string;
  /** The polls being held. */
  polls: Set<{ capacity: number; wake(): void }>;
  cancelLapse?: () => void;
}

export interface ScaleSet {
  id: number;
  name: string;
  scope: string;
  groupId: number;
  labels: string[];
  disableUpdate: boolean;
  session?: Session;
  /** Job messages not yet in a batch. */
  pending: object[];
  /** Batches not yet deleted. They belong to the set, so every new session gets them again. */
  log: { id: number; jobs: object[] }[];
  lastDelivered?: ScaleSet["log"][number];
  runners: Set<Runner>;
  /** Runners that would take a job now. */
  available: Set<Runner>;
  waiting: Set<Job>;
  running: Set<Job>;
  /** As of the last poll. */
  capacity?: number;
  peakRegistered: number;
}
