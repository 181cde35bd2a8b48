import type { Token } from "./token.ts";

interface Problem {
  readonly summary: string;
  readonly detail: string;
}

const CURLY_QUOTES = /[“”„‟‘’]/g;
const LONGEST_SUGGESTION = 200;

/** The message for a token that is wrong wherever it stands. */
export function strayToken(text: string, token: Token): Problem | undefined {
  if (token.kind === "brokenQuote") {
    return {
      summary: "Invalid multi-line string",
      detail: "The line ends before the closing quote. Add the quote; for several lines, write \\n or use a heredoc.",
    };
  }
  if (token.kind !== "invalid") return undefined;
  const found = text.slice(token.start, token.end);
  if (found.startsWith("/*")) return { summary: "Unterminated comment", detail: "This comment has no closing */." };
  if (found === "<<") {
    return {
      summary: "Invalid heredoc",
      detail: "A heredoc starts with <<NAME or <<-NAME, and the line must end right after the name, with no spaces.",
    };
  }
  if ("&|^~".includes(found)) {
    return { summary: "Unsupported operator", detail: "There are no bitwise operators. For logic, use &&, || and !." };
  }
  return { summary: "Invalid character", detail: advice(text, token, found) };
}

function advice(text: string, token: Token, found: string): string {
  if (found.search(CURLY_QUOTES) === 0) return curlyQuoteAdvice(text, token.start);
  if (found === "'" || found === "`") return "Strings are written between double quotes, or as a heredoc.";
  if (found === ";") return "Semicolons separate nothing here. Put each argument on its own line.";
  if (found === "$")
    return "Interpolation with ${...} works only inside a quoted string. Here, write the expression bare.";
  const code = `U+${(found.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0")}`;
  if (/[\p{C}\p{Z}]/u.test(found)) return `There is an invisible character here (${code}). Delete it, or type a space.`;
  return `The character ${found} (${code}) can stand only in a string or a comment.`;
}

/** Shows the line with straight quotes. */
export function curlyQuoteAdvice(text: string, at: number): string {
  const end = text.indexOf("\n", at);
  const line = text.slice(text.lastIndexOf("\n", at) + 1, end < 0 ? undefined : end).trim();
  const reason = "Curly quotes, which word processors and web pages put in, cannot delimit a string.";
  if (line.length > LONGEST_SUGGESTION) return `${reason} Use straight quotes (").`;
  return `${reason} Use straight quotes:\n\n  ${line.replace(CURLY_QUOTES, '"')}`;
}
