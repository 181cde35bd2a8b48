import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";

const SOURCE = fileURLToPath(new URL("../src", import.meta.url));

/** A folder imports only from itself and from the rows above its own. */
const ROWS = [
  ["diagnostics", "addresses"],
  ["values"],
  ["syntax"],
  ["language"],
  ["schema"],
  ["config"],
  ["state"],
  ["engine"],
  ["log"],
  ["network"],
  ["providers", "transports", "backends"],
  ["install"],
  ["render"],
  ["cli", "api", "logical", "index.ts"],
];

/** The same inside the engine, where each folder is a row. */
const ENGINE_ROWS = [
  "schedule",
  "secrets",
  "ports",
  "model",
  "evaluate",
  "providers",
  "dependencies",
  "hosts",
  "verify",
  "runs",
  "resources",
  "actions",
  "order",
  "rollouts",
  "runbooks",
  "rounds",
  "commands",
  "testing",
];

/** Within a row. */
const ALLOWED = ["cli -> api", "cli -> index.ts", "index.ts -> api", "logical -> api"];

/** These get at the outside only through interfaces. */
const WITHOUT_IO = ["diagnostics", "addresses", "values", "syntax", "language", "schema", "state", "engine"];
const IO_MODULES = /^node:(?:fs|child_process|net|http|https|http2|tls|dns|dgram)\b/;

const files = readdirSync(SOURCE, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".ts"));
const folderOf = (path: string) => path.split(sep)[0] ?? "";
const rowOf = (folder: string) => ROWS.findIndex((row) => row.includes(folder));

const imports = files.flatMap((file) =>
  [...readFileSync(join(SOURCE, file), "utf8").matchAll(/(?:\bfrom |\bimport ?\(?)"([^"]+)"/g)].map((match) => ({
    file,
    target: match[1] ?? "",
  })),
);

test("every folder has a layer", () => {
  expect(imports.length).toBeGreaterThan(files.length);
  expect([...new Set(files.map(folderOf))].filter((folder) => rowOf(folder) < 0)).toEqual([]);
});

test("imports go only to earlier layers", () => {
  const violations = imports.filter(({ file, target }) => {
    if (!/^\..*\.ts$/.test(target)) return false;
    const [from, to] = [folderOf(file), folderOf(join(dirname(file), target))];
    return from !== to && (rowOf(to) < 0 || rowOf(to) >= rowOf(from)) && !ALLOWED.includes(`${from} -> ${to}`);
  });
  expect(violations).toEqual([]);
});

const inEngine = (path: string) => folderOf(path) === "engine";
const engineFolderOf = (path: string) => path.split(sep)[1] ?? "";

test("the engine has one folder for each of its layers, and no file outside them", () => {
  expect(new Set(files.filter(inEngine).map(engineFolderOf))).toEqual(new Set(ENGINE_ROWS));
});

test("inside the engine, imports go only to earlier layers", () => {
  const rowIn = (path: string) => ENGINE_ROWS.indexOf(engineFolderOf(path));
  const inside = imports
    .filter(({ target }) => target.startsWith("."))
    .map(({ file, target }) => ({ file, target: join(dirname(file), target) }))
    .filter(({ file, target }) => inEngine(file) && inEngine(target));
  expect(inside.length).toBeGreaterThan(ENGINE_ROWS.length);
  expect(inside.filter(({ file, target }) => rowIn(target) > rowIn(file))).toEqual([]);
});

test("the inner layers do no input or output of their own", () => {
  const violations = imports.filter(
    ({ file, target }) => WITHOUT_IO.includes(folderOf(file)) && IO_MODULES.test(target),
  );
  expect(violations).toEqual([]);
});
