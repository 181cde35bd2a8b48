import { createInterface } from "node:readline";
import type { Terminal } from "./terminal.ts";

/** The console's input, one whole expression at a time. On a terminal it has line editing and history. */
export async function* readExpressions(
  terminal: Terminal,
  interactive: boolean,
  signal: AbortSignal,
): AsyncGenerator<string> {
  const reader = createInterface({ input: process.stdin, output: interactive ? process.stdout : undefined, signal });
  const lines = reader[Symbol.asyncIterator]();
  let text = "";
  try {
    for (;;) {
      await terminal.flush();
      reader.setPrompt(text === "" ? "> " : "  ");
      if (interactive) reader.prompt();
      const next = await lines.next();
      if (next.done) break;
      text += `${text === "" ? "" : "\n"}${next.value.replace(/^\ufeff/, "")}`;
      if (isUnfinished(text)) continue;
      if (text.trim() !== "") yield text;
      text = "";
    }
    if (text !== "") yield text;
  } finally {
    reader.close();
  }
}

/** Whether a bracket, a template or a heredoc is still open. */
function isUnfinished(text: string): boolean {
  const inCode = /<<-?([\w-]+)\n(?:(?:.*\n)*?[ \t]*\1$)|<<-?[\w-]+$|(?:#|\/\/).*|["()[\]{}]/gm;
  const inString = /\\.|\$\$\{|%%\{|[$%]\{|"/g;
  const open: string[] = [];
  for (let at = 0; ; ) {
    const pattern = open.at(-1) === '"' ? inString : inCode;
    pattern.lastIndex = at;
    const [token, heredoc] = pattern.exec(text) ?? [];
    if (token === undefined) return open.length > 0 && open.at(-1) !== '"';
    at = pattern.lastIndex;
    if (token.startsWith("<<") && heredoc === undefined) return true;
    if (/^[)\]}]$/.test(token) || (token === '"' && pattern === inString)) open.pop();
    else if (/^(?:["([]|[$%]?\{)$/.test(token)) open.push(token);
  }
}
