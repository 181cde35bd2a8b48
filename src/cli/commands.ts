import type { Command } from "./command.ts";

export interface CommandEntry {
  /** One word, or two for a subcommand such as "state list". */
  readonly name: string;
  readonly summary: string;
  /** Absent for a group that is nothing but its subcommands. */
  readonly load?: () => Promise<Command>;
}

function entry(name: string, summary: string, load?: () => Promise<{ command: Command }>): CommandEntry {
  return load ? { name, summary, load: async () => (await load()).command } : { name, summary };
}

/** Help lists these first, and the rest by name. */
export const MAIN_COMMANDS: readonly string[] = ["init", "validate", "plan", "apply", "verify", "destroy"];

export const COMMANDS: readonly CommandEntry[] = [
  entry("version", "Show the version", () => import("./commands/version.ts")),
];

const NO_CLOUD = "Stemform does not work with HCP Terraform.";
const USE_TOKEN = "For a private registry, set TF_TOKEN_<host> or add a credentials block to the CLI configuration.";

/** Terraform's and OpenTofu's commands that we lack, each with a way forward. */
export const REFUSED_COMMANDS: ReadonlyMap<string, string> = new Map([
  ["test", "Run .tftest.hcl files with Terraform or OpenTofu. To check what is deployed, use verify blocks."],
  ["login", `${NO_CLOUD} ${USE_TOKEN}`],
  ["logout", `${NO_CLOUD} Stemform stores no credentials.`],
  ["stacks", NO_CLOUD],
  ["push", NO_CLOUD],
  ["query", "Run .tfquery.hcl files with Terraform, and add the import blocks that it finds."],
  ["modules", 'The installed modules are listed in .terraform/modules/modules.json, which "stemform init" writes.'],
  ["metadata", "Stemform has the functions of both Terraform and OpenTofu; ask either for their signatures."],
  ["env", 'Use "stemform workspace".'],
  ["0.12upgrade", 'Use "stemform fmt -upgrade".'],
]);
