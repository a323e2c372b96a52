import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { tool } from "../tools.ts";
import { buildLayer, type LayerSpec, programFiles, sha256 } from "./layers.ts";

const DIST = join(import.meta.dirname, "../../../dist");

export interface Recipe {
  /** Layers of pinned programs, which are cached. */
  layers: LayerSpec[];
  /** A last layer that is packed on every run. */
  top?: LayerSpec;
  config: { Entrypoint?: string[]; Cmd?: string[]; User?: string; WorkingDir?: string; Env?: string[] };
}

function shell(): LayerSpec {
  const applets = execFileSync("/bin/busybox", ["--list"], { encoding: "utf8" }).trim().split("\n");
  const links = applets.filter((name) => name !== "busybox").map((name) => [`/bin/${name}`, "busybox"]);
  return {
    copies: { "/bin/busybox": "/bin/busybox" },
    links: { ...Object.fromEntries(links), "/usr/bin/env": "/bin/busybox" },
    texts: {
      "/etc/passwd": "root:x:0:0::/root:/bin/sh\nrunner:x:1001:1001::/home/runner:/bin/bash\n",
      "/etc/group": "root:x:0:\nrunner:x:1001:\n",
      "/etc/nsswitch.conf": "hosts: files dns\n",
    },
    scratch: ["/tmp"],
  };
}

function curl(): LayerSpec {
  const roots = "/etc/ssl/certs/ca-certificates.crt";
  return { copies: { ...programFiles("/usr/bin/curl", "/usr/bin/curl"), [roots]: roots } };
}

function runner(): Recipe {
  const lib = join(dirname(tool("actions-runner")), "../lib");
  const bash = programFiles("/bin/bash", "/bin/bash");
  const system = dirname(Object.keys(bash).find((path) => path.endsWith("/libc.so.6")) as string);
  const glibc = ["libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1"].map((name) => join(system, name));
  const loaded = fs
    .readdirSync(lib)
    .filter((name) => /^lib(icu(data|i18n|uc)|ssl|crypto|stdc\+\+|gcc_s)\.so\.\d+$/.test(name));
  const copies = Object.fromEntries([
    ...glibc.map((path) => [path, path]),
    ...["dotnet", ...loaded].map((name) => [`/opt/runtime/${name}`, join(lib, name)]),
  ]);
  return {
    layers: [
      shell(),
      curl(),
      { copies: { ...bash, ...copies } },
      // Where the runner's externals/node16/bin/node leads.
      { copies: programFiles(join(lib, "../bin/node"), "/bin/node") },
      { copies: { "/home/runner": join(lib, "actions-runner") }, owner: 1001 },
    ],
    config: {
      // The stock image names its user instead of numbering it, which the kubelet cannot prove to be non-root.
      User: "runner",
      WorkingDir: "/home/runner",
      Cmd: ["/bin/bash"],
      Env: [
        "RUNNER_MANUALLY_TRAP_SIG=1",
        "ACTIONS_RUNNER_PRINT_LOG_TO_STDOUT=1",
        "DOTNET_ROOT=/opt/runtime/dotnet",
        "DOTNET_LTTNG=0",
        "LD_LIBRARY_PATH=/opt/runtime",
      ],
    },
  };
}

/** What the Dockerfile builds, from the bundles in dist/ and this Node. */
function product(): Recipe {
  const bundles = ["gmc.js", "agc.js", "proxy.js"].filter((name) => fs.existsSync(join(DIST, name)));
  return {
    layers: [shell(), { copies: programFiles(process.execPath, "/usr/local/bin/node") }],
    top: {
      copies: Object.fromEntries(bundles.map((name) => [`/app/${name}`, join(DIST, name)])),
      texts: { "/app/package.json": '{"type":"module"}\n' },
    },
    config: { User: "65532:65532", WorkingDir: "/app", Entrypoint: ["node"], Cmd: ["/app/gmc.js"] },
  };
}

const IDLE = { User: "65532:65532", Cmd: ["sh", "-c", "trap exit TERM; sleep 2147483647 & wait"] };

export const RECIPES = {
  "actions-gateway": product,
  runner,
  pause: (): Recipe => ({ layers: [shell()], config: IDLE }),
  curl: (): Recipe => ({ layers: [shell(), curl()], config: IDLE }),
};

/** Fills `dir` with an OCI image layout whose layers are links. The image answers to its tag and to its digest. */
export function writeImage(name: string, { layers, top, config }: Recipe, dir: string) {
  const blobs = join(dir, "blobs/sha256");
  fs.mkdirSync(blobs, { recursive: true });
  const describe = (type: string, hash: string) => ({
    mediaType: `application/vnd.oci.image.${type}`,
    digest: `sha256:${hash}`,
    size: fs.statSync(join(blobs, hash)).size,
  });
  function addJson(type: string, value: unknown) {
    const text = JSON.stringify(value);
    fs.writeFileSync(join(blobs, sha256(text)), text);
    return describe(`${type}.v1+json`, sha256(text));
  }
  const built = [...layers.map((spec) => buildLayer(spec)), ...(top ? [buildLayer(top, dir)] : [])];
  for (const { hash, file } of built) fs.symlinkSync(file, join(blobs, hash));
  const manifest = addJson("manifest", {
    schemaVersion: 2,
    config: addJson("config", {
      os: "linux",
      architecture: process.arch === "x64" ? "amd64" : process.arch,
      config: { ...config, Env: ["PATH=/usr/local/bin:/usr/bin:/bin", ...(config.Env ?? [])] },
      rootfs: { type: "layers", diff_ids: built.map(({ hash }) => `sha256:${hash}`) },
    }),
    layers: built.map(({ hash }) => describe("layer.v1.tar", hash)),
  });
  const repository = `localhost/${name}`;
  const image = { repository, tag: "test", digest: manifest.digest, reference: `${repository}@${manifest.digest}` };
  const manifests = [`${repository}:${image.tag}`, image.reference].map((reference) => ({
    ...manifest,
    annotations: { "io.containerd.image.name": reference },
  }));
  fs.writeFileSync(join(dir, "index.json"), JSON.stringify({ schemaVersion: 2, manifests }));
  fs.writeFileSync(join(dir, "oci-layout"), '{"imageLayoutVersion":"1.0.0"}');
  return image;
}
