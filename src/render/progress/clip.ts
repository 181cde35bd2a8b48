const WIDE =
  /[\p{Emoji_Presentation}\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe6f\uff00-\uff60\u{20000}-\u{3fffd}]/u;

function columnsOf(character: string): number {
  if (character < "\u0300") return 1;
  return /\p{M}/u.test(character) ? 0 : WIDE.test(character) ? 2 : 1;
}

/** Cuts text down to a number of terminal columns, and with `pad` fills it up to them. */
export function clip(text: string, columns: number, pad = false): string {
  let used = 0;
  let end = 0;
  let cut = { used, end };
  for (const character of text) {
    used += columnsOf(character);
    end += character.length;
    if (used < columns) cut = { used, end };
    if (used <= columns) continue;
    return columns < 1 ? "" : `${text.slice(0, cut.end)}…${pad ? " ".repeat(columns - cut.used - 1) : ""}`;
  }
  return pad ? text + " ".repeat(columns - used) : text;
}
