import { expect, test } from "vitest";
import { builtinFunction, builtinFunctionNames } from "../../src/language/functions.ts";
import { stringifyJson } from "../../src/values/json.ts";
import { typeToJson } from "../../src/values/json-codec.ts";
import { needs } from "../rig/tools.ts";
import { inFolder, runStock } from "./oracle.ts";

const SPECIAL_FORMS = ["can", "convert", "try"];

async function signatures(stock: string) {
  const text = await inFolder({}, (directory) => runStock(stock, ["metadata", "functions", "-json"], directory));
  return Object.entries(JSON.parse(text).function_signatures);
}

const theirs = (parameter) => parameter && { type: parameter.type, nullable: parameter.is_nullable ?? false };
const ours = (parameter) =>
  parameter && { type: JSON.parse(stringifyJson(typeToJson(parameter.type))), nullable: parameter.allowNull ?? false };

needs("tofu", "terraform")("the function table", () => {
  test("has the functions of both tools, and only the constructors of 0.11 and the assumptions of OpenTofu 1.13 besides", async () => {
    const names = [...(await signatures("tofu")), ...(await signatures("terraform"))].map(([name]) => name);
    const expected = new Set([...names.map((name) => name.replace("core::", "")), "list", "map"]);
    expect(builtinFunctionNames().filter((name) => !name.startsWith("assume"))).toEqual([...expected].sort());
  });

  test.each(["tofu", "terraform"])("has the parameters that %s has", async (stock) => {
    for (const [name, signature] of await signatures(stock)) {
      if (SPECIAL_FORMS.includes(name.replace("core::", ""))) continue;
      const { parameters, variadic } = builtinFunction(name);
      // Terraform 1.16 and OpenTofu 1.13 let it look for a null.
      if (name.replace("core::", "") === "contains") signature.parameters[1].is_nullable = true;
      expect([name, parameters.map(ours), ours(variadic)]).toEqual([
        name,
        (signature.parameters ?? []).map(theirs),
        theirs(signature.variadic_parameter),
      ]);
    }
  });
});

test("names that every JavaScript object has are not functions", () => {
  expect(["constructor", "__proto__", "core::toString"].map(builtinFunction)).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});
