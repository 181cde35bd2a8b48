// Runs the differential tests with many more generated cases than `npm run test:slow` does, and with a fresh seed.
// FUZZ_SEED repeats a run, the other FUZZ_ variables set its length, and arguments choose test files.
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

const env = {
  FUZZ_SEED: String(1 + Math.floor(Math.random() * 1e9)),
  FUZZ_EXPRESSIONS: "20000",
  FUZZ_GRAPHS: "500",
  FUZZ_ROLLOUTS: "2000",
  FUZZ_HISTORIES: "10000",
  FUZZ_ROUNDS: "1000",
  FUZZ_JOINS: "1000",
  FUZZ_STAGED: "100",
  FUZZ_MANGLED: "20000",
  FUZZ_CRASHES: "200",
  FUZZ_SCRIPTS: "100",
  // With its oracle skipped, the run would pass having compared nothing.
  REQUIRE_TOOLS: "1",
  ...process.env,
};
const filters =
  process.argv.length > 2
    ? process.argv.slice(2)
    : ["test/differential", "test/simulator", "test/rollout/histories", "test/syntax/mangled", "test/crash"];
console.log(`FUZZ_SEED=${env.FUZZ_SEED}`);
const { status } = spawnSync(process.execPath, [fileURLToPath(new URL("test.mjs", import.meta.url)), ...filters], {
  env,
  stdio: "inherit",
});
process.exit(status ?? 1);
