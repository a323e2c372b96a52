import { agc } from "./components/agc.ts";
import { gmc } from "./components/gmc.ts";
import { proxy } from "./components/proxy.ts";
import * as constants from "./constants.ts";
import { incusConstants, incusRunner } from "./incus/index.ts";
import { egressProxy } from "./kinds/egress-proxy.ts";
import { gateway } from "./kinds/gateway.ts";
import { runnerSet } from "./kinds/runner-set.ts";
import { clusterRunnerTemplate, runnerTemplate } from "./kinds/templates.ts";
import { runnerGroup, v1Gateway } from "./kinds/v1.ts";
import { observability } from "./monitoring.ts";
import { names } from "./names.ts";
import { Impairment, status, Verdicts } from "./status.ts";
import { verdict } from "./verdict.ts";

export const v1Kinds = [v1Gateway, runnerGroup];
export const v2Kinds = [gateway, runnerSet, runnerTemplate, clusterRunnerTemplate, egressProxy];

export const runtime = {
  constants: { ...constants, Impairment, Verdicts, ...incusConstants },
  names,
  status,
  documents: { verdict },
  components: [gmc, agc, proxy, incusRunner],
  monitoring: observability,
};
