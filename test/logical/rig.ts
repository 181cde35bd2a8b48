import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { type Files, project, STEMFORM, variableFlags } from "../rig/project.ts";
import type { Hosts } from "../rig/sshd.ts";
import { tool } from "../rig/tools.ts";

export const TOOLS = ["terraform", "tofu", "stemform"] as const;
export type Tool = (typeof TOOLS)[number];

export const REQUIRED = `terraform {
  required_providers {
    logical = { source = "terraform.local/stemform/logical" }
  }
}
`;

export function providerFor({ user, privateKeyPath, hosts }: Hosts, more = "") {
  return `${REQUIRED}
provider "logical" {
  user        = "${user}"
  port        = ${hosts[0].port}
  private_key = file("${privateKeyPath}")
  ${more}
}
`;
}

let home: Promise<string> | undefined;

/** A home folder into which `export-provider` has written, with no argument. */
export function exportedHome() {
  home ??= (async () => {
    const folder = mkdtempSync(join(process.env.STEMFORM_TEST_FOLDER ?? "", "home-"));
    await (await project()).ok("export-provider", { env: { HOME: folder } });
    return folder;
  })();
  return home;
}

/** No mirror is named, so the tools look where they do unasked. The provider's own host name is never looked up. */
const CLI_CONFIGURATION = ["terraform.local", "registry.terraform.io", "registry.opentofu.org"]
  .map((host) => `host "${host}" { services = {} }\n`)
  .join("");

/** A project that one of the three tools has initialised. The stock tools keep their TLS to the plugin on. */
export async function under(first: Tool, files: Files) {
  const folder = await project({ ...files, "cli.tfrc": CLI_CONFIGURATION });
  Object.assign(folder.env, { HOME: await exportedHome(), TF_CLI_CONFIG_FILE: folder.path("cli.tfrc"), GOGC: "400" });
  let current = first;

  const start = (command: string, flags: readonly string[] = [], detached = false) => {
    const args = [command, "-no-color", ...flags];
    return current === "stemform"
      ? folder.start(process.execPath, [STEMFORM, ...args], { input: "", detached })
      : folder.start(tool(current) ?? current, args, { input: "", detached });
  };
  /** `text` is all that it printed, on one line, since the stock tools wrap their messages. */
  const run = async (command: string, ...flags: string[]) => {
    const result = await start(command, flags).result;
    const completed = (what: string) =>
      [...result.stdout.matchAll(new RegExp(`^(.+?): ${what} complete after `, "gm"))].map(([, name]) => name).sort();
    return {
      ...result,
      text: `${result.stdout}${result.stderr}`.replace(/\s+/g, " "),
      created: completed("Creation"),
      deleted: completed("Destruction"),
    };
  };
  const ok = async (command: string, ...flags: string[]) => {
    const result = await run(command, ...flags);
    if (result.code !== 0)
      throw new Error(`${current} ${command} exited with ${result.code}:\n${result.stdout}${result.stderr}`);
    return result;
  };
  const applying = (variables: Record<string, unknown>) => ["-auto-approve", ...variableFlags(variables)];

  /** The attributes of each `logical_mutate` in state, by name and key, such as "worker.a". */
  function mutations(): Record<string, Record<string, unknown>> {
    const resources: { type: string; name: string; instances: { index_key?: string; attributes: object }[] }[] =
      folder.state().resources;
    return Object.fromEntries(
      resources
        .filter(({ type }) => type === "logical_mutate")
        .flatMap(({ name, instances }) =>
          instances.map(({ index_key: key, attributes }) => [key ? `${name}.${key}` : name, attributes]),
        ),
    );
  }

  await ok("init");
  return {
    folder,
    start,
    run,
    ok,
    apply: (variables = {}, ...flags: string[]) => ok("apply", ...applying(variables), ...flags),
    tryApply: (variables = {}, ...flags: string[]) => run("apply", ...applying(variables), ...flags),
    /** Its code is 0 for an empty plan, and 2 for one with changes. */
    plan: (variables = {}, ...flags: string[]) =>
      run("plan", "-detailed-exitcode", ...variableFlags(variables), ...flags),
    switchTo(next: Tool) {
      current = next;
    },
    mutations,
    /** The state, and the records in it decoded. */
    stateText: () =>
      [
        folder.read("terraform.tfstate"),
        ...Object.values(mutations()).map(({ record }) => Buffer.from(String(record), "base64").toString()),
      ].join("\n"),
  };
}
