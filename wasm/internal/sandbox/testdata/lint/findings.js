// --- the clock and the random source
Date.now() //! error 1 DeterminismError: …
log(new Date(), new Date(0), Date.parse('2020')) //! error 5 DeterminismError: …
log(new Date) //! error 5 DeterminismError: …
Date(1) //! error 1 DeterminismError: …
globalThis.Math.random() //! error 1 DeterminismError: Math.random()…
Math['random']() //! error 1 DeterminismError: Math.random()…
setInterval(log, 1) //! error 1 setInterval() is not available…
log('Date.now()', `Math.random()`) // new Date()
{ const Date = { now: () => 1 }; Date.now() }

// --- undefined globals
const findings = []
agnet(findigs) //! error 1 agnet is not defined. Fix: Did you mean "agent"? //! error 7 findigs is not defined. Fix: Did you mean "findings"?
if (args) fetch('a') //! warning 11 fetch is not defined. Fix: A script has no network…
{ const inner = 1 }
log(() => ({ inner })) //! warning 14 inner is not defined.…

// --- every way to declare a name
var v; hoisted(); function hoisted(a, { b = a, c: [d], ...e }, ...f) { return [a, b, d, e, f, v, arguments, hoisted] }
class A extends Error { x = A; static { var s; log(s) } #p; m(y) { return this.#p + y } }
for (const [k, { length }] of []) log(k, length)
for (let i = 0; i < 1; i++) label: for (const key in {}) { log(i, key); continue label }
try {} catch ({ message }) { log(message) }
switch (v) { case 1: let w; default: log(w) }
log(function self() { return self }, class Named { m() { return Named } }, { key: 1 }.key, meta, args, budget, undefined, URL)
if (typeof Deno !== 'undefined') log(Deno)
globalThis.shared = 1
log(shared)

// --- options
const options = { modle: 'a' } //! warning 19 Unknown agent() option "modle" is ignored. Did you mean "model"?
await agent('a', options)
await agent('a', { ...options, label: 'b', priority: 2 }) //! warning 44 Unknown agent() option "priority" is ignored.

// --- phases
export const meta = { name: 'a', description: 'b', phases: ['Review'] }
phase('Review')
phase('Reveiw') //! warning 7 Phase "Reveiw" is not declared in meta.phases. Did you mean "Review"?
await agent('a', { phase: 'Fix' }) //! warning 27 Phase "Fix" is not declared in meta.phases.
phase(args.phase)

// --- phases need not be declared at all
phase('Review')

// --- schemas
const NAME = { type: 'string' }, LOOP = { type: 'object', properties: LOOP }
const CLOSED = { type: 'object', properties: { NAME }, required: ['other'], additionalProperties: false }
await agent('a', { schema: CLOSED }) //! error 28 SchemaCompileError: …contradicts itself…"other"…
await agent('a', { schema: { type: 'array' } }) //! error 28 SchemaCompileError: …root…
await agent('a', { schema: { type: 'object', properties: { CLOSED } } }) //! warning 28 An optional part of a schema…
await agent('a', { schema: { type: 'object', required: args.keys, additionalProperties: false } })
await agent('a', { schema: LOOP })

// --- what Node has and a script lacks
new Intl.DisplayNames() //! warning 5 Intl.DisplayNames is not supported.
log(RegExp.$1) //! warning 5 RegExp.$1 is not supported.
new RegExp('a', 'gd') //! warning 17 The regular expression flags d and v are not supported.…
