import { ApiObject } from "cdk8s";
import type { IConstruct } from "constructs";
import type { RunnerTemplateSpec } from "../../generated/api/shapes.ts";
import { Containers, WorkerDefaults } from "../../generated/constants.ts";

export type PodTemplate = RunnerTemplateSpec["podTemplate"];

type Container = NonNullable<PodTemplate["spec"]>["containers"][number];

/** What cdk8s-plus calls a container that was given no name. */
const UNNAMED = "main";

function checkWritable({ securityContext, volumeMounts = [] }: Container): void {
  if (
    !securityContext?.readOnlyRootFilesystem ||
    volumeMounts.some(({ mountPath }) => mountPath === WorkerDefaults.home)
  )
    return;
  throw new Error(
    `the runner writes to ${WorkerDefaults.home}, but cdk8s-plus makes a container read-only by default: set securityContext.readOnlyRootFilesystem to false`,
  );
}

/**
 * Takes a Pod construct, of any version of cdk8s-plus, out of its chart. The function that it gives reads the pod as
 * a template, so changes made to it until then count.
 */
export function adoptPod(pod: IConstruct): () => PodTemplate {
  const object = ApiObject.of(pod);
  if (object.kind !== "Pod") throw new Error(`${pod.node.path} is a ${object.kind}, not a Pod`);
  object.node.scope?.node.tryRemoveChild(object.node.id);
  return () => {
    const { metadata, spec } = object.toJson() as Required<PodTemplate>;
    // The AGC sets the restart policy.
    const { restartPolicy: _, ...kept } = spec;
    const isNamed = spec.containers.some(({ name }) => name === Containers.runner);
    const containers = spec.containers.map((each) =>
      !isNamed && each.name === UNNAMED ? { ...each, name: Containers.runner } : each,
    );
    for (const container of containers) if (container.name === Containers.runner) checkWritable(container);
    return { metadata: { labels: metadata.labels, annotations: metadata.annotations }, spec: { ...kept, containers } };
  };
}
