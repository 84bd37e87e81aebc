// Weft's types for workflow scripts. `weft init --types` replaces this file, so add nothing to it.
//
// A script beside it picks them up with its first line:  /// <reference path="./weft.d.ts" />
// They need TypeScript 5.4 or later. docs/types.md in the package opencode-weft has the rest.

// biome-ignore-all lint/suspicious/noExplicitAny: plain JavaScript cannot narrow `unknown` at each use

/// <reference lib="esnext" />
// For URL, TextEncoder, structuredClone and the like. `weft check` finds the DOM's other names, which a script lacks.
/// <reference lib="dom" />

/**
 * Runs one agent, and gives its final message, or with `schema` the object that it submitted.
 * An agent that fails, is stopped or says nothing gives `null`.
 */
declare function agent<
  const S extends Weft.Schema | Weft.Absent = undefined,
  D extends boolean | null | undefined = false,
  I extends string | Weft.Absent = undefined,
  Given = unknown,
>(
  prompt: string,
  options?: Weft.AgentOptions<S, D, I> | Weft.IfAny<Given> | null,
): Promise<Weft.IfAny<Given> | Weft.AgentResult<S, D>>

/** Calls each function at once, and gives their results in order. One that throws gives `null`. */
declare function parallel<T extends Iterable<Weft.Task> | [] = any[]>(
  thunks: T,
  options?: Weft.FanOutOptions | null,
): Promise<Weft.TaskResults<T>>

/**
 * Takes each item through the stages by itself, and gives the last stage's results in order. An agent's
 * `null` goes on to the next stage. An item whose stage throws gives `null`. Options come after the stages.
 */
declare function pipeline<T = any, A = T, B = A, C = B, D = C, E = D, F = E, Later = never>(
  items: Iterable<T> & object,
  first?: Weft.Stage<T, T, A>,
  second?: Weft.Stage<A, T, B> | Weft.FanOutOptions,
  third?: Weft.Stage<B, T, C> | Weft.FanOutOptions,
  fourth?: Weft.Stage<C, T, D> | Weft.FanOutOptions,
  fifth?: Weft.Stage<D, T, E> | Weft.FanOutOptions,
  sixth?: Weft.Stage<E, T, F> | Weft.FanOutOptions,
  seventh?: Weft.Stage<F, T, Later> | Weft.FanOutOptions,
  ...rest: (Weft.Stage<any, T, unknown> | Weft.FanOutOptions)[]
): Promise<(([Later] extends [never] ? Awaited<NoInfer<F>> : any) | null)[]>

/** Runs another workflow, with a JSON copy of `args`, and gives its result. A nested workflow cannot call it. */
declare function workflow(reference: string | { name: string } | { scriptPath: string }, args?: unknown): Promise<any>

/**
 * Runs a line for the shell, or a program and its arguments, which no shell reads. Use the array for
 * anything that holds a file name or an agent's text. A non-zero exit is a result, and does not reject.
 */
declare function shell(
  command: string | readonly (string | number)[],
  options?: Weft.ShellOptions | null,
): Promise<Weft.ShellResult>

/** Gives a file's text, or `null` if there is no such file. */
declare function readFile(path: string, options?: Weft.CallOptions | Weft.Ignored): Promise<string | null>

/** Makes the folders, and writes a file atomically. */
declare function writeFile(path: string, text: string, options?: Weft.CallOptions | Weft.Ignored): Promise<void>

/** Gives the sorted paths of the files that match, without those that git ignores. It takes `*`, `**`, `?`, `[]` and `{}`. */
declare function glob(pattern: string, options?: Weft.CallOptions | number | null): Promise<string[]>

/** Gives the milliseconds since 1970, and the same again on resume. `Date.now()` throws. */
declare function now(): Promise<number>

/** Asks the user, who may type any text. A question that is dismissed or times out gives `default`, else `null`. */
declare function ask<Default extends string | null | undefined = undefined>(
  question: string,
  options?: Weft.AskOptions<Default> | null,
): Promise<Default extends string ? string : string | null>

/**
 * Lands the kept worktree of an agent that ran with `isolation: "worktree"` and `detail: true`.
 * A conflict or a failed check is a result, and does not reject.
 */
declare function mergeWorktree(
  outcome: Weft.Outcome<unknown>,
  options?: Weft.MergeOptions | null,
): Promise<Weft.MergeResult>

/** Groups the agents and errands that are called after it. */
declare function phase(title?: string | number | null): void

/** Writes a line to the views. Objects show as JSON. */
declare function log(...values: unknown[]): void

/** Calls a function after a delay. Timers replay on resume. */
declare function setTimeout<A extends unknown[]>(callback: (...values: A) => void, ms?: number, ...values: A): number

/** Cancels a timer. */
declare function clearTimeout(timer?: number | null): void

