// Each limit is far above real use. Past one comes a refusal that names it, instead of a crash or a hang.

/** One configuration or variables file. */
export const MAX_FILE_BYTES = 32 * 1024 * 1024;

/** Blocks, brackets and templates inside one another. */
export const MAX_NESTING = 200;

/** The height of one expression's tree, which each link of a chain such as `a + b + c` or `a.b.c` adds to. */
export const MAX_EXPRESSION_DEPTH = 1000;

/** Modules that call modules. */
export const MAX_MODULE_DEPTH = 64;

/** Module calls in the whole tree, before `count` and `for_each`. */
export const MAX_MODULE_CALLS = 20_000;

/** Instances of one block or module call, over all instances of the modules around it. */
export const MAX_INSTANCES = 100_000;

/** Syntax errors reported for one file. */
export const MAX_SYNTAX_ERRORS = 100;

/** Lists, maps and objects inside one another, in a value that an expression builds. */
export const MAX_VALUE_DEPTH = 1000;

/** Elements of one list or map. */
export const MAX_COLLECTION_LENGTH = 5_000_000;

/** Values at every depth of one that an expression builds. A value that occurs twice counts twice. */
export const MAX_VALUE_SIZE = 20_000_000;

/** The same for a resource's arguments or a root output, which are copied into plans and the state. */
export const MAX_STORED_VALUE_SIZE = 2_000_000;
