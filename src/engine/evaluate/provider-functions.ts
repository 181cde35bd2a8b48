import { type ProviderSource, providerId } from "../../addresses/provider.ts";
import { type FunctionDefinition, FunctionError } from "../../language/function.ts";
import { unknownValue } from "../../values/construct.ts";
import { stringifyJson } from "../../values/json.ts";
import { valueToJson } from "../../values/json-codec.ts";
import { DYNAMIC } from "../../values/type.ts";
import type { Provider, ProviderSchema } from "../ports/provider.ts";

/** Thrown through an evaluation that needs an answer from a provider. It is tried again once that has come. */
export class Suspension {
  constructor(readonly ready: Promise<unknown>) {}
}

export interface FunctionProviders {
  schema(source: ProviderSource): ProviderSchema | undefined;
  unconfigured(source: ProviderSource): Promise<Provider>;
}

type Answer = Awaited<ReturnType<Provider["callFunction"]>>;

export class ProviderFunctions {
  private readonly answers = new Map<string, Answer | Promise<void>>();

  constructor(private readonly providers: FunctionProviders) {}

  find(source: ProviderSource, name: string): FunctionDefinition | undefined {
    const signature = this.providers.schema(source)?.function(name);
    if (!signature) return undefined;
    return {
      parameters: signature.parameters,
      ...(signature.variadic ? { variadic: signature.variadic } : {}),
      returns: signature.returns,
      call: (args, returnType) => {
        if (!args.every((argument) => argument.whollyKnown)) return unknownValue(returnType);
        const key = stringifyJson([
          providerId(source),
          name,
          ...args.map((argument) => valueToJson(argument, DYNAMIC, { infinity: true })),
        ]);
        let answer = this.answers.get(key);
        if (!answer) {
          answer = this.providers
            .unconfigured(source)
            .then((provider) => provider.callFunction(name, args))
            .then((result) => void this.answers.set(key, result));
          this.answers.set(key, answer);
        }
        if (answer instanceof Promise) throw new Suspension(answer);
        if ("error" in answer) throw new FunctionError(answer.error, answer.argument);
        return answer.value;
      },
    };
  }
}
