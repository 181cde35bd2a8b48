// What the commands `providers lock` and `providers mirror` share.
import { loadOptions } from "../api/configuration.ts";
import { type Diagnostics, fail, throwIfErrors } from "../diagnostics/diagnostic.ts";
import type { InstallationMethod } from "../install/cli-config.ts";
import { createInstaller } from "../install/installer.ts";
import { PLATFORM } from "../install/place.ts";
import type { PlatformJob } from "../install/providers/platforms.ts";
import { collectRequirements, type Requirement } from "../install/providers/requirements.ts";
import type { Invocation } from "./command.ts";
import type { FlagSet } from "./flags.ts";
import { installReporter } from "./install-reporter.ts";
import { variableFlags } from "./operation.ts";
import { TEST_FLAGS, VARIABLE_FLAGS } from "./shared-flags.ts";
import { loadWithTests, testFilesOf, toleratingTests } from "./test-needs.ts";

export const PLATFORM_FLAGS = {
  platform: { kind: "list", value: "OS_ARCH", help: "A platform to fetch for, in place of this one. May be repeated." },
  ...VARIABLE_FLAGS,
  ...TEST_FLAGS,
} as const satisfies FlagSet;

/** Gives `work` the providers that the configuration requires, and shows the warnings that it leaves. */
export async function withPlatforms<T>(
  invocation: Invocation<typeof PLATFORM_FLAGS>,
  method: InstallationMethod,
  work: (requirements: Requirement[], job: PlatformJob) => Promise<T>,
): Promise<T> {
  const { flags, terminal } = invocation;
  const invalid = flags.platform.find((platform) => !/^[a-z0-9]+_[a-z0-9]+$/.test(platform));
  if (invalid !== undefined) {
    fail("Invalid target platform", `-platform takes a system and a processor, such as linux_amd64, not "${invalid}".`);
  }
  const diagnostics: Diagnostics = [];
  const loading = loadOptions(invocation, { variableFlags: variableFlags(invocation) });
  const reporter = await installReporter(terminal);
  const platforms = flags.platform.length > 0 ? [...new Set(flags.platform)] : [PLATFORM];
  const installer = createInstaller(invocation, reporter);
  try {
    return await toleratingTests(testFilesOf(invocation), diagnostics, (tests, own) => {
      const problems: Diagnostics = [];
      const { root } = loadWithTests(loading, tests, problems);
      throwIfErrors(problems);
      own.push(...problems);
      return work(collectRequirements(root), { installer, method, platforms, diagnostics: own });
    });
  } finally {
    reporter.clear();
    terminal.diagnostics(diagnostics);
  }
}
