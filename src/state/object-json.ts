import { type Json, JsonNumber } from "../values/json.ts";
import { sortedMap } from "../values/type.ts";

/** In key order and without absent fields, which is how the stock tools would write it back. */
export function objectJson(fields: Readonly<Record<string, Json | number | undefined>>): Json {
  return sortedMap(
    Object.entries(fields).flatMap(([key, field]): [string, Json][] =>
      field === undefined ? [] : [[key, typeof field === "number" ? new JsonNumber(String(field)) : field]],
    ),
  );
}
