import { HEAD_LENGTH } from "./text-index.ts";

/** Longer secrets are documents and keys, which commands pass on whole. */
const LONGEST_ENCODED = 256;

/** What everyday commands make of a secret: the fields of a JSON document, `set -x` quoting, a URL, base64. */
export function disguisesOf(secret: string): string[] {
  const fields = textsInJson(secret).filter((text) => text.length >= HEAD_LENGTH);
  if (secret.length > LONGEST_ENCODED) return fields;
  const bytes = Buffer.from(secret);
  const encoded = [
    secret.replaceAll("'", "'\\''"),
    secret.replaceAll("'", `'"'"'`),
    encodeURIComponent(bytes.toString()),
    bytes.toString("base64"),
    Buffer.from(`${secret}\n`).toString("base64"),
  ];
  return [...new Set([...fields, ...encoded])].filter((form) => form !== secret);
}

function textsInJson(text: string): string[] {
  if (!/^[[{]/.test(text)) return [];
  const found: string[] = [];
  try {
    JSON.parse(text, (_, value) => (typeof value === "string" ? found.push(value) : value));
  } catch {
    // It only looked like JSON.
  }
  return found;
}
