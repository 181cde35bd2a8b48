import {
  Attribute5,
  Attribute6,
  Block,
  FunctionSignature,
  NESTINGS,
  Schema,
} from "../../../src/providers/protocol/schema-messages.ts";

const STRING = '"string"';

export function schemaResponse(protocol: number, extraType: string | undefined) {
  const attribute = (name: string, facts: object) =>
    (protocol === 5 ? Attribute5 : Attribute6).encode({
      name,
      ...("nestedType" in facts ? {} : { type: STRING }),
      ...facts,
    });
  const schema = (...attributes: Uint8Array[]) => Schema.encode({ block: Block.encode({ attributes }) });
  const rule = [attribute("port", { type: '"number"', required: true }), attribute("note", { optional: true })];
  const thing = schema(
    attribute("id", { computed: true }),
    attribute("name", { required: true }),
    attribute("value", { optional: true }),
    attribute("trigger", { optional: true }),
    attribute("size", { type: '"number"', optional: true }),
    attribute("password", { optional: true, writeOnly: true }),
    ...(protocol === 6
      ? [attribute("rules", { optional: true, nestedType: { attributes: rule, nesting: NESTINGS.indexOf("list") } })]
      : []),
  );
  const disk = Block.encode({ attributes: [attribute("size", { optional: true, computed: true })], computed: true });
  const machine = Schema.encode({
    block: Block.encode({
      attributes: [attribute("id", { computed: true }), attribute("name", { required: true })],
      blocks: [{ name: "disk", block: disk, nesting: NESTINGS.indexOf("list") }],
    }),
  });
  const echo = schema(attribute("name", { required: true }), attribute("value", { computed: true }));
  const shout = FunctionSignature.encode({
    summary: "Shouts",
    description: "Gives capitals.",
    parameters: [{ name: "text", type: STRING, description: "Any text" }],
    returns: { type: STRING },
  });
  return {
    provider: schema(attribute("label", { optional: true })),
    managed: ["fake_thing", ...(extraType ? [extraType] : [])].map((key) => ({
      key,
      value: key === "fake_machine" ? machine : thing,
    })),
    data: [{ key: "fake_echo", value: echo }],
    ephemeral: [{ key: "fake_echo", value: echo }],
    functions: [{ key: "shout", value: shout }],
  };
}
