// `npm test`: sets up whatever a fresh clone lacks, then runs the quick suites. With --slow it runs the others, and any
// other arguments go to vitest, to choose among them all.
import { enterCheckout, run } from "./set-up.mjs";

/** Paths under test/ that start with these: real hosts, servers and clusters, and generated cases. */
const SLOW = [
  ...["aws/", "crash/", "differential/", "examples/", "logical/", "provisioning/", "scale/", "simulator/"],
  ...["transports/", "state/azurerm", "state/gcs", "state/pg", "state/s3"],
].map((path) => `test/${path}`);

const given = process.argv.slice(2);
const quick = SLOW.map((path) => `--exclude=${path}${path.endsWith("/") ? "**" : "*"}`);
const chosen = given.length === 0 ? quick : given.flatMap((word) => (word === "--slow" ? SLOW : word));

enterCheckout();
run(process.execPath, "scripts/install-tools.mjs");
run(process.execPath, "node_modules/vitest/vitest.mjs", "run", ...chosen);
