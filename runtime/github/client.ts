import { type GitHubAddress, parseGitHubUrl } from "./address.ts";
import { Caller, type CallPolicy } from "./caller.ts";
import { accessToken, type Credentials } from "./credentials.ts";
import { Rest, type RestCall } from "./rest.ts";
import { RunnerDirectory } from "./runner-directory.ts";
import { Runs } from "./runs.ts";
import { ScaleSets } from "./scale-sets.ts";
import { ActionsService } from "./service.ts";
import type { Transport } from "./transport.ts";

export interface GitHubOptions {
  /** An organization, repository or enterprise. */
  url: string;
  /** Replaces the REST base that `url` implies. */
  api?: string;
  /** A function is asked again for each new token, so that rotated credentials need no restart. */
  credentials: Credentials | (() => Credentials);
  transport: Transport;
  userAgent: string;
  policy?: Partial<CallPolicy>;
  /** Told of each attempt to get an installation token. */
  onTokenRefresh?: (error?: unknown) => void;
}

/** One per credential: its tokens, connections and rate limits serve any number of scale sets. */
export interface GitHub {
  address: GitHubAddress;
  scaleSets: ScaleSets;
  runners: RunnerDirectory;
  runs: Runs;
  /** Any other REST call, signed in and retried. */
  rest: RestCall;
  /** For a service with tokens and limits of its own, such as the Classic broker. */
  newCaller(this: void): Caller;
}

const POLICY: CallPolicy = { retries: 4, initialMs: 1000, maxMs: 30_000, timeoutMs: 30_000 };

/** Makes no call. Throws when the URL or the credentials cannot be right. */
export function createGitHub(options: GitHubOptions): GitHub {
  const { transport, userAgent } = options;
  const enterpriseServer = process.env.GITHUB_ACTIONS_FORCE_GHES !== undefined;
  const address = parseGitHubUrl(options.url, { api: options.api, enterpriseServer });
  const policy = { ...POLICY, ...options.policy };
  const newCaller = () => new Caller(transport, userAgent, policy);

  const octokit = new Rest(address, newCaller(), userAgent);
  const token = accessToken(options.credentials, {
    rest: octokit,
    vault: newCaller(),
    onRefresh: options.onTokenRefresh,
  });
  const rest = octokit.authorized(token);
  return {
    address,
    scaleSets: new ScaleSets(new ActionsService(address, octokit, rest, newCaller()), newCaller),
    runners: new RunnerDirectory(rest, address),
    runs: new Runs(rest),
    rest,
    newCaller,
  };
}
