// `npm test`: sets up whatever a fresh clone lacks, then runs vitest with the given arguments.
import { enterCheckout, run } from "./set-up.mjs";

enterCheckout();
run(process.execPath, "scripts/install-tools.mjs");
run(process.execPath, "node_modules/vitest/vitest.mjs", "run", ...process.argv.slice(2));
