import { Resolver } from "node:dns/promises";
import { appendFileSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { execa, type Options } from "execa";
import { afterAll, beforeAll, beforeEach } from "vitest";
import { startControlPlane } from "../control-plane.ts";
import { eventually } from "../process.ts";
import { tool } from "../tools.ts";
import { ADDRESS, PUBLIC_ADDRESS, startContainerd, startNodeAgents } from "./daemons.ts";
import { RECIPES, type Recipe, writeImage } from "./images.ts";

export type TestNode = Awaited<ReturnType<typeof startNode>>;

type RunOptions = Pick<Options, "input" | "reject" | "cwd" | "timeout">;

/** A one-node cluster in the namespaces that `make e2e` gives each file. Those end with the file, and take it along. */
export async function startNode() {
  await execa(join(import.meta.dirname, "prepare.sh"), [ADDRESS, PUBLIC_ADDRESS]);
  const plane = await startControlPlane({
    address: ADDRESS,
    apiServerArgs: ["--kubelet-preferred-address-types=InternalIP"],
  });
  const { api, dir, kubeconfig } = plane;
  const containerd = startContainerd(dir);
  let controllerManager = plane.startControllerManager();
  const daemons = { containerd, ...startNodeAgents(kubeconfig) };

  const env = { KUBECONFIG: kubeconfig, HOME: dir };
  const kubectl = (args: string[], options?: RunOptions) => execa(tool("kubectl"), args, { env, ...options });

  async function loadImage(name: string, recipe: Recipe) {
    const cwd = mkdtempSync(join(dir, "image-"));
    const image = writeImage(name, recipe, cwd);
    const archive = execa("tar", ["-ch", "oci-layout", "index.json", "blobs"], { cwd, buffer: false });
    await archive.pipe("ctr", ["--namespace=k8s.io", "images", "import", "-"]);
    return image;
  }
  const images = new Map<string, ReturnType<typeof loadImage>>();
  /** Loads the image on first use. Its `reference` is pinned by digest. */
  function image(name: keyof typeof RECIPES) {
    const loading = images.get(name) ?? loadImage(name, RECIPES[name]());
    images.set(name, loading);
    return loading;
  }

  /** What is worth seeing when a test fails: pods, warnings, the end of each pod's log, and daemons that died. */
  async function report() {
    const show = async (args: string[]) => {
      const { stdout, stderr } = await kubectl([...args, "--request-timeout=10s"], { reject: false });
      return `$ kubectl ${args.join(" ")}\n${stdout}${stderr}`;
    };
    const { body } = await api.send("GET", "/api/v1/pods").catch(() => ({ body: undefined }));
    const sections = await Promise.all([
      show(["get", "nodes,pods", "-A", "-o", "wide"]),
      show(["get", "events", "-A", "--field-selector=type=Warning"]),
      ...(body?.items ?? [])
        .slice(0, 12)
        .map(({ metadata }) =>
          show(["logs", "-n", metadata.namespace, metadata.name, "--all-containers", "--tail=30"]),
        ),
    ]);
    const dead = Object.entries(daemons).filter(([, daemon]) => !daemon.running());
    return [...sections, ...dead.map(([name, daemon]) => `${name} exited:\n${daemon.log().slice(-3000)}`)].join("\n\n");
  }

  try {
    await eventually(() => execa("ctr", ["version"]));
    await image("pause");
    await eventually(async () => {
      const { spec, status } = (await api.send("GET", "/api/v1/nodes/node1")).body;
      const account = await api.send("GET", "/api/v1/namespaces/default/serviceaccounts/default");
      return account.ok && !spec.taints && status.conditions.some((c) => c.type === "Ready" && c.status === "True");
    }, 180_000);
  } catch (cause) {
    throw new Error(`the node did not become ready\n${await report()}`, { cause });
  }

  return {
    ...plane,
    /** Pods reach a server that the test binds to this private address. */
    address: ADDRESS,
    /** The same, for a server that must not look private, such as a stand-in for github.com. */
    publicAddress: PUBLIC_ADDRESS,
    daemons,
    image,
    loadImage,
    report,
    kubectl,
    helm: (args: string[], options?: RunOptions) => execa(tool("helm"), args, { env, ...options }),
    /** `target` is a pod's name, or such as `deploy/NAME`. */
    exec: (namespace: string, target: string, command: string[], options?: RunOptions) =>
      kubectl(["exec", "-i", "-n", namespace, target, "--", ...command], { input: "", ...options }),
    logs: async (namespace: string, target: string) =>
      (await kubectl(["logs", "-n", namespace, target, "--all-containers"])).stdout,
    /** Makes a name resolve, for pods and for the test. */
    async addHost(name: string, address = ADDRESS) {
      appendFileSync(join(dir, "hosts"), `${address} ${name}\n`);
      await eventually(async () => (await new Resolver().resolve4(name)).includes(address));
    },
    /** Starts an idle pod that has curl and a shell, fit for a restricted namespace, and waits for it. */
    async startCurlPod(namespace: string, name: string, labels: Record<string, string> = {}) {
      const securityContext = {
        runAsNonRoot: true,
        allowPrivilegeEscalation: false,
        capabilities: { drop: ["ALL"] },
        seccompProfile: { type: "RuntimeDefault" },
      };
      const containers = [{ name: "curl", image: (await image("curl")).reference, securityContext }];
      const pod = { apiVersion: "v1", kind: "Pod", metadata: { namespace, name, labels }, spec: { containers } };
      // A new namespace refuses pods until its default account exists.
      await eventually(() => api.apply(pod));
      await eventually(async () => (await api.get(pod)).body.status.phase === "Running");
    },
    /** The garbage collector otherwise takes up to 30 seconds to notice new CRDs. */
    async restartControllerManager() {
      await controllerManager.stop();
      controllerManager = plane.startControllerManager();
    },
    async stop() {
      await Promise.all(Object.values(daemons).map((daemon) => daemon.stop()));
      await plane.stop();
    },
  };
}

/** The file's node. Its members are there once `beforeAll` hooks run. A failed test or setup prints its report. */
export function useNode(): TestNode {
  const node = {} as TestNode;
  beforeAll(async () => {
    Object.assign(node, await startNode());
  });
  const show = async () => console.error(await node.report?.());
  let setUp = false;
  beforeEach(({ onTestFailed }) => {
    setUp = true;
    onTestFailed(show);
  });
  afterAll(async () => {
    if (!setUp) await show();
    await node.stop?.();
  });
  return node;
}
