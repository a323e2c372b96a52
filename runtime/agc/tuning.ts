import { restartWith } from "../process/restart.ts";

// Left alone, V8 sizes its heap by the machine, and lets garbage grow to several times what the AGC holds.
restartWith(["--max-semi-space-size=4", "--heap-growing-percent=40"]);
