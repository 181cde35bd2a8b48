import { expect, test } from "vitest";
import { stringValue } from "../../src/values/construct.ts";
import { load } from "./load-text.ts";

test("a module's source may call a function inside a template", () => {
  const { configuration, errors } = load({
    "main.tf": 'module "net" { source = "./${lower("NET")}" }',
    "net/main.tf": "",
  });
  expect(errors).toEqual([]);
  expect(configuration.moduleDirectories.get("net")).toBe("net");
});

test("a backend's setting may call a function inside a template", () => {
  const { module, errors } = load('terraform {\n  backend "local" { path = "${lower("PROD")}.tfstate" }\n}');
  expect(errors).toEqual([]);
  expect(module.backend?.body.attributes[0]?.expression).toMatchObject({ value: stringValue("prod.tfstate") });
});
