import { resolve } from "node:path";
import { initialiseBackend } from "../../backends/initialise.ts";
import { currentWorkspace } from "../../backends/workspace.ts";
import type { Module } from "../../config/model.ts";
import { type Diagnostics, fail, hasErrors } from "../../diagnostics/diagnostic.ts";
import { isDirectory, namesIn } from "../../install/files.ts";
import { createInstaller } from "../../install/installer.ts";
import { redactAddresses } from "../../install/modules/source.ts";
import { LOCK_FILE } from "../../install/providers/lock-file.ts";
import { collectRequirements } from "../../install/providers/requirements.ts";
import { installProviders } from "../../install/providers.ts";
import type { State } from "../../state/model.ts";
import { defineCommand, type Invocation } from "../command.ts";
import type { FlagSet } from "../flags.ts";
import { INIT_SUCCESS, type InstallReporter, installReporter } from "../install-reporter.ts";
import { loadInstalling } from "../module-installation.ts";
import {
  FOLDING_FLAGS,
  INPUT_FLAGS,
  LOCK_FLAGS,
  lockTimeoutMs,
  REMOTE_VERSION_FLAGS,
  TEST_FLAGS,
  VARIABLE_FLAGS,
} from "../shared-flags.ts";
import { testFilesOf, toleratingTests } from "../test-needs.ts";

const NO_STATE_STORE = "Stemform has no state_store. Use a backend block.";

const FLAGS = {
  upgrade: { kind: "boolean", help: "Choose the newest allowed modules and providers again." },
  "plugin-dir": { kind: "list", value: "DIR", help: "Take providers only from this folder. May be repeated." },
  lockfile: { kind: "string", value: "readonly", help: "Check providers against the lock file, and never change it." },
  "migrate-registry": {
    kind: "boolean",
    help: "Move the lock file from HashiCorp's registry to OpenTofu's, keeping its versions.",
  },
  get: { kind: "boolean", default: true, help: "Do not install modules." },
  backend: { kind: "boolean", default: true, help: "Leave the backend as it is, and do not read the state." },
  "backend-config": { kind: "list", value: "FILE|NAME=VALUE", help: "Add to the backend's settings. May be repeated." },
  "migrate-state": { kind: "boolean", help: "Copy the state to a backend whose settings have changed." },
  reconfigure: { kind: "boolean", help: "Use the changed backend without copying the state to it." },
  "force-copy": { kind: "boolean", help: "Like -migrate-state, without asking." },
  ...LOCK_FLAGS,
  ...INPUT_FLAGS,
  ...VARIABLE_FLAGS,
  "from-module": {
    kind: "string",
    value: "SOURCE",
    help: "First copy this module into the folder, which must be empty.",
  },
  json: { kind: "boolean", help: "Print one JSON object a line, and ask nothing." },
  ...FOLDING_FLAGS,
  ...TEST_FLAGS,
  ...REMOTE_VERSION_FLAGS,
  "enable-pluggable-state-storage-experiment": { kind: "refused", reason: NO_STATE_STORE },
  "create-default-workspace": { kind: "refused", reason: NO_STATE_STORE },
} as const satisfies FlagSet;

