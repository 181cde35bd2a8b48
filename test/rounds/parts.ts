import { type Project, variableFlags } from "../rig/project.ts";

/** A run that finds out `var.names`, so that they are unknown whenever it is due. */
export function discovery(extra = "") {
  return `
    variable "names" { default = "a,b" }
    provisioner "local-exec" "discover" {
      command = "echo discover >> log; printf %s '\${var.names}' > $STEMFORM_OUTPUT/names"
      ${extra}
    }
    locals { names = toset(compact(split(",", provisioner.discover.output["names"]))) }
  `;
}

/** The arguments of a run that notes itself and its undo in the log. */
export function noting(what: string) {
  return `
    command = "echo run ${what} >> log"
    destroy { command = "echo undo ${what} >> log" }`;
}

/** What was logged since the last call. */
export function takeLog(folder: Project) {
  const lines = folder.exists("log") ? folder.read("log").split("\n").filter(Boolean) : [];
  folder.write({ log: null });
  return lines;
}

export async function planOf(folder: Project, variables: Record<string, unknown> = {}, ...flags: string[]) {
  const { stdout } = await folder.ok(["plan", "-out=saved", ...variableFlags(variables), ...flags]);
  const json = JSON.parse((await folder.ok("show -json saved")).stdout);
  const deferred = Object.fromEntries(
    (json.deferred_changes ?? []).map(({ reason, resource_change }) => [resource_change.address, reason]),
  );
  return { text: flowing(stdout), json, deferred };
}

export function flowing(text: string) {
  return text.replace(/[│\s]+/g, " ");
}

export async function stateList(folder: Project) {
  return (await folder.ok("state list")).stdout.split("\n").filter(Boolean);
}

export function roundsIn({ stdout }: { stdout: string }) {
  return 1 + (stdout.match(/^Round \d+:/gm)?.length ?? 0);
}
