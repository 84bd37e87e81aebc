// --- an error on the first line
export const meta = { name: 'é', description: 'd' }; missing() //! failed 54 ReferenceError: missing is not defined

// --- a near name
const findings = []
return findigs //! failed 8 ReferenceError: findigs is not defined Fix: Did you mean "findings"?

// --- no Node API
log(typeof process, typeof require, typeof fetch, typeof Bun, typeof module, typeof performance, typeof crypto)
process.exit(1) //! failed 1 ReferenceError: process is not defined Fix: A script has no Node API…
//> log undefined undefined undefined undefined undefined undefined undefined

// --- strict mode
undeclared = 1 //! failed … ReferenceError: undeclared is not defined…

// --- a thrown object
throw { code: 7 } //! failed 1 Uncaught {"code":7}

// --- an error whose message throws
const error = new Error() //! failed 15 Error
Object.defineProperty(error, 'message', { get() { throw error } })
throw error

// --- no clock and no random source
const routes = [() => Date.now(), () => Date(), () => new Date(), () => new Date(0).constructor.now(), () => Math.random(),
  () => Function('return Date.now()')(), () => (0, eval)('new Date'), () => Reflect.construct(Date, []),
  () => new (class extends Date {})(), () => globalThis.Math.random(), () => new Intl.DateTimeFormat().format()]
log([...new Set(routes.map((route) => { try { return route() } catch (error) { return error.name } }))].join())
log(new Date(2020, 0, 1).toISOString(), new Date(0).getTimezoneOffset())
Date.now() //! failed 6 DeterminismError: …args.
//> log DeterminismError
//> log 2020-01-01T00:00:00.000Z 0

// --- waiting on nothing
await agent('a')
await new Promise(() => {})
//> call "a"
//> failed test.js:0:0 The script is waiting on nothing…

// --- an unhandled rejection is a warning
Promise.reject(new Error('lost'))
const late = Promise.reject(new Error('caught')), later = Promise.reject(1)
late.catch(() => {})
later.catch(() => {})
return await agent('a')
//> call "a"
//> warning Unhandled rejection: Error: lost (at test.js:2:16)
//> returned "A"

// --- recursion
const down = (n) => down(n + 1) //! failed 21 RangeError: Maximum call stack size exceeded: the recursion limit…
try { down(0) } catch {}

// --- recursion through a built-in, after an await
await agent('a')
const down = () => [1].map(down) //! failed … RangeError: Maximum call stack size exceeded…
down()
//> call "a"

// --- deep JSON
JSON.parse('['.repeat(1e5)) //! failed 6 RangeError: JSON nesting is deeper than the limit of 200 levels

// --- a circular result
const a = {}
a.a = a
return a
//> failed test.js:0:0 The script's result cannot be serialized as JSON: TypeError: …circular…

// --- a BigInt result
return { n: 1n }
//> failed test.js:0:0 The script's result cannot be serialized as JSON: TypeError: …BigInt…

// --- a function as the result
return () => 1
//> failed test.js:0:0 The script's result cannot be serialized as JSON: TypeError: it is a function…

// --- a deep result
let a = []
for (let i = 0; i < 1e5; i++) a = [a]
return a
//> failed test.js:0:0 …the result is nested deeper than the limit of 200 levels…

// --- a result that doubles at each level
let a = 'x'.repeat(1000)
for (let i = 0; i < 100; i++) a = [a, a]
return a
//> failed test.js:0:0 …the result is larger than the limit of 8 MiB…

// --- a result that JSON empties
return { pending: agent('a'), seen: new Set([1]) }
//> call "a"
//> warning The result holds a Promise…
//> warning The result holds a Set…
//> returned {"pending":{},"seen":{}}

// --- log and console
const loop = { n: 1n }
loop.loop = loop
log({ a: [1] }, new Map([['k', 1]]), new TypeError('t'), loop)
console.error('%s has %d%%', 'it', '3', null)
console.assert(true, 'fine')
log()
//> log {"a":[1]} [["k",1]] TypeError: t {"n":"1","loop":"[Circular]"}
//> log it has 3% null
//> log
//> returned

// --- a source map is never loaded
return eval('1\n//# sourceMappingURL=missing.map')
//> returned 1
//# sourceMappingURL=missing.map
