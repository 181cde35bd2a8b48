// JSON from elsewhere may have any shape. What is missing or of the wrong kind reads as empty.
import { decodeText } from "../syntax/encoding.ts";

export function parseDocument(bytes: Buffer, origin: string): unknown {
  try {
    return JSON.parse(decodeText(bytes));
  } catch {
    throw new Error(`${origin} did not give valid JSON`);
  }
}

export function member(json: unknown, ...names: string[]): unknown {
  return names.reduce(
    (parent, name) => (isObject(parent) && Object.hasOwn(parent, name) ? parent[name] : undefined),
    json,
  );
}

export function keysOf(json: unknown): string[] {
  return isObject(json) ? Object.keys(json) : [];
}

export function itemsOf(json: unknown): unknown[] {
  return Array.isArray(json) ? json : [];
}

export function textOf(json: unknown): string {
  return typeof json === "string" ? json : "";
}

function isObject(json: unknown): json is Record<string, unknown> {
  return typeof json === "object" && json !== null;
}
