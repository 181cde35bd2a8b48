import type { Deferred } from "../../engine/model/deferral.ts";
import { groupBy } from "../group-by.ts";
import type { Style } from "../style.ts";
import { counted, listSome, printable, wrap } from "../text.ts";

/** One sentence, without the provider's message. */
export function whyDeferred({ cause, direct, ends, label }: Deferred): string {
  const { subject } = cause;
  const values = listSome(cause.waitsFor, 4);
  if (!direct) return `It depends on ${subject}, which waits for ${values}.`;
  switch (cause.kind) {
    case "keys":
      return `${subject === label ? `Its ${cause.argument}` : `The ${cause.argument} of ${subject}`} waits for ${values}.`;
    case "provider":
      return `The configuration of ${subject} waits for ${values}.`;
    case "unplannable":
      return `Its provider cannot plan it yet. It waits for ${values}.`;
    case "held":
      return `It ${ends ? "must outlast" : "goes with"} ${subject}, which waits for ${values}.`;
  }
}

export function providerMessage({ cause, direct }: Deferred): string | undefined {
  return direct && "message" in cause ? cause.message : undefined;
}

/** Blocks that wait for the same reason are listed together. */
export function renderDeferred(deferred: readonly Deferred[], style: Style, width: number | undefined): string {
  if (deferred.length === 0) return "";
  const sorted = deferred.toSorted((left, right) => Number(right.direct) - Number(left.direct));
  const groups = groupBy(sorted, (each) => {
    const message = providerMessage(each);
    return whyDeferred(each) + (message === undefined ? "" : `\nThe provider says: ${message}`);
  });
  const parts = Array.from(groups, ([why, members]) => {
    const reason = wrap(printable(why), width && width - 6).replace(/^(?=.)/gm, "      ");
    return `\n${members.map((each) => `  ${style.cyan("?")} ${heading(each, style)}\n`).join("")}${reason}\n`;
  });
  return `\n${style.bold("Deferred to a later round:")}\n${parts.join("")}`;
}

function heading({ label, ends, existing, name }: Deferred, style: Style): string {
  const title = style.bold(printable(label));
  if (ends) return `${title} (${name.mode === "provisioner" ? "its undo" : "its deletion"})`;
  return existing.length > 0 ? `${title} (${counted(existing.length, "existing instance")} left alone)` : title;
}
