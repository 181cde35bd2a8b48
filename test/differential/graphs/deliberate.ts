import { isDeepStrictEqual } from "node:util";
import type { Document } from "../harness-normalise.ts";
import type { Step } from "./model.ts";
import type { Waits } from "./order.ts";
import { NO_STATE, type Outcome, objectsOf, type StateFile } from "./outcome.ts";

interface Setting {
  step: Step;
  previous: { step: Step; outcome: Outcome } | undefined;
  before: StateFile;
  theirs: Outcome;
  ours: Outcome;
  required: Waits;
  /** With the waits that tie the instances of a module together. */
  allowed: Waits;
}

const EXTRA_WAIT = /^order: .* also waits for/;
const AFTERMATH = /^(objects|outputs|effects)/;
/** A destroy-time provisioner also fails on the key of an instance that was made under the other kind of repetition. */
const PROVISIONERS_ONLY = /^((local-exec provisioner error|Reference to "(each|count)" in).*\n?)*$/;
/** Two spaces before the file's name: the error belongs to no resource. */
const MISSING_INSTANCE = /^(Invalid index|Error in function call .* with an empty list).* {2}\S+\.tf$/;

function rootOutputsOf({ files }: Step) {
  return Object.entries(files).flatMap(([name, text]) => (name.includes("/") ? [] : (text.match(/^output /gm) ?? [])))
    .length;
}

function blockOf({ files }: Step, header: string) {
  return new RegExp(`^${header} \\{[^]*?^\\}`, "m").exec(Object.values(files).join("\n"))?.[0] ?? "";
}

function isPartial({ targets, excludes }: Step) {
  return targets.length + excludes.length > 0;
}

function isPartlyUnknown(change: Document) {
  return JSON.stringify(change?.after_unknown ?? false).includes("true");
}

/** Whether a plain plan in place of this step would be empty. */
function isSettled({ step, previous }: Setting) {
  if (previous?.outcome.verdict !== "ok" || previous.step.destroy || isPartial(previous.step)) return false;
  if (previous.step.refresh === "only") return false;
  return step.edits.length + step.taint.length === 0 && isDeepStrictEqual(step.files, previous.step.files);
}

/** The module instance in `old` that has gained or lost the key 0 in `address`. */
function rekeyedModule(old: string, address: string) {
  const [before, after] = [old, address].map((text) => text.split("."));
  const at = before.findIndex((part, index) => part !== after[index]);
  const rekeyed = before[at - 1] === "module" && before[at].replace("[0]", "") === after[at].replace("[0]", "");
  return rekeyed && before.slice(0, at + 1).join(".");
}

/** OpenTofu's root outputs do not wait for what lies behind a resource that has nothing to do. */
function isOutputBehindIdleBlock(line: string, { step, required }: Setting) {
  const name = /^outputs ([^ :]+)/.exec(line)?.[1];
  const block = blockOf(step, `output "${name}"`);
  const written = [...required.keys()].map((label) => label.replace(/\[.*/, ""));
  return block.match(/terraform_data\.\w+/g)?.some((label) => !written.includes(`write ${label}`)) ?? false;
}

/** OpenTofu stores no dependency on `a[0]` if that changes only in another instance of the module. */
function isDependencyLostToNeighbour(line: string, { step, required }: Setting) {
  const [, module, ...lists] =
    /^objects (\S+)\.terraform_data\S+ dependencies: OpenTofu (.*), Stemform (.*)$/.exec(line) ?? [];
  const [theirs, ours]: string[][] = lists.map((text) => (text === "undefined" ? [] : JSON.parse(text)));
  if (!module?.includes("[") || !theirs.every((label) => ours.includes(label))) return false;
  const text = Object.values(step.files).join();
  return [...required.keys()].some((label) => {
    const [, neighbour, instance] = /^write (\S+)\.(terraform_data\S+\])$/.exec(label) ?? [];
    const block = `${neighbour}.${instance}`.replace(/\[.*?\]/g, "");
    const lost = ours.includes(block) && !theirs.includes(block);
    return lost && text.includes(instance) && !required.has(`write ${module}.${instance}`);
  });
}

