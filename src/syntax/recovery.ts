import type { Cursor } from "./cursor.ts";
import { bracketChange, type Token } from "./token.ts";

/**
 * Moves past the argument or block that starts at token `first` and failed at the cursor. It ends with the line
 * on which its brackets balance. If a bracket is missing they never do, so indentation has a say as well.
 */
export function skipBrokenItem(cursor: Cursor, first: number, nested: boolean): void {
  const failed = cursor.index;
  const indent = indentOf(cursor.text, cursor.tokenAt(first));
  let open = 0;
  let index = first;
  for (; cursor.tokenAt(index).kind !== "end"; index++) {
    const token = cursor.tokenAt(index);
    if (index >= failed && index > first && cursor.tokenAt(index - 1).kind === "newline") {
      if (open <= 0) break;
      const column = indentOf(cursor.text, token);
      if (token.kind === "name" ? column <= indent : nested && token.kind === "}" && column < indent) break;
    }
    open += bracketChange(token.kind);
  }
  cursor.index = index;
}

function indentOf(text: string, token: Token): number {
  return token.start === 0 ? 0 : token.start - text.lastIndexOf("\n", token.start - 1) - 1;
}
