import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: ["test/rig/global-setup.ts"],
    // Most tests start real processes, and may share two cores with others.
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
});
