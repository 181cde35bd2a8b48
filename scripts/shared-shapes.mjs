/**
 * Node 20 gives every result of `{ ...object, added }` a hidden class of its own, which makes that and each later
 * access ten times slower. An empty spread in front takes the ordinary path, and means the same.
 * The bundle must declare `nothingToSpread`.
 */
export function withSharedShapes(code) {
  return code.replace(/\{(?=\s+\.\.\.[\w$(])(?!\s+\.\.\.[\w$]+\s*\})/g, "{ ...nothingToSpread,");
}
