/** Milliseconds. The defaults are github.com's, where those are known. */
export const TIMINGS = {
  pollHold: 50_000,
  sessionLapse: 90_000,
  /** Until an assignment that no runner took is cancelled and queued again. */
  assignment: 300_000,
  /** Until the job of a silent runner fails. */
  jobLock: 600_000,
  /** Until a runner that stopped polling counts as offline. */
  runnerLapse: 60_000,
  cancelGrace: 300_000,
  /** Classic: until a delivery that nobody has acquired is repeated, and until it can no longer be. */
  redelivery: 1000,
  claimWindow: 120_000,
  /** Classic: until an acquired job whose lock was never renewed is cancelled. */
  unstarted: 900_000,
  installationToken: 3_600_000,
  registrationToken: 3_600_000,
  adminToken: 900_000,
  queueToken: 1_200_000,
  runnerToken: 3_000_000,
  jobToken: 21_600_000,
};

export interface FakeOptions {
  /**
   * The origin that clients use; by default the listening address. github.com and *.ghe.com get their own layout, on
   * the several `hostnames`. Anything else is laid out as Enterprise Server.
   */
  origin?: string;
  /** `auto` assigns jobs as github.com does. `acquire` offers them by JobAvailable, as Enterprise Server does. */
  assignment?: "auto" | "acquire";
  seed?: number;
  timings?: Partial<typeof TIMINGS>;
  /** Added to every answer. */
  latencyMs?: number;
  skewMs?: number;
  /** Byte order marks, key case and unknown fields at random. On by default. */
  quirks?: boolean;
  queueUrlHasQuery?: boolean;
  dropExtraLabels?: boolean;
  /** Runner groups beside Default. */
  groups?: { name: string; allowsPublic?: boolean }[];
  /** Paths such as `acme` or `acme/app` that the credentials may manage. Any by default. */
  scopes?: string[];
  /** The App's public key as PEM, when the test holds the private one. */
  appPublicKey?: string;
  /** REST calls an hour. */
  restLimit?: number;
  /** Entries in /meta. */
  metaSize?: number;
  classic?: ClassicOptions;
}

export interface ClassicOptions {
  /** The share of jobs that go to several runners at once. Above 0, every acquisition of a job succeeds. */
  duplicates?: number;
  /** Once a runner has acquired a job, its polls get an empty 200 and then 401, so it hears of no cancellation. */
  spentSessions?: boolean;
  /** Acquiring a delivery a second time gets 409. What github.com does is not known. */
  acquireOnce?: boolean;
  /** Jobs are also offered to runners that poll as Busy. */
  ignoresStatus?: boolean;
  /** How many of a new runner's sign-ins fail. */
  signInLag?: number;
  minimumVersion?: string;
  /** Runners use the pool routes of older Enterprise Servers, or are sent on from there to the broker. */
  flow?: "pool" | "redirect";
  /** Sessions have a key, which is sent as it is or wrapped with the runner's. */
  encryption?: "plain" | "wrapped";
  fips?: boolean;
}

export interface JobSpec {
  /** The `runs-on` label, or all of them. */
  labels: string | string[];
  /** `owner/name`; acme/app by default. */
  repository?: string;
  publicRepository?: boolean;
  name?: string;
  /** Joins an existing run. */
  runId?: number;
  /** What a real runner executes. */
  script?: string;
  /** What a simulated runner does. With `durationMs: -1` it works until `finishJob`. */
  durationMs?: number;
  result?: "succeeded" | "failed";
}
