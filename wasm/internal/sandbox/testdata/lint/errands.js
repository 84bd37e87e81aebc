// --- the function as a value
await agent(`Today is ${now}`) //! warning 25 now is a function of Weft's, but is used as a value. Fix: Write await now(), or declare…
log('at ' + now, now - 1) //! warning 13 now is a function… //! warning 18 now is a function…
log(new Date(now), glob.sync('*')) //! warning 14 now is a function… //! error 20 glob.sync is not a function. Fix: glob is a function…
await agent(ask) //! warning 13 ask is a function…
return { now } //! warning 10 now is a function…

// --- a call that is not awaited
writeFile('a', 'b') //! warning 1 writeFile() is not awaited, so the script goes on, and may end, before it is done. Fix: Write await writeFile(...).
args && shell('ls') //! warning 9 shell() is not awaited…
await agent(`Read ${readFile('a')}`) //! warning 21 readFile() is not awaited, so this is a promise and not its result. Fix: Write (await readFile(...)).
log(await shell('ls').stdout, glob('*')[0], readFile('a')?.length) //! warning 11 shell()… //! warning 31 glob()… //! warning 45 readFile()…
const { stdout } = shell('ls') //! warning 20 shell()…
if (ask('Go?') === 'yes' || !ask('Sure?')) log(readFile('a') ?? stdout) //! warning 5 ask()… //! warning 30 ask()… //! warning 48 readFile()…
if (ask('Go?')) for (const file of glob('*')) log(file, ...glob('*')) //! warning 5 ask()… //! warning 36 glob()… //! warning 60 glob()…
await pipeline(glob('*'), readFile) //! warning 16 glob()…
await writeFile('a', JSON.stringify({ at: [now()] })) //! warning 44 now()…
let text = ''
text += readFile('a') //! warning 9 readFile()…
return { text, at: now() } //! warning 20 now()…

// --- a stored promise that is used as its result, once
const started = now()
let result = shell('ls')
log(`${started}`, started + 1) //! warning 8 now() is not awaited, so started is a promise and not its result. Fix: Write started = await now().
const later = (shell) => result.stdout + shell //! warning 26 shell() is not awaited, so result is…

// --- a promise where one is meant
const first = shell('a'), list = [readFile('a'), first], cache = {}
let second = shell('b'), third = now(), fourth = now()
second = await second
;[third] = await Promise.all([third, fourth, now(), ...list])
log(second.stdout, third + 1, (await first).stdout, `${await now()}`, typeof ask, first === list[1], first instanceof Promise)
shell('a').then(log).catch(log)
void shell('a')
list.push(glob('*'))
cache.a ??= readFile('a')
const run = (line) => shell(line), inner = () => { return { pending: now() } }
await parallel([() => shell('a'), shell('b'), async () => { return glob('*') }, now])
await pipeline(['a'].map(readFile), shell, (x) => args ? readFile(x) : null)
if (ask && shell !== undefined) log(await shell.call(null, 'a'), run, inner, String.raw`${first}`)
await Promise.race([args ? now() : first, args && now()])
return shell('a')

// --- the script's own names
const now = 1
function shell() {}
globalThis.ask ??= () => ''
shell(`${now}`, { other: 1 })
ask('a', { other: 1 })
log((glob) => glob + glob('*').length)

// --- names that the script may define unseen
Object.assign(globalThis, { now: 1 })
log(`${now}`)

// --- the clock points to now()
Date.now() //! error 1 DeterminismError: …`await now()`…

// --- options
export const meta = { name: 'a', description: 'b', phases: ['Test'] }
await agent('a', { thread: 't', retries: 2, timeoutMs: 0, fallbackModels: ['m'], once: true, detail: false })
await agent('a', { detail: 'high', retries: 50, timeoutMs: args }) //! warning 20 agent()'s option detail is ignored: it must be true or false, but is a string. //! warning 36 …limit of 10.
await shell('a', { cwd: '.', env: {}, stdin: '', once: true, timeout: 5, phase: 'Tset' }) //! warning 62 Unknown shell() option "timeout" is ignored. Did you mean "timeoutMs"? //! warning 81 Phase "Tset"…
await ask('a', { choices: [], default: 'a' }) //! warning 18 …Did you mean "options"?
await readFile('a', { encoding: 'utf8' })
await writeFile('a', 'b', { flag: 'a' }) //! warning 29 Unknown writeFile() option "flag" is ignored.
await parallel([], { concurrency: 4 }) //! warning 22 …Did you mean "maxConcurrency"?
await pipeline([], log, { maxConcurrency: 0 }) //! warning 27 pipeline()'s option maxConcurrency is ignored: it must be a number, 1 or more, but is 0.
await pipeline([], log, { maxConcurrency: 2 })

// --- a fork of a thread that no call names
const NAME = 'explore', base = { thread: NAME }
await agent('a', { ...base, label: args })
await agent('b', { fork: NAME })
await agent('c')
await agent('d', { fork: 'explor' }) //! warning 26 agent() cannot fork "explor": this workflow has no such thread. Did you mean "explore"?

// --- a computed thread may be any
await agent('a', { thread: args.name })
await agent('b', { fork: 'x' })

// --- so may one in options from elsewhere
await agent('a', { ...args })
await agent('b', { fork: 'x' })

// --- or in options that are changed
const options = {}
options.thread = 'x'
await agent('a', options)
await agent('b', { fork: 'x' })

// --- or in a call by another name
const run = agent
await run('a', { thread: 'x' })
await agent('b', { fork: 'x' })
