import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: ["test/rig/global-setup.ts"],
    // The default of one worker fewer than the cores would run a two-core machine at half speed.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    // Most tests start real processes, and may share two cores with others.
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
});
