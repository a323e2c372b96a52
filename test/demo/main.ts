import { startNode } from "../testbed/node/index.ts";
import { followManual } from "./manual.ts";

const say = (text: string) => console.log(`\n# ${text}\n`);

say("Starting a one-node cluster and a fake github.com, in namespaces with no route out");
const node = await startNode();
try {
  say("Following docs/getting-started.md");
  const { workflow, runJob, run, fake } = await followManual(node, console.log);
  say("Pushing this workflow to the fake GitHub");
  console.log(workflow);
  const { output, result, runnerName, queuedAt, finishedAt = 0 } = await runJob();
  say(`GitHub's runner took it in the pod ${runnerName}, and the step printed:`);
  console.log(output);
  say(`The job ${result}, ${((finishedAt - queuedAt) / 1000).toFixed(1)} s after it was queued`);
  await run("get pods");
  await run("kubectl delete");
  say(`Left at GitHub: ${fake.runners().length} runners and ${fake.scaleSets().length} scale sets`);
  process.exitCode = result === "succeeded" ? 0 : 1;
} catch (error) {
  console.error(await node.report(), error);
  process.exitCode = 1;
}
await node.stop();
process.exit();
