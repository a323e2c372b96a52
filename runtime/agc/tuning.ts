import { restartWith } from "../process/restart.ts";

// Left alone, V8 sizes its heap by the machine, and lets garbage grow to several times what the AGC holds.
const FLAGS = ["--max-semi-space-size=4", "--heap-growing-percent=40"];

// Left alone, glibc keeps the buffers that a burst has freed, in an arena for each thread.
const ALLOCATOR = { MALLOC_ARENA_MAX: "2", MALLOC_MMAP_THRESHOLD_: "65536", MALLOC_TOP_PAD_: "0" };

restartWith(FLAGS, { ...ALLOCATOR, ...process.env });
