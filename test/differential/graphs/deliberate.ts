import { isDeepStrictEqual } from "node:util";
import type { Step } from "./model.ts";
import type { Waits } from "./order.ts";
import type { Outcome } from "./outcome.ts";

interface Setting {
  step: Step;
  previous: { step: Step; outcome: Outcome } | undefined;
  theirs: Outcome;
  ours: Outcome;
  required: Waits;
}

const EXTRA_WAIT = /^order: .* also waits for/;
const AFTERMATH = /^(objects|outputs|effects)/;
/** Two spaces before the file's name: the error belongs to no resource. */
const MISSING_INSTANCE = /^(Invalid index|Error in function call .* with an empty list).* {2}\S+\.tf$/;

function rootOutputsOf({ files }: Step) {
  return Object.entries(files).flatMap(([name, text]) => (name.includes("/") ? [] : (text.match(/^output /gm) ?? [])))
    .length;
}

function isPartial({ targets, excludes }: Step) {
  return targets.length + excludes.length > 0;
}

/** Whether a plain plan in place of this step would be empty. */
function isSettled({ step, previous }: Setting) {
  if (previous?.outcome.verdict !== "ok" || previous.step.destroy || isPartial(previous.step)) return false;
  return step.edits.length + step.taint.length === 0 && isDeepStrictEqual(step.files, previous.step.files);
}

/** Each says whether it explains one line of a step's differences. docs/compatibility.md has the reasons. */
const DELIBERATE: Record<string, (line: string, setting: Setting, lines: string[]) => boolean> = {
  "an order where OpenTofu finds a cycle": (_, { theirs, ours }) =>
    /^Cycle: .*\(destroy/.test(theirs.errors) && /^(local-exec provisioner error.*\n?)*$/.test(ours.errors),

  "an inherited create_before_destroy is stored at once": (line, { required }) => {
    const address = /^objects (\S+) create_before_destroy: OpenTofu undefined/.exec(line)?.[1];
    return required.has(`write ${address}`);
  },

  "a destroy does not begin with a plain plan": (line, setting) =>
    setting.step.destroy &&
    !isSettled(setting) &&
    /^(plannedOutputs|outputs|objects \S+ dependencies:|changes .* previous_address:)/.test(line),

  "an output that stays unknown is not stored": (line, { step }) =>
    isPartial(step) && /^outputs \S+( type:|( value)?: OpenTofu .*null.*, Stemform)/.test(line),

  "a partial apply does what its plan shows": (line, { step, theirs, required }) => {
    if (!isPartial(step) || !theirs.plan) return false;
    const output = /^outputs ([^ :]+)/.exec(line)?.[1];
    if (output && !(output in theirs.plan.outputs)) return true;
    const done = new Set([...required.keys()].map((label) => label.split(" ")[1]));
    const dropped = theirs.plan.changes.some(
      ({ address, change }) => change.actions[0] !== "no-op" && !done.has(address),
    );
    return dropped && /^(objects|outputs|effects|verdict: OpenTofu "ok", Stemform "apply|order: an extra)/.test(line);
  },

  // Only the verdict: an object or a planned output that OpenTofu failed to write is a line of its own.
  "a partial apply does not fail on an output outside its plan": (line, { step, theirs }) =>
    isPartial(step) &&
    line === 'verdict: OpenTofu "apply failed", Stemform "ok"' &&
    Object.keys(theirs.plan?.outputs ?? {}).length < rootOutputsOf(step) &&
    theirs.errors.split("\n").every((text) => MISSING_INSTANCE.test(text)),

  "a moved block wins over a module's implied move": (_, { step, theirs, ours }) => {
    const call = /^Ambiguous move statements .* declares that \S*(module\.\w+\[0\]) moved there/.exec(
      theirs.errors,
    )?.[1];
    const written = Object.values(step.files).some((text) => text.includes(`from = ${call}`));
    return call !== undefined && !written && ours.verdict !== "plan failed";
  },

  "a module instance that is gone is not deleted unless it is chosen": (line, { step }) =>
    isPartial(step) && /^changes \S+: OpenTofu .*"delete_because_no_module".*, Stemform undefined$/.test(line),

  "no dependency on a resource that is gone": (line, { step }) => {
    const lists = /^objects .* dependencies: OpenTofu (.*), Stemform (.*)$/.exec(line)?.slice(1) ?? [];
    const [theirs, ours]: string[][] = lists.map((text) => (text === "undefined" ? [] : JSON.parse(text)));
    const declared = (label: string) =>
      Object.values(step.files)
        .join()
        .includes(`"${label.split(".").at(-1)}"`);
    const kept = theirs?.filter((label) => ours.includes(label) || !label.startsWith("module.") || declared(label));
    return theirs !== undefined && isDeepStrictEqual(kept, ours);
  },

  "a replacement stays sensitive where its changes were ignored": (line, { step }) =>
    /^changes \S+ change after_sensitive input: OpenTofu (?!.*true.*, Stemform).*, Stemform .*true/.test(line) &&
    Object.values(step.files).some((text) => text.includes("ignore_changes")),

  "a destroy forgets what a removed block keeps": (line, { step }) =>
    step.destroy && /^changes \S+ change actions: OpenTofu \["delete"\], Stemform \["forget"\]$/.test(line),

  "a wait that OpenTofu drops": (line, { ours }, lines) =>
    EXTRA_WAIT.test(line) ||
    (ours.verdict === "apply failed" && AFTERMATH.test(line) && lines.some((other) => EXTRA_WAIT.test(other))),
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
