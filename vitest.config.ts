import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

const SLOW = /\/test\/(aws\/|examples\/|simulator\/|differential\/(graphs|plugins))/;

/** On a new machine vitest orders files by size, which leaves a short, slow one running alone at the end. */
class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification): number => (SLOW.test(moduleId) ? 0 : 1);
    return (await super.sort(files)).toSorted((left, right) => rank(left) - rank(right));
  }
}

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: ["test/rig/global-setup.ts"],
    sequence: { sequencer: SlowFirst },
    // The default of one worker fewer than the cores would run a two-core machine at half speed.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    // Most tests start real processes, and may share two cores with others.
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
});