/** The launch's `args`, or `undefined`. `Weft.Args<typeof meta>` is their type by `meta.argsSchema`. */
declare var args: any

/** The run's ceiling in output tokens, and what it has spent. */
declare var budget: Weft.Budget

/** Writes to the views, as `log` does. */
declare var console: Console

declare namespace Weft {
  /** The value of `export const meta`, which is a pure literal. */
  interface Meta {
    /** The run's name, and the command of a saved workflow. */
    name: string
    /** One line for the user. */
    description: string
    /** Tells the model when to launch it. */
    whenToUse?: string
    /** The phases, which are only shown; `phase()` assigns the agents. */
    phases?: readonly (string | MetaPhase)[]
    /** A JSON Schema for `args`, with defaults. Args that do not fit are refused before anything is spent. */
    argsSchema?: Schema
  }

  interface MetaPhase {
    /** The name that `phase()` and the option `phase` give. */
    title: string
    /** What happens in it. */
    detail?: string
    /** The model to show beside it. It chooses none. */
    model?: string
  }

  /** The type of `args` by a `meta` that has an `argsSchema`. A property with a default is always there. */
  type Args<M> = M extends { argsSchema: infer S } ? Value<S, S, true> : any

  /** The type of the values that fit a schema. */
  type Infer<S> = Value<S, S, false>

  /** No value. `false` is one so that `model: cheap && "haiku"` works. */
  type Absent = false | null | undefined

  /** What a file errand takes in place of options, for Node's habit and for `paths.map(readFile)`. */
  type Ignored = "utf8" | "utf-8" | number | null

  interface CallOptions {
    /** Its name in the views. */
    label?: string | number | Absent
    /** Its group, in place of the current `phase()`. Use it in `pipeline` stages, which overlap. */
    phase?: string | number | Absent
  }

  interface AgentOptions<S = Schema | Absent, D = boolean | null, I = undefined> extends CallOptions {
    /** A JSON Schema for its answer, with `type: "object"` at the root. */
    schema?: S | Readonly<Schema>
    /** The model that answers: `provider/model`, or a short name. */
    model?: string | Absent
    /** The model's variant of this name. */
    effort?: Hint<"low" | "medium" | "high" | "max"> | Absent
    /** One of opencode's agents, or an agent file. */
    agentType?: string | Absent
    /** Narrows it to these tools. An empty list leaves none. */
    tools?: readonly Hint<"read" | "grep" | "glob" | "edit" | "write" | "shell" | "webfetch" | "websearch">[] | null
    /** Runs it in a git worktree, or without one whatever its agent file says. */
    isolation?: "worktree" | "none" | Absent | (string extends I ? I : never)
    /** Merges its worktree's edits back. */
    merge?: boolean | null
    /** Shows it the run's diff so far. */
    contextDiff?: boolean | null
    /** Requires a change on disk, or with `check` a command that exits 0. */
    verifyDiff?: boolean | { check?: string | null } | null
    /** How long it may be silent before its step is cut and continued. 0 is no limit. */
    stallMs?: number | Absent
    /** Makes it a turn of the conversation of this name. */
    thread?: string | Absent
    /** Starts it from a copy of the thread of this name. */
    fork?: string | Absent
    /** Further attempts after a failure, each in a new session. At most 10. */
    retries?: number | Absent
    /** How long each attempt may take. 0 or `Infinity` is no limit. */
    timeoutMs?: number | Absent
    /** Models to try in order when its own is unavailable, out of quota or down. */
    fallbackModels?: readonly string[] | Absent
    /** Marks an outward effect, which no retry or resume repeats. */
    once?: boolean | null
    /** Gives the whole outcome in place of the value or `null`. */
    detail?: D
    /** How often a failed check, a missing change or a conflict goes back to the same session. At most 10. */
    repair?: number | Absent
    /** A command that readies its worktree. */
    setup?: string | Absent
  }

  type AgentResult<S, D> = boolean extends D ? any : D extends true ? Outcome<Answer<S>> : Answer<S> | null

  type Answer<S> = IsAny<S> extends true ? any : S extends Absent ? string : Infer<S>

  /** What `agent()` gives with `detail: true`. Test `ok` to learn which of `value` and `error` is there. */
  type Outcome<T = string> = Success<T> | Failed

  interface Success<T> extends Facts {
    /** Whether it succeeded. */
    ok: true
    /** Its text, or the object that it submitted. */
    value: T
    error: null
  }

  interface Failed extends Facts {
    /** Whether it succeeded. */
    ok: false
    value: null
    /** Why it failed. */
    error: Failure
  }

  interface Facts {
    /** Its number in the views. */
    index: number
    /** The model that answered. */
    model: string | null
    /** The tokens that it spent. */
    tokens: number
    /** What it cost. */
    cost: number
    /** The paths that it changed. */
    changed: string[]
    /** The path of its worktree, if that was kept. */
    worktree: string | null
  }

