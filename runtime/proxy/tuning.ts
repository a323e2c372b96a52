import { restartWith } from "../process/restart.ts";

// Node's defaults suit a program with a large heap and heavy JavaScript, and would nearly double the proxy's memory.

const FLAGS = [
  "--max-semi-space-size=1",
  // The middle-tier compiler, kept to hot code and the main thread, gives the top tier's speed here.
  "--max-opt=2",
  "--invocation-count-for-maglev=4000",
  "--single-threaded",
  // Leaves the bundled public roots unparsed. The proxy verifies no server.
  "--use-openssl-ca",
];

const ENVIRONMENT = {
  // Threads for name lookups.
  UV_THREADPOOL_SIZE: "32",
  // Each TLS socket has a 64 KiB input buffer and mostly uses one page of it. Fresh pages cost nothing until touched.
  MALLOC_MMAP_THRESHOLD_: "65536",
  MALLOC_TOP_PAD_: "0",
  MALLOC_TRIM_THRESHOLD_: "4194304",
};

const { NODE_EXTRA_CA_CERTS: _, ...inherited } = process.env;
restartWith(FLAGS, { ...ENVIRONMENT, ...inherited });
