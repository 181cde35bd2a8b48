import { formatInstance, formatKey, formatModule, formatName } from "../../addresses/address.ts";
import type { ResourceChange } from "../../engine/model/plan.ts";
import { quote } from "../../values/quote.ts";
import type { Diff } from "../diff/model.ts";
import { printDiff } from "../diff/print.ts";
import { objectName } from "../names.ts";
import { blockHeader } from "../object-diff.ts";
import type { Style } from "../style.ts";

/** Three columns wide, with what the legend says of it. */
export function actionSymbol(change: ResourceChange, { green, red, yellow, cyan }: Style): readonly [string, string] {
  switch (change.action) {
    case "create":
      return [`  ${green("+")}`, "create"];
    case "update":
      return [`  ${yellow("~")}`, "update in-place"];
    case "delete":
      return [`  ${red("-")}`, "destroy"];
    case "read":
      return [` ${cyan("<=")}`, "read (data resources)"];
    case "forget":
      return [`  ${red(".")}`, "forget"];
    case "no-op":
      return ["   ", ""];
    case "replace":
      if (change.keepOld) return [`${red(".")}/${green("+")}`, "forget and then create replacement"];
      return change.createBeforeDestroy
        ? [`${green("+")}/${red("-")}`, "create replacement and then destroy"]
        : [`${red("-")}/${green("+")}`, "destroy and then create replacement"];
  }
}

export function renderResource(change: ResourceChange, diff: Diff, style: Style): string {
  const moveOnly = change.action === "no-op" && change.resumeFrom === undefined && !change.importing;
  const notes = notesOn(change, moveOnly).map((note) => `  # (${note})\n`);
  const title = moveOnly
    ? movedTitle(change, style)
    : `${style.bold(`  # ${objectName(change)}`)} ${verdict(change, style)}`;
  return `${title}\n${notes.join("")}${renderBody(change, diff, style)}`;
}

export function renderDrift(change: ResourceChange, diff: Diff, style: Style): string {
  if (change.action === "no-op") return `${movedTitle(change, style)}\n${renderBody(change, diff, style)}`;
  const what = change.action === "delete" ? "has been deleted" : "has changed";
  return `${style.bold(`  # ${objectName(change)}`)} ${what}\n${renderBody(change, diff, style)}`;
}

function renderBody(change: ResourceChange, diff: Diff, style: Style): string {
  const showUnchanged = change.importing !== undefined || change.action === "forget";
  const body = printDiff(diff, 0, { style, symbols: true, showUnchanged }, true);
  return `${actionSymbol(change, style)[0]} ${blockHeader(change.address)} ${body}\n`;
}

function movedTitle(change: ResourceChange, { bold }: Style): string {
  return `${bold(`  # ${formatInstance(change.previousAddress ?? change.address)}`)} has moved to ${bold(objectName(change))}`;
}

function verdict({ action, reason, importing }: ResourceChange, { bold, red }: Style): string {
  const replaced = bold(red("replaced"));
  switch (action) {
    case "create":
      return "will be created";
    case "read":
      return "will be read during apply";
    case "update":
      return "will be updated in-place";
    case "delete":
      return `will be ${bold(red("destroyed"))}`;
    case "forget":
      return `will be removed from the state, and ${bold(red("will not be destroyed"))}`;
    case "no-op":
      return importing ? "will be imported" : "will continue its provisioners";
    case "replace":
      if (reason === "replace_because_tainted") return `is tainted, so it must be ${replaced}`;
      if (reason === "replace_by_request") return `will be ${replaced}, as requested`;
      if (reason === "replace_by_triggers") return `will be ${replaced} due to changes in replace_triggered_by`;
      return `must be ${replaced}`;
  }
}

function notesOn(change: ResourceChange, moveOnly: boolean): string[] {
  const { previousAddress, importing, action, resumeFrom } = change;
  const notes = [
    because(change),
    change.deposed !== undefined && "left over from a replacement that did not finish",
    previousAddress && !moveOnly && `moved from ${formatInstance(previousAddress)}`,
    importing &&
      action !== "no-op" &&
      ("id" in importing ? `imported from ${quote(importing.id)}` : "imported by identity"),
    change.generatedConfig !== undefined && "config will be generated",
    importing && action === "replace" && "this destroys the object that it imports",
    resumeFrom !== undefined && `resuming from provisioner ${resumeFrom + 1}, with no replacement`,
    change.resumable && "-resume would continue from the provisioner that failed, instead of replacing it",
  ];
  return notes.filter((note) => typeof note === "string");
}

function because({ reason, address, previousAddress }: ResourceChange): string | undefined {
  switch (reason) {
    case "read_because_config_unknown":
      return "config refers to values not yet known";
    case "read_because_dependency_pending":
      return "depends on a resource or a module with changes pending";
    case "read_because_check_nested":
      return "it is read again for its check block";
    case "delete_because_no_resource_config":
      return `because ${formatName(address)} is not in configuration`;
    case "delete_because_no_move_target":
      return `because ${formatInstance(previousAddress ?? address)} was moved to ${formatInstance(address)}, which is not in configuration`;
    case "delete_because_no_module":
      return `because ${formatModule(address.module)} is not in configuration`;
    case "delete_because_wrong_repetition":
      if (address.key === undefined) return "because resource uses count or for_each";
      return `because resource does not use ${typeof address.key === "number" ? "count" : "for_each"}`;
    case "delete_because_count_index":
      return `because index ${formatKey(address.key)} is out of range for count`;
    case "delete_because_each_key":
      return `because key ${formatKey(address.key)} is not in for_each map`;
    case "delete_because_enabled_false":
      return "because enabled is false";
    default:
      return undefined;
  }
}
