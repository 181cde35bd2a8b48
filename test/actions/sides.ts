import { expect } from "vitest";
import { type Files, Project, type Result } from "../rig/project.ts";
import { tool } from "../rig/tools.ts";

/** An action that adds a line to the file "log". `line` is the inside of a template. */
export function noting(name: string, line: string, meta = "", after = "") {
  return `
    action "local_command" "${name}" {
      ${meta}
      config {
        command   = "sh"
        arguments = ["-c", "echo ${line} >> log${after}"]
      }
    }`;
}

export function trigger(events: string, actions: string, more = "") {
  const references = actions.split(" ").map((name) => `action.local_command.${name}`);
  return `action_trigger {
    events  = [${events}]
    actions = [${references.join(", ")}]
    ${more}
  }`;
}

export async function initialised(files: Files) {
  const folder = new Project();
  folder.write(files);
  await folder.ok(["init", `-plugin-dir=${tool("plugins")}`]);
  return folder;
}

/** The lines of "log" since the last call. */
export function takeLog(folder: Project) {
  const lines = folder.exists("log") ? folder.read("log").trim().split("\n") : [];
  folder.write({ log: null });
  return lines;
}

export function messagesOf({ stdout }: Result) {
  return stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

const sorted = (items: unknown[]) =>
  items
    .map((item) => JSON.stringify(item))
    .sort()
    .map((text) => JSON.parse(text));

/** What a stream says of actions. Messages of different resources may interleave, so each has a list of its own. */
function actionMessages(result: Result) {
  const messages = messagesOf(result);
  const byCaller: Record<string, unknown[]> = {};
  for (const { type, hook, "@message": text } of messages) {
    if (!type.startsWith("action_")) continue;
    const caller = hook.lifecycle?.resource.addr ?? hook.action.addr;
    byCaller[caller] = [...(byCaller[caller] ?? []), { type, hook, text }];
  }
  const summary = messages.findLast(({ type }) => type === "change_summary");
  return {
    byCaller,
    planned: sorted(messages.filter(({ invocation }) => invocation).map((each) => [each["@message"], each.invocation])),
    summary: result.code === 1 ? undefined : [summary["@message"], summary.changes.action_invocation || 0],
  };
}

/** The `action` blocks of a plan, with the comments above them. */
function actionBlocks(plan: string) {
  return plan.match(/^ +# (Actions to be|\S*action\.).*$|^ {4}action "[\s\S]*?^ {4}}$|^Plan: .*/gm) ?? [];
}

/** The same configuration under Stemform and under Terraform. */
export async function sides(files: Files) {
  const stock = new Project();
  stock.write(files);
  const [ours] = await Promise.all([initialised(files), stock.stock("terraform", "init")]);
  const runners = [
    { folder: ours, run: (args: string[]) => ours.run(args) },
    { folder: stock, run: (args: string[]) => stock.stock("terraform", args) },
  ];
  let refusal = "";
  const take = async ({ folder, run }: (typeof runners)[number], flags: string[]) => {
    const planned = await run(["plan", "-json", "-detailed-exitcode", "-out=plan", ...flags]);
    if (planned.code === 1) {
      refusal += planned.stdout;
      return { planned: 1, log: takeLog(folder) };
    }
    const [json, text] = await Promise.all([run(["show", "-json", "plan"]), run(["show", "-no-color", "plan"])]);
    const { action_invocations, configuration, applyable, complete, resource_changes } = JSON.parse(json.stdout);
    const applied = await run(["apply", "-json", "plan"]);
    const resources = folder.exists("terraform.tfstate") ? folder.state().resources : [];
    return {
      planned: planned.code,
      // Terraform lists them in the order in which it happened to plan them.
      plan: {
        invocations: sorted(action_invocations ?? []),
        applyable,
        complete,
        actions: configuration.root_module.actions,
      },
      changes: resource_changes?.map(({ address, change }) => [address, change.actions]),
      blocks: actionBlocks(text.stdout),
      planStream: actionMessages(planned),
      applied: applied.code,
      applyStream: actionMessages(applied),
      state: sorted(resources.map(({ name, instances }) => [name, instances.map((each) => each.status)])),
      log: takeLog(folder),
    };
  };
  return {
    write(changed: Files) {
      for (const { folder } of runners) folder.write(changed);
    },
    /** Plans and applies with both, expects the same of them, and gives what Terraform did. */
    async step(flags: string[] = [], { ordered = true } = {}) {
      refusal = "";
      const [actual, expected] = await Promise.all(runners.map((runner) => take(runner, flags)));
      for (const { log, blocks } of ordered ? [] : [actual, expected]) {
        log.sort();
        blocks?.sort();
      }
      expect(actual, refusal).toEqual(expected);
      return expected;
    },
    async refused(text: string) {
      this.write({ "main.tf": text });
      const results = await Promise.all(runners.map(({ run }) => run(["plan", "-no-color"])));
      expect(
        results.map(({ code }) => code),
        text,
      ).toEqual([1, 1]);
      return results[0].stderr;
    },
  };
}
