import { Lazy } from "cdk8s";
import type { Construct, IConstruct } from "constructs";
import type { ResourceRequirements, TemplateReference } from "../../generated/api/shapes.ts";
import * as api from "../../generated/api/v2beta1.ts";
import { Containers, Markers } from "../../generated/constants.ts";
import { Named, type WithMetadata } from "./named.ts";
import { adoptPod, type PodTemplate } from "./pod.ts";

/** A `RunnerTemplate` or `ClusterRunnerTemplate`, or one that is defined elsewhere. */
export interface TemplateRef {
  kind: "RunnerTemplate" | "ClusterRunnerTemplate";
  name: string;
  namespace?: string;
}

/** Give at most one of `resources`, `pod` and `podTemplate`. */
export interface TemplateProps extends WithMetadata {
  /** The image of the runner's container: GitHub's own by default. */
  workerImage?: string;
  /** The requests and limits of a pod that holds only the runner. */
  resources?: ResourceRequirements;
  /** A cdk8s-plus `Pod`. It becomes the template, and is not emitted itself. */
  pod?: IConstruct;
  podTemplate?: PodTemplate;
}

function specOf({ workerImage, resources, pod, podTemplate }: TemplateProps): object {
  if ([resources, pod, podTemplate].filter(Boolean).length > 1) {
    throw new Error("a template takes only one of resources, pod and podTemplate");
  }
  const adopted: unknown = pod && Lazy.any({ produce: adoptPod(pod) });
  return {
    workerImage,
    podTemplate: adopted ?? podTemplate ?? { spec: { containers: [{ name: Containers.runner, resources }] } },
  };
}

/** The shape of a namespace's worker pods. */
export class RunnerTemplate extends Named<"RunnerTemplate"> {
  constructor(scope: Construct, name: string, props: TemplateProps = {}) {
    super(scope, name, api.RunnerTemplate, { metadata: props.metadata, spec: specOf(props) });
  }
}

export interface ClusterTemplateProps extends TemplateProps {
  /** Makes it the template of every set that resolves no other. */
  isDefault?: boolean;
}

/** A shape of worker pods that every tenant may use. Only this kind may be privileged. */
export class ClusterRunnerTemplate extends Named<"ClusterRunnerTemplate"> {
  constructor(scope: Construct, name: string, props: ClusterTemplateProps = {}) {
    super(scope, name, api.ClusterRunnerTemplate, { metadata: props.metadata, spec: specOf(props) });
    this.metadata.add("namespace", undefined);
    if (props.isDefault) this.metadata.addAnnotation(Markers.defaultTemplate.key, Markers.defaultTemplate.value);
  }

  override get namespace(): undefined {
    return undefined;
  }
}

export const templateReference = (template: TemplateRef | undefined): TemplateReference | undefined =>
  template && { name: template.name, kind: template.kind === "RunnerTemplate" ? undefined : template.kind };