/** Each says whether it explains one line of a step's differences. docs/compatibility.md has the reasons. */
const DELIBERATE: Record<string, (line: string, setting: Setting, lines: string[]) => boolean> = {
  "an order where OpenTofu finds a cycle": (_, { theirs, ours }) =>
    /^Cycle: .*\(destroy/.test(theirs.errors) && ours.verdict !== "plan failed" && PROVISIONERS_ONLY.test(ours.errors),

  "an inherited create_before_destroy is stored at once": (line, { required }) => {
    const address = /^objects (\S+) create_before_destroy: OpenTofu undefined/.exec(line)?.[1];
    return required.has(`write ${address}`);
  },

  "a destroy takes neither outputs nor errors from a plain plan": (line, setting) =>
    setting.step.destroy &&
    ((!isSettled(setting) && /^(plannedOutputs|outputs|changes .* previous_address:)/.test(line)) ||
      (setting.theirs.verdict === "plan failed" &&
        /^(no change found for|Moved object still exists|Invalid index|Error in function call|Output refers to sensitive) /.test(
          setting.theirs.errors,
        ) &&
        PROVISIONERS_ONLY.test(setting.ours.errors))),

  "what stays unknown keeps its stored value": (line, { step, theirs, ours }, lines) => {
    if (isPartial(step) && /^outputs \S+( type:|( value)?: OpenTofu .*null.*, Stemform)/.test(line)) return true;
    const marked = theirs.plan?.outputs[/^outputs (\S+) sensitive: OpenTofu undefined/.exec(line)?.[1] ?? ""];
    if (isPartial(step) && isPartlyUnknown(marked)) return true;
    const lacksInstance = theirs.errors
      .split("\n")
      .every((text) => /^(Invalid index|Error in function call) /.test(text));
    if (step.refresh === "only" && lacksInstance && ours.verdict === "ok") return true;
    const keptData = lines.some((other) => /^objects \S*terraform_remote_state\S*: OpenTofu undefined/.test(other));
    if (step.refresh === "only" && keptData && /^(objects \S*terraform_remote_state|outputs|plannedOutputs)/.test(line))
      return true;
    const planned = theirs.plan?.outputs[/^(?:outputs|plannedOutputs) ([^ :]+)/.exec(line)?.[1] ?? ""];
    return step.refresh === "only" && isPartlyUnknown(planned);
  },

  "a partial apply does what its plan shows": (line, { step, previous, theirs, required }) => {
    if (!isPartial(step) || !theirs.plan) return false;
    const output = /^outputs ([^ :]+)/.exec(line)?.[1];
    if (output && !(output in theirs.plan.outputs)) return true;
    const unwritten =
      output && isDeepStrictEqual(theirs.state.outputs[output], previous?.outcome.state.outputs[output]);
    if (unwritten && theirs.verdict === "ok" && theirs.plan.outputs[output].actions[0] !== "no-op") return true;
    const confirmed = theirs.plan.changes.find(({ address }) => line === `order: an extra write ${address}`);
    if (confirmed?.change.actions[0] === "no-op") return true;
    const done = new Set([...required.keys()].map((label) => label.split(" ")[1]));
    const dropped = theirs.plan.changes.some(({ address, change: { actions } }) =>
      actions.includes("create") ? !required.has(`write ${address}`) : actions[0] !== "no-op" && !done.has(address),
    );
    return dropped && /^(objects|outputs|effects|verdict: OpenTofu "ok", Stemform "apply|order: an extra)/.test(line);
  },

  // Only the verdict: an object or a planned output that OpenTofu failed to write is a line of its own.
  "a partial apply does not fail on an output outside its plan": (line, { step, theirs }) =>
    isPartial(step) &&
    line === 'verdict: OpenTofu "apply failed", Stemform "ok"' &&
    Object.keys(theirs.plan?.outputs ?? {}).length < rootOutputsOf(step) &&
    theirs.errors.split("\n").every((text) => MISSING_INSTANCE.test(text)),

  "replace_triggered_by may name what a partial plan leaves out": (_, { step, theirs, ours }) =>
    isPartial(step) &&
    theirs.errors.split("\n").every((text) => text.startsWith("no change found for ")) &&
    ours.verdict !== "plan failed" &&
    PROVISIONERS_ONLY.test(ours.errors),

  "a moved block wins over a module's implied move": (_, { step, theirs, ours }) => {
    const call = /^Ambiguous move statements .* declares that \S*(module\.\w+\[0\]) moved there/.exec(
      theirs.errors,
    )?.[1];
    const written = Object.values(step.files).some((text) => text.includes(`from = ${call}`));
    return call !== undefined && !written && ours.verdict !== "plan failed";
  },

  "a module's implied move takes the modules that it calls": (_, { step, before, theirs, ours }) => {
    const stored = objectsOf(before).map(({ address }) => address);
    const moved = new Map(theirs.plan?.changes.map((change) => [change.previous_address, change.address]));
    const origins = new Map(objectsOf(before).map(({ address, object }) => [object.attributes.id ?? address, address]));
    // A move shows in the plan, in the refusal to leave it out, or after a refresh in the state alone.
    const moves = [
      ...(ours.plan?.changes ?? []).map(({ address, previous_address }) => [previous_address, address]),
      ...Array.from(ours.errors.matchAll(/^ {2}(\S+) to (\S+)$/gm), (match) => match.slice(1)),
      ...objectsOf(step.refresh === "only" ? ours.state : NO_STATE).map(({ address, object }) => [
        origins.get(object.attributes.id),
        address,
      ]),
    ];
    return moves.some(([old, address]) => {
      const module = old && moved.get(old) !== address && rekeyedModule(old, address);
      return (
        module && !stored.some((other) => other.startsWith(`${module}.`) && !other.startsWith(`${module}.module.`))
      );
    });
  },

  "a partial plan deletes nothing of an instance that it leaves out": (line, { step, before, theirs, ours }) => {
    const taken = new Set(ours.plan?.changes.map(({ address }) => address));
    const left = theirs.plan?.changes.filter(({ address }) => ours.plan && !taken.has(address)) ?? [];
    const neededByDeposed = objectsOf(before).flatMap(({ address, object }) =>
      object.deposed && !taken.has(address) ? (object.dependencies ?? []) : [],
    );
    return left.some(({ address, deposed, action_reason: reason }) => {
      if (!isPartial(step)) return false;
      if (deposed) return line.includes(` ${address} (deposed `);
      const needed = step.destroy && neededByDeposed.includes(address.replace(/\[.*?\]/g, ""));
      return (needed || reason === "delete_because_no_module") && line.split(/:? /).includes(address);
    });
  },

  // What reads the replacement is updated for the mark, and so on downstream.
  "a replacement stays sensitive where its changes were ignored": (line, { step, theirs, ours }) => {
    const marks = ({ plan }: Outcome, address: string) => {
      const change = plan?.changes.find((item) => item.address === address && item.change.actions.length === 2)?.change;
      return change && JSON.stringify(change.after_sensitive).split("true").length;
    };
    const ignores = (name: string) => blockOf(step, `resource "terraform_data" "${name}"`).includes("ignore_changes");
    const kept = ours.plan?.changes.some(
      ({ address, name }) => marks(ours, address) > marks(theirs, address) && ignores(name),
    );
    return kept === true && /^(changes|plannedOutputs|objects|outputs|order: an extra write)/.test(line);
  },

  "a destroy forgets what a removed block keeps": (line, { step }) =>
    step.destroy && /^changes .* change actions: OpenTofu \["delete"\], Stemform \["forget"\]$/.test(line),

  "a failed update keeps its object": (line, { theirs }) =>
    theirs.errors.includes(`configuration for ${/^objects (\S+): OpenTofu undefined/.exec(line)?.[1]} still contains`),

  "a failure does not hold up other instances of its module": (line, { theirs, required, allowed }) => {
    const failed = (label: string) => theirs.errors.includes(` ${label.split(" ")[1]} `);
    const tied = [...allowed].some(
      ([label, waits]) => [...waits].some(failed) && ![...(required.get(label) ?? [])].some(failed),
    );
    return tied && AFTERMATH.test(line);
  },

  "a wait that OpenTofu drops": (line, setting, lines) =>
    EXTRA_WAIT.test(line) ||
    (setting.ours.verdict === "apply failed" &&
      AFTERMATH.test(line) &&
      (lines.some((other) => EXTRA_WAIT.test(other)) || isOutputBehindIdleBlock(line, setting))) ||
    isDependencyLostToNeighbour(line, setting),
};

export function setAsideDeliberate(lines: string[], setting: Setting) {
  const excuses = new Set<string>();
  const found = lines.filter((line) => {
    const excuse = Object.keys(DELIBERATE).find((name) => DELIBERATE[name](line, setting, lines));
    if (excuse) excuses.add(excuse);
    return !excuse;
  });
  return { excuses, found };
}
