import type { Command } from "./command.ts";
import { withJsonOutput } from "./json-output.ts";

export interface CommandEntry {
  /** One word, or two for a subcommand such as "state list". */
  readonly name: string;
  readonly summary: string;
  /** Absent for a group that is nothing but its subcommands. */
  readonly load?: () => Promise<Command>;
}

function entry(name: string, summary: string, load?: () => Promise<{ command: Command }>): CommandEntry {
  return load ? { name, summary, load: async () => withJsonOutput(name, (await load()).command) } : { name, summary };
}

/** Help lists these first, and the rest by name. */
export const MAIN_COMMANDS: readonly string[] = ["init", "validate", "plan", "apply", "verify", "destroy"];

export const COMMANDS: readonly CommandEntry[] = [
  entry("init", "Install modules and providers, and set up the backend", () => import("./commands/init.ts")),
  entry("get", "Install or update modules", () => import("./commands/get.ts")),
  entry("modules", "Show the modules that the configuration calls", () => import("./commands/modules.ts")),
  entry("providers", "Show the providers that the configuration needs", () => import("./commands/providers.ts")),
  entry("providers lock", "Record checksums for other platforms", () => import("./commands/providers-lock.ts")),
  entry("providers mirror", "Copy the providers into a mirror", () => import("./commands/providers-mirror.ts")),
  entry("providers schema", "Print the providers' schemas as JSON", () => import("./commands/providers-schema.ts")),
  entry("export-provider", "Install the logical provider for Terraform", () => import("./commands/export-provider.ts")),
  entry("validate", "Check the configuration", () => import("./commands/validate.ts")),
  entry("plan", "Show what an apply would do", () => import("./commands/plan.ts")),
  entry("apply", "Create, change and provision", () => import("./commands/apply.ts")),
  entry("verify", "Run the checks against what exists", () => import("./commands/verify.ts")),
  entry("run", "Run a provisioner that has when = manual", () => import("./commands/run.ts")),
  entry("destroy", "Undo the runs and destroy the resources", () => import("./commands/destroy.ts")),
  entry("test", "Run the module's .tftest.hcl files", () => import("./commands/test.ts")),
  entry("refresh", "Bring the state up to date with what exists", () => import("./commands/refresh.ts")),
  entry("import", "Take over an existing object", () => import("./commands/import.ts")),
  entry("output", "Print the outputs", () => import("./commands/output.ts")),
  entry("show", "Show the state or a saved plan", () => import("./commands/show.ts")),
  entry("fmt", "Format the configuration", () => import("./commands/fmt.ts")),
  entry("console", "Evaluate expressions", () => import("./commands/console.ts")),
  entry("inventory", "Print the hosts for Ansible", () => import("./commands/inventory.ts")),
  entry("state", "Inspect and edit the state"),
  entry("state list", "List instances and runs", () => import("./commands/state-list.ts")),
  entry("state show", "Show one instance or run", () => import("./commands/state-show.ts")),
  entry("state identities", "Print the instances' identities as JSON", () => import("./commands/state-identities.ts")),
  entry("state mv", "Move something to a new address", () => import("./commands/state-mv.ts")),
  entry("state rm", "Forget instances without destroying them", () => import("./commands/state-rm.ts")),
  entry("state pull", "Print the state", () => import("./commands/state-pull.ts")),
  entry("state push", "Replace the state with a file", () => import("./commands/state-push.ts")),
  entry(
    "state replace-provider",
    "Hand resources over to another provider",
    () => import("./commands/state-replace-provider.ts"),
  ),
  entry("workspace", "Keep several states for one configuration"),
  entry("workspace list", "List the workspaces", () => import("./commands/workspace-list.ts")),
  entry("workspace show", "Show the selected workspace", () => import("./commands/workspace-show.ts")),
  entry("workspace new", "Make a workspace", () => import("./commands/workspace-new.ts")),
  entry("workspace select", "Select a workspace", () => import("./commands/workspace-select.ts")),
  entry("workspace delete", "Delete a workspace", () => import("./commands/workspace-delete.ts")),
  entry("force-unlock", "Remove a stale lock from the state", () => import("./commands/force-unlock.ts")),
  entry("taint", "Mark an instance to be replaced, or a run to be repeated", () => import("./commands/taint.ts")),
  entry("untaint", "Remove that mark", () => import("./commands/untaint.ts")),
  entry("logs", "Print what a run or a check printed", () => import("./commands/logs.ts")),
  entry("report", "Write an HTML report of the last apply", () => import("./commands/report.ts")),
  entry("graph", "Print the order of the blocks, as DOT or Mermaid", () => import("./commands/graph.ts")),
  entry("ssh", "Open a shell on an instance", () => import("./commands/ssh.ts")),
  entry("exec", "Run a command on a group of instances", () => import("./commands/exec.ts")),
  entry("metadata", "Describe the language, for editors and other tools"),
  entry(
    "metadata functions",
    "Print the functions' signatures as JSON",
    () => import("./commands/metadata-functions.ts"),
  ),
  entry("completion", "Print a script for shell completion", () => import("./commands/completion.ts")),
  entry("version", "Show the version", () => import("./commands/version.ts")),
];

export const ALIASES: ReadonlyMap<string, string> = new Map([
  ["state ls", "state list"],
  ["state move", "state mv"],
  ["state remove", "state rm"],
]);

const NO_CLOUD = "Stemform does not work with HCP Terraform.";
const USE_TOKEN = "For a private registry, set TF_TOKEN_<host> or add a credentials block to the CLI configuration.";

/** Terraform's and OpenTofu's commands that we lack, each with a way forward. */
export const REFUSED_COMMANDS: ReadonlyMap<string, string> = new Map([
  ["login", `${NO_CLOUD} ${USE_TOKEN}`],
  ["logout", `${NO_CLOUD} Stemform stores no credentials.`],
  ["stacks", NO_CLOUD],
  ["push", NO_CLOUD],
  ["query", "Run .tfquery.hcl files with Terraform, and add the import blocks that it finds."],
  ["env", 'Use "stemform workspace".'],
  ["0.12upgrade", 'Use "stemform fmt -upgrade".'],
]);
