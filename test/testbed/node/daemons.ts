import { dirname, join } from "node:path";
import { writeFiles } from "../../support/cli.ts";
import { startDaemon } from "../process.ts";
import { tool } from "../tools.ts";

export const ADDRESS = "10.200.0.1";
/** From a range reserved for documentation, so that it counts as neither private nor anyone's. */
export const PUBLIC_ADDRESS = "203.0.113.1";

export function startContainerd(dir: string) {
  const bridge = {
    type: "bridge",
    isDefaultGateway: true,
    hairpinMode: true,
    ipam: { type: "host-local", subnet: "10.244.0.0/24" },
  };
  writeFiles(dir, {
    "cni/pods.conflist": JSON.stringify({ cniVersion: "0.4.0", name: "pods", plugins: [bridge] }),
    // Limits and OOM scores need privileges that a test machine's container often lacks.
    "containerd.toml": `version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/pause:test"
restrict_oom_score_adj = true
disable_cgroup = true
disable_apparmor = true
cni = { bin_dir = "/usr/lib/cni", conf_dir = "${join(dir, "cni")}" }
`,
  });
  return startDaemon("containerd", ["--config", "containerd.toml"], { cwd: dir });
}

/** Everything of a node that needs the API server. CoreDNS answers from `hosts` beside the kubeconfig. */
export function startNodeAgents(kubeconfig: string) {
  const dir = dirname(kubeconfig);
  writeFiles(dir, {
    hosts: "",
    Corefile: `cluster.local {
  bind ${ADDRESS}
  kubernetes cluster.local {
    kubeconfig ${kubeconfig} test
  }
}
. {
  bind ${ADDRESS}
  hosts hosts {
    ttl 1
    reload 200ms
  }
}
`,
  });
  const start = (name: "kube-scheduler" | "kubelet" | "kube-proxy", args: string[]) =>
    startDaemon(tool(name), [`--kubeconfig=${kubeconfig}`, ...args], { cwd: dir });
  return {
    coredns: startDaemon(tool("coredns"), [], { cwd: dir }),
    "kube-scheduler": start("kube-scheduler", ["--secure-port=0", "--leader-elect=false"]),
    "kube-proxy": start("kube-proxy", ["--proxy-mode=iptables", "--conntrack-max-per-core=0", "--oom-score-adj=0"]),
    kubelet: start("kubelet", [
      `--node-ip=${ADDRESS}`,
      `--address=${ADDRESS}`,
      `--cluster-dns=${ADDRESS}`,
      "--cluster-domain=cluster.local",
      "--resolv-conf=",
      "--cgroups-per-qos=false",
      "--enforce-node-allocatable=",
      "--oom-score-adj=0",
      "--fail-swap-on=false",
      "--image-gc-high-threshold=100",
      "--eviction-hard=memory.available<1Mi",
      `--volume-plugin-dir=${join(dir, "flex")}`,
      // Changes to mounted Secrets and ConfigMaps otherwise take a minute to arrive.
      "--sync-frequency=3s",
    ]),
  };
}
