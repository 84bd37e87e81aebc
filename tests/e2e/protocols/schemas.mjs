// What providers refuse in a tool's input schema. Each rule gives the fault of one subschema, if it has one.

const COMBINATORS = ["anyOf", "oneOf", "allOf"]

const rootIsPlain = (schema, root) =>
  root && (schema.type !== "object" || COMBINATORS.some((word) => word in schema)) && "the root must be a plain object"
const arraysHaveItems = (schema) => schema.type === "array" && !schema.items && "an array needs items"
const namesFit = (schema) => {
  const name = Object.keys(schema.properties ?? {}).find((key) => !/^[a-zA-Z0-9_.-]{1,64}$/.test(key))
  return name !== undefined && `the property name "${name}" is not allowed`
}
const hasOneType = (schema) => typeof schema.type !== "string" && "it needs exactly one type"
const objectsHaveProperties = (schema) =>
  schema.type === "object" && Object.keys(schema.properties ?? {}).length === 0 && "an object needs properties"
const requiredAreDefined = (schema) =>
  schema.required?.some((name) => !schema.properties?.[name]) && "a required property is not defined"
const enumsAreText = (schema) => schema.enum?.some((value) => typeof value !== "string") && "an enum must hold strings"

export const ANTHROPIC_RULES = [rootIsPlain, namesFit]
export const OPENAI_RULES = [rootIsPlain, arraysHaveItems]
export const GEMINI_RULES = [hasOneType, arraysHaveItems, objectsHaveProperties, requiredAreDefined, enumsAreText]
export const ALL_RULES = [...new Set([...ANTHROPIC_RULES, ...OPENAI_RULES, ...GEMINI_RULES])]

/** Every fault of a schema under these rules, each with its place. */
export function faultsOf(schema, rules, at, root = true) {
  const inner = Object.entries({ ...schema.properties, ...(schema.items && { "[]": schema.items }) })
  return [
    ...rules.flatMap((rule) => rule(schema, root) || []).map((fault) => `${at}: ${fault}`),
    ...inner.flatMap(([name, child]) => faultsOf(child, rules, `${at}.${name}`, false)),
  ]
}