export const command = defineCommand({
  description: "Installs the modules and providers that the configuration needs, and sets up its backend.",
  flags: FLAGS,
  examples: [
    ["stemform init", "Prepare this folder, keeping the locked provider versions"],
    ["stemform init -upgrade", "Move to the newest versions that the constraints allow"],
    ["stemform init -plugin-dir=/opt/plugins", "Install providers without a network"],
  ],
  async run(invocation) {
    const { flags, terminal, workingDirectory } = invocation;
    const reporter = await installReporter(terminal, flags.json, invocation.jsonCopy);
    checkFlags(invocation);
    const source = flags["from-module"];
    if (source) {
      reporter.stage("copying_configuration_message", `Copying configuration from "${redactAddresses(source)}"...`);
      const { copyModule } = await import("../../install/modules/copy.ts");
      await copyModule(source, createInstaller(invocation, reporter)).finally(reporter.clear);
    }
    if (!namesIn(workingDirectory).some((name) => /^[^.#].*\.(tf|tofu)(\.json)?$/.test(name))) {
      const text = "Stemform initialized in an empty directory! Write a .tf file here, then run init again.";
      reporter.stage("output_init_empty_message", text);
      return 0;
    }
    const diagnostics: Diagnostics = [];
    try {
      await initialise(invocation, reporter, diagnostics);
    } finally {
      reporter.clear();
      terminal.diagnostics(diagnostics);
    }
    if (hasErrors(diagnostics)) return 1;
    reporter.stage(INIT_SUCCESS, "\nStemform has been successfully initialized!");
    if (!invocation.automated && !flags.json) terminal.print('Run "stemform plan" to see what would change.');
    return 0;
  },
});

function checkFlags({ flags, workingDirectory }: Invocation<typeof FLAGS>): void {
  if (flags.lockfile !== undefined && flags.lockfile !== "readonly") {
    fail("Invalid option value", `-lockfile takes only "readonly", not "${flags.lockfile}".`);
  }
  if (flags.lockfile && flags.upgrade) fail("Conflicting options", "-upgrade cannot be used with -lockfile=readonly.");
  if (flags.lockfile && flags["migrate-registry"]) {
    fail("Conflicting options", "-migrate-registry cannot be used with -lockfile=readonly.");
  }
  if (flags.reconfigure && (flags["migrate-state"] || flags["force-copy"])) {
    fail("Conflicting options", "-reconfigure cannot be used with -migrate-state or -force-copy.");
  }
  const missing = flags["plugin-dir"].find((directory) => !isDirectory(resolve(workingDirectory, directory)));
  if (missing !== undefined) fail("Invalid option value", `-plugin-dir names ${missing}, which is not a folder.`);
}

async function initialise(
  invocation: Invocation<typeof FLAGS>,
  reporter: InstallReporter,
  diagnostics: Diagnostics,
): Promise<void> {
  const { flags, workingDirectory } = invocation;
  const installer = createInstaller(invocation, reporter);
  if (flags.get && flags.upgrade) reporter.stage("upgrading_modules_message", "Upgrading modules...");
  else if (flags.get) reporter.stage("initializing_modules_message", "Initializing modules...");
  const mode = flags.get ? (flags.upgrade ? "all" : "missing") : "none";
  const testFiles = testFilesOf(invocation);
  const { root, withTests } = await loadInstalling(invocation, installer, mode, testFiles, diagnostics);
  if (hasErrors(diagnostics)) return;
  if (flags.backend) reporter.stage("initializing_backend_message", "Initializing the backend...");
  const state = flags.backend ? await setUpBackend(invocation, root.module, reporter) : undefined;
  reporter.stage("initializing_provider_plugin_message", "Initializing provider plugins...");
  const options = {
    upgrade: flags.upgrade,
    readonlyLockFile: flags.lockfile === "readonly",
    moveToOpenTofu: flags["migrate-registry"],
    pluginDirectories: flags["plugin-dir"].map((directory) => resolve(workingDirectory, directory)),
  };
  const lockFile = await toleratingTests(withTests ? testFiles : [], diagnostics, (tests, own) => {
    const lacksTests = tests.length < testFiles.length;
    const requirements = collectRequirements(withTests && !lacksTests ? withTests : root, state);
    return installProviders(installer, requirements, { ...options, keepUnrequired: !state || lacksTests }, own);
  });
  if (lockFile === "created") reporter.line(`\nThe chosen versions are in ${LOCK_FILE}. Commit it to keep them.`);
  if (lockFile === "changed") reporter.line(`\n${LOCK_FILE} has changed. Review it, and commit it.`);
}

async function setUpBackend(
  invocation: Invocation<typeof FLAGS>,
  module: Module,
  reporter: InstallReporter,
): Promise<State> {
  const { flags, terminal, workingDirectory, dataDirectory, environment } = invocation;
  const confirm = async (question: string, choices: string): Promise<boolean | undefined> => {
    const answer = await terminal.ask(question, choices);
    return answer === undefined ? undefined : answer.trim() === "yes";
  };
  const backend = await initialiseBackend({
    module,
    workingDirectory,
    dataDirectory,
    environment,
    backendConfig: [...flags["backend-config"]],
    migrateState: flags["migrate-state"] || flags["force-copy"],
    reconfigure: flags.reconfigure,
    forceCopy: flags["force-copy"],
    lock: flags.lock,
    lockTimeoutMs: lockTimeoutMs(flags),
    confirm: invocation.input && !flags.json ? confirm : undefined,
    report: reporter.line,
    notice: (text) => terminal.notice(text),
  });
  return backend.read(currentWorkspace(dataDirectory, environment));
}
