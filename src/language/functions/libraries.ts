import { createRequire } from "node:module";

interface Libraries {
  "node:crypto": typeof import("node:crypto");
  "node:vm": typeof import("node:vm");
  "node:zlib": typeof import("node:zlib");
  bcryptjs: typeof import("bcryptjs");
  "iconv-lite": typeof import("iconv-lite");
  re2js: typeof import("re2js");
}

const loaded: Partial<Libraries> = {};

/** Loads a library when a function first needs it, so that no other run pays for it. */
export function library<Name extends keyof Libraries>(name: Name): Libraries[Name] {
  const exports: Libraries[Name] = loaded[name] ?? createRequire(import.meta.url)(name);
  loaded[name] = exports;
  return exports;
}