  interface Failure {
    /** The sort of failure. */
    kind:
      | "provider"
      | "empty"
      | "schema"
      | "timeout"
      | "stalled"
      | "stopped"
      | "budget"
      | "steps"
      | "setup"
      | "unchanged"
      | "check"
      | "conflict"
    /** The cause, in words. */
    message: string
    /** A failed check's output, or else the agent's last answer. */
    output: string | null
    /** The files in conflict. */
    files: string[]
  }

  interface FanOutOptions {
    /** How many items may be in flight. */
    maxConcurrency?: number | Absent
  }

  /** A function for `parallel` to call, or a promise for it to await. */
  type Task = (() => unknown) | PromiseLike<unknown>

  type TaskResult<T> = Awaited<T extends () => infer R ? R : T> | null

  type TaskResults<T> =
    IsAny<T> extends true
      ? any[]
      : T extends readonly unknown[]
        ? { -readonly [K in keyof T]: TaskResult<T[K]> }
        : TaskResult<T extends Iterable<infer Item> ? Item : never>[]

  /** A stage of `pipeline`. In the first, `previous` is the item. */
  type Stage<Previous, Item, Result> = (
    previous: NoInfer<Awaited<Previous>>,
    item: NoInfer<Item>,
    index: number,
  ) => Result

  interface ShellOptions extends CallOptions {
    /** The folder to run in. */
    cwd?: string | Absent
    /** Variables to add. */
    env?: Readonly<Record<string, string | number | boolean | null | undefined>> | Absent
    /** Its input. Without it, standard input is the null device. */
    stdin?: string | Absent
    /** How long it may take: 10 minutes by default. 0 or `Infinity` is no limit. */
    timeoutMs?: number | Absent
    /** Marks an outward effect, which no resume repeats after an exit with 0. */
    once?: boolean | null
  }

  interface ShellResult {
    /** `null` after a timeout or a stop. */
    exitCode: number | null
    /** At most 1 MiB: the head and the tail. */
    stdout: string
    /** At most 1 MiB: the head and the tail. */
    stderr: string
    /** Whether `timeoutMs` ended it. */
    timedOut: boolean
    /** Whether it wrote more than was kept. */
    truncated: boolean
  }

  interface AskOptions<Default = string | null> extends CallOptions {
    /** Suggestions. Put the safe one first. */
    options?: readonly string[] | Absent
    /** The answer if the question is dismissed or times out, or nobody is there. */
    default?: Default
    /** How long to wait. Absent, 0 or `Infinity` is no limit. */
    timeoutMs?: number | Absent
  }

  interface MergeOptions extends CallOptions {
    /** A command that must exit 0 on the merged tree. */
    check?: string | Absent
  }

  /** `changed` lists the paths that landed. */
  type MergeResult = { ok: true; error: null; changed: string[] } | { ok: false; error: Failure; changed: string[] }

  interface Budget {
    /** The ceiling, or `null`. */
    readonly total: number | null
    /** The output and reasoning tokens of this run's live agents, running ones included. */
    spent(): number
    /** What is left, or `Infinity` without a ceiling. */
    remaining(): number
  }

  /** A JSON Schema. A constant keeps the types of its values if a JSDoc comment says that it satisfies this. */
  interface Schema {
    /** The kind of value, or a list of kinds. */
    type?: Hint<keyof Kinds> | readonly Hint<keyof Kinds>[]
    /** Tells the model or the user what the value means. */
    description?: string
    /** The schema of each property of an object. */
    properties?: { readonly [name: string]: Schema | boolean | undefined }
    /** The properties that must be there. */
    required?: readonly Hint<"">[]
    /** The schema of any other property. */
    additionalProperties?: Schema | boolean
    /** The schema of each item of an array. */
    items?: Schema | boolean | readonly (Schema | boolean)[]
    /** The schemas of an array's first items. */
    prefixItems?: readonly (Schema | boolean)[]
    /** The only values allowed. */
    enum?: readonly Literal[]
    /** The only value allowed. */
    const?: Literal
    /** In `argsSchema`, the value of a property that is left out. */
    default?: unknown
    /** Allows `null` too. */
    nullable?: boolean
    /** The value fits at least one of these. */
    anyOf?: readonly (Schema | boolean)[]
    /** The value fits exactly one of these. */
    oneOf?: readonly (Schema | boolean)[]
    /** The value fits all of these. */
    allOf?: readonly (Schema | boolean)[]
    /** Another part of this schema, such as `#/$defs/name`. */
    $ref?: Hint<"#">
    /** Named parts, for `$ref`. */
    $defs?: { readonly [name: string]: Schema | boolean | undefined }
    /** Draft 7's name for `$defs`. */
    definitions?: { readonly [name: string]: Schema | boolean | undefined }
    /** A JavaScript regular expression that a string matches. */
    pattern?: string
    minLength?: number
    maxLength?: number
    minimum?: number
    maximum?: number
    minItems?: number
    maxItems?: number
    uniqueItems?: boolean
    [keyword: string]: unknown
  }

