// The type of an answer, by its schema. Nothing here is an error.
export const meta = { name: "answers", description: "d" }

const text = await agent("p")
/** @typedef {Holds<Equal<typeof text, string | null>>} Text */

const scalars = await agent("p", {
  schema: {
    type: "object",
    required: ["s", "n", "i", "b", "z"],
    properties: {
      s: { type: "string", minLength: 1 },
      n: { type: "number" },
      i: { type: "integer" },
      b: { type: "boolean" },
      z: { type: "null" },
      optional: { type: "string", default: "no answer is filled in" },
    },
  },
})
/** @typedef {Holds<Equal<typeof scalars, {s: string, n: number, i: number, b: boolean, z: null, optional?: string} | null>>} Scalars */

const choices = await agent("p", {
  schema: {
    type: "object",
    additionalProperties: false,
    required: ["enum", "const", "kinds", "nullable", "anyOf", "anything"],
    properties: {
      enum: { type: "string", enum: ["low", "high"] },
      const: { const: 2 },
      kinds: { type: ["string", "null"] },
      nullable: { type: "integer", nullable: true },
      anyOf: { anyOf: [{ type: "string" }, { type: "array", items: { type: "number" } }] },
      anything: { description: "d" },
    },
  },
})
/** @typedef {Holds<Equal<typeof choices, {enum: "low" | "high", const: 2, kinds: string | null, nullable: number | null, anyOf: string | number[], anything: any} | null>>} Choices */

const nested = await agent("p", {
  schema: {
    type: "object",
    required: ["rows", "counts", "list", "pair"],
    properties: {
      rows: { type: "array", items: { type: "object", required: ["id"], properties: { id: { type: "integer" } } } },
      counts: { type: "object", additionalProperties: { type: "integer" } },
      list: { type: "array" },
      pair: { type: "array", prefixItems: [{ type: "string" }], items: { type: "number" } },
    },
  },
})
/** @typedef {Holds<Equal<typeof nested, {rows: {id: number}[], counts: Record<string, number>, list: any[], pair: any[]} | null>>} Nested */

const tagged = await agent("p", {
  schema: {
    type: "object",
    required: ["step"],
    properties: {
      step: {
        oneOf: [
          { type: "object", required: ["do", "path"], properties: { do: { const: "read" }, path: { type: "string" } } },
          { type: "object", required: ["do"], properties: { do: { const: "stop" } } },
        ],
      },
    },
  },
})
/** @typedef {Holds<Equal<typeof tagged, {step: {do: "read", path: string} | {do: "stop"}} | null>>} Tagged */

const atRoot = await agent("p", {
  schema: {
    type: "object",
    oneOf: [
      { required: ["do", "path"], properties: { do: { const: "read" }, path: { type: "string" } } },
      { required: ["do"], properties: { do: { const: "stop" } } },
    ],
  },
})
const path = atRoot?.do === "read" ? atRoot.path : null
/** @typedef {Holds<Equal<typeof path, string | null>>} AtRoot */

const either = await agent("p", {
  schema: { type: "object", properties: { a: { type: "string" } }, anyOf: [{ required: ["a"] }, { required: ["b"] }] },
})
const a = either?.a
/** @typedef {Holds<Equal<typeof a, string | undefined>>} OnlyConstraints */

const both = await agent("p", {
  schema: {
    type: "object",
    allOf: [
      { required: ["a"], properties: { a: { type: "string" } } },
      { required: ["b"], properties: { b: { type: "number" } } },
      { minProperties: 2 },
    ],
  },
})
const parts = both && { a: both.a, b: both.b }
/** @typedef {Holds<Equal<typeof parts, {a: string, b: number} | null>>} Both */

const tree = await agent("p", {
  schema: {
    type: "object",
    required: ["root"],
    properties: { root: { $ref: "#/$defs/node" }, again: { $ref: "#" } },
    $defs: {
      node: {
        type: "object",
        required: ["name", "children"],
        properties: { name: { type: "string" }, children: { type: "array", items: { $ref: "#/$defs/node" } } },
      },
    },
  },
})
const leaf = tree?.again?.root.children[0].children[0].name
/** @typedef {Holds<Equal<typeof leaf, string | undefined>>} Recursive */

const undescribed = await agent("p", { schema: { type: "object", required: ["a", "b"], properties: { a: { type: "string" } } } })
/** @typedef {Holds<Equal<typeof undescribed, {a: string, b: any} | null>>} Undescribed */

/** @satisfies {Weft.Schema} */
const SATISFIES = {
  type: "object",
  required: ["verdict", "level", "either"],
  properties: {
    verdict: { enum: ["yes", "no"] },
    level: { enum: [1, 2] },
    either: { anyOf: [{ type: "string" }, { type: "array", items: { type: ["number", "null"] } }, { const: true }] },
    why: { type: "string", nullable: true },
  },
}
const satisfies = await agent("p", { schema: SATISFIES })
/** @typedef {Holds<Equal<typeof satisfies, {verdict: "yes" | "no", level: 1 | 2, either: string | (number | null)[] | true, why?: string | null} | null>>} Satisfies */
/** @typedef {Holds<Equal<Weft.Infer<typeof SATISFIES> | null, typeof satisfies>>} Inferred */

const CONST = /** @type {const} */ ({ type: "object", required: ["a"], properties: { a: { enum: ["x"] } } })
const constant = await agent("p", { schema: CONST })
/** @typedef {Holds<Equal<typeof constant, {a: "x"} | null>>} Constant */

// A plain constant keeps its keys, and loses its words.
const PLAIN = { type: "object", required: ["rows"], properties: { rows: { type: "array", items: { type: "object", properties: { id: { type: "integer" } } } } } }
const plain = await agent("p", { schema: PLAIN })
/** @typedef {Holds<Equal<typeof plain, {rows: {id?: any}[]} | null>>} Plain */

const given = await agent("p", { schema: args.schema })
/** @typedef {Holds<Equal<typeof given, any>>} Given */
const unknownOptions = await agent("p", args.options)
/** @typedef {Holds<Equal<typeof unknownOptions, any>>} UnknownOptions */
const some = await agent("p", { schema: /** @type {Weft.Schema} */ (PLAIN) })
/** @typedef {Holds<Equal<typeof some, any>>} Some */
const computed = await agent("p", { schema: { type: "object", properties: Object.fromEntries([["a", { type: "string" }]]) } })
log(computed?.a)
const maybe = await agent("p", { schema: text !== null && CONST })
/** @typedef {Holds<Equal<typeof maybe, {a: "x"} | string | null>>} Maybe */

const outcome = await agent("p", { schema: CONST, detail: true })
/** @typedef {Holds<Equal<typeof outcome, Weft.Outcome<{a: "x"}>>>} Detail */
const told = outcome.ok ? outcome.value.a : outcome.error.files
/** @typedef {Holds<Equal<typeof told, "x" | string[]>>} Narrowed */
const undetailed = await agent("p", { detail: false })
/** @typedef {Holds<Equal<typeof undetailed, string | null>>} Undetailed */

// Options in a plain constant have lost their words too.
const SHARED = { isolation: "worktree", detail: true }
const shared = await agent("p", { ...SHARED, label: "l" })
/** @typedef {Holds<Equal<typeof shared, any>>} Shared */