  // The rest works out a type from a schema. What a schema's type does not tell, as when a plain
  // constant has widened "string" to string, is `any`, so that no correct script is flagged.

  /** Any string. An editor offers these, and a literal in this place keeps its own type. */
  type Hint<Known extends string> = Known | (string & {})

  type Literal = Hint<""> | 0 | (number & {}) | boolean | null | object

  type IsAny<T> = 0 extends 1 & T ? true : false

  type IfAny<T> = IsAny<T> extends true ? T : never

  interface Kinds<S = unknown, Root = unknown, Filled = false> {
    string: string
    number: number
    integer: number
    boolean: boolean
    null: null
    array: List<S, Root, Filled>
    object: Fields<S, Root, Filled>
  }

  /** Root is what `$ref` looks in. Filled says whether defaults have been filled in. */
  type Value<S, Root, Filled> = Shape<S, Root, Filled> extends infer T ? (unknown extends T ? any : T) : never

  /** `unknown` where the schema says nothing, so that its parts can be intersected. */
  type Shape<S, Root, Filled> = string extends keyof S
    ? unknown
    : S extends object
      ?
          | (Own<S, Root, Filled> & Referred<S, Root, Filled> & Either<S, Root, Filled> & All<S, Root, Filled>)
          | (S extends { nullable: true } ? null : never)
      : [S] extends [false]
        ? never
        : unknown

  type Own<S, Root, Filled> = S extends { const: infer Only }
    ? Only
    : S extends { enum: readonly (infer Member)[] }
      ? Member
      : Kinds<S, Root, Filled> extends infer Of
        ? [KindOf<S>] extends [never]
          ? unknown
          : Of[KindOf<S> & keyof Of]
        : never

  /** The kinds that `type` names, or else the one that the other keywords suggest. */
  type KindOf<S> = S extends { type: (infer Kind extends keyof Kinds) | readonly (infer Kind extends keyof Kinds)[] }
    ? Kind
    : S extends { properties: object }
      ? "object"
      : S extends { items: object } | { prefixItems: object }
        ? "array"
        : never

  type List<S, Root, Filled> = S extends { prefixItems: object } | { items: readonly unknown[] }
    ? any[]
    : S extends { items: infer Item }
      ? Value<Item, Root, Filled>[]
      : any[]

  type Fields<S, Root, Filled> = S extends { properties: infer P }
    ? Flat<
        { -readonly [K in keyof P as K extends Present<S, P, Filled> ? K : never]: Value<P[K], Root, Filled> } & {
          -readonly [K in keyof P as K extends Present<S, P, Filled> ? never : K]?: Value<P[K], Root, Filled>
        } & Record<Undescribed<Present<S, P, Filled>, P>, any>
      > &
        (S extends { additionalProperties: true | object } | { patternProperties: object }
          ? Record<string, any>
          : unknown)
    : Record<string, S extends { additionalProperties: infer Other extends object } ? Value<Other, Root, Filled> : any>

  type Present<S, P, Filled> =
    | (S extends { required: readonly (infer Name)[] } ? Name : never)
    | (Filled extends true ? { [K in keyof P]: "default" extends keyof P[K] ? K : never }[keyof P] : never)

  type Undescribed<Name, P> = string extends Name ? never : Exclude<Name, keyof P> & string

  type Flat<T> = { [K in keyof T]: T[K] } & {}

  type Referred<S, Root, Filled> = S extends { $ref: infer Path }
    ? Path extends "#"
      ? Shape<Root, Root, Filled>
      : Path extends `#/${infer Group extends keyof Root & string}/${infer Name}`
        ? Name extends keyof Root[Group]
          ? Shape<Root[Group][Name], Root, Filled>
          : unknown
        : unknown
    : unknown

  type Either<S, Root, Filled> = S extends { anyOf: readonly (infer Member)[] } | { oneOf: readonly (infer Member)[] }
    ? Shape<Member, Root, Filled>
    : unknown

  type All<S, Root, Filled> = S extends { allOf: readonly (infer Member)[] }
    ? (Member extends unknown ? (value: Shape<Member, Root, Filled>) => void : never) extends (
        value: infer Each,
      ) => void
      ? Each
      : never
    : unknown
}

interface Array<T> {
  /** Leaves out what is falsy, such as the `null` of an agent that failed. */
  filter(predicate: BooleanConstructor): Exclude<T, Weft.Absent | 0 | "">[]
}

declare module "opencode-weft" {
  /** The plugin, as opencode loads it. */
  const plugin: any
  export default plugin
}
