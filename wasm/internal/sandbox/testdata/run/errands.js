// --- each gives its result
return [await shell('ls'), await readFile('a'), typeof await writeFile('b', ''), await glob('*.js'), await now(), await ask('Go?')]
//> shell Line=ls
//> readFile Path=a
//> writeFile Path=b
//> glob Path=*.js
//> now
//> ask Question=Go?
//> returned [{"exitCode":0,"stdout":"out"},"text","undefined",["a.js"],1700000000000,"yes"]

// --- every option
phase('P')
await shell(['git', 'log', '-n', 5, ''], { cwd: 'sub', env: { A: 'x', N: 1.5, T: true, F: false, U: undefined, Z: null }, stdin: 'in', timeoutMs: 1.5, once: 'yes', label: 7, phase: 'Q' })
await ask('Go?', { options: ['yes', 'no'], default: '', timeoutMs: 9, label: 'l' })
await writeFile('a', 'text', { label: 'l' })
//> phase P
//> shell Label=7 Phase=Q Argv=[git log -n 5 ] Cwd=sub Env=map[A:x F:false N:1.5 T:true] Stdin=in TimeoutMs=2 Once=true
//> ask Label=l Phase=P Question=Go? Options=[yes no] Default= TimeoutMs=9
//> writeFile Label=l Phase=P Path=a Text=text
//> returned

// --- 0 and Infinity are no timeout, and false is no option
for (const timeoutMs of [0, Infinity]) await Promise.all([shell('a', { timeoutMs, cwd: false }), ask('a', { timeoutMs, options: [] })])
//> shell Line=a TimeoutMs=-1
//> ask Question=a
//> shell Line=a TimeoutMs=-1
//> ask Question=a
//> returned

// --- habits from Node, and unknown options
await Promise.all(['a', 'b'].map(readFile))
await readFile('c', 'utf8')
await writeFile('d', 'e', { encoding: 'UTF-8' })
for (const line of 'fg') await shell(line, { timeout: 1 })
//> readFile Path=a
//> readFile Path=b
//> readFile Path=c
//> writeFile Path=d Text=e
//> warning Unknown shell() option "timeout" is ignored. Did you mean "timeoutMs"?
//> shell Line=f
//> shell Line=g
//> returned

// --- bad calls reject and send nothing
const huge = 'é'.repeat(4.5 * 2 ** 20)
for (const call of [
  shell(), shell(' '), shell([]), shell(['', 'a']), shell(['a', , 'b']), shell('a\0'), shell`a`, shell('git', ['status']),
  shell(['a', huge.slice(2 ** 21), huge.slice(2 ** 21)]), shell('a', { env: { 'A-B': '' } }), shell('a', { env: { A: {} } }), shell('a', { env: { A: '\0' } }),
  shell('a', { env: new Map() }), shell('a', { stdin: {} }), shell('a', { timeoutMs: -1 }), shell('a', { cwd: 1 }),
  readFile(Promise.resolve('a')), readFile(''), readFile('a', 'base64'), glob(['a']),
  writeFile('a'), writeFile('a', []), writeFile('a', Promise.resolve('')), writeFile('a', huge),
  ask(''), ask('a', ['yes']), ask('a', { options: 'yes' }), ask('a', { options: ['yes', 1] }), ask('a', { options: Array(101).fill('a') }),
  ask('a', { options: ['a'.repeat(1001)] }), ask('a', { default: false }),
].map((call) => call.catch(String))) log(await call)
//> log TypeError: shell()'s command must be a string or an array of strings, but is undefined
//> log TypeError: shell()'s command is empty
//> log TypeError: shell()'s command is empty
//> log TypeError: shell()'s command is empty
//> log TypeError: shell()'s command[1] must be a string, but is undefined
//> log TypeError: shell()'s command holds a NUL character
//> log TypeError: shell()'s command cannot be a tagged template…
//> log TypeError: shell()'s options must be an object, but are an array; it takes { cwd, env, …
//> log RangeError: shell()'s command is larger than the limit of 8 MiB
//> log TypeError: shell()'s option env has the name "A-B"…
//> log TypeError: shell()'s option env.A must be a string, but is an object
//> log TypeError: shell()'s option env.A holds a NUL character
//> log TypeError: shell()'s option env must be a plain object…
//> log TypeError: shell()'s option stdin must be a string, but is an object; use JSON.stringify(value)
//> log TypeError: shell()'s option timeoutMs must be a number of milliseconds, 0 or more, but is -1
//> log TypeError: shell()'s option cwd must be a string, but is a number
//> log TypeError: readFile()'s path must be a string, but is a promise (is an await missing?)
//> log TypeError: readFile()'s path is empty
//> log TypeError: readFile()'s options must be an object, but are a string…
//> log TypeError: glob()'s pattern must be a string, but is an array
//> log TypeError: writeFile()'s text must be a string, but is undefined
//> log TypeError: writeFile()'s text must be a string, but is an array; use JSON.stringify(value)
//> log TypeError: writeFile()'s text must be a string, but is a promise (is an await missing?)
//> log RangeError: writeFile()'s text is larger than the limit of 8 MiB
//> log TypeError: ask()'s question is empty
//> log TypeError: ask()'s options must be an object, but are an array; it takes { options, default, …
//> log TypeError: ask()'s option options must be an array of strings, but is a string
//> log TypeError: ask()'s options[1] must be a string, but is a number
//> log RangeError: ask()'s option options has more than the limit of 100 entries
//> log RangeError: ask()'s options[0] is longer than the limit of 1000 characters
//> log TypeError: ask()'s option default must be a string, but is false
//> returned

// --- a bad call points at itself
await glob() //! failed 7 TypeError: glob()'s pattern must be a string, but is undefined

// --- and so does the engine's throw
const read = () => readFile('.env') //! failed 20 PermissionError: denied
await read()
//> readFile Path=.env

// --- each workflow's errands have its name and phase
phase('outer')
const child = workflow('runner')
await now()
await now()
await child
await now()
//> phase outer
//> load runner
//> now Phase=outer
//> phase inner
//> shell Workflow=runner Phase=inner Line=a
//> now Phase=outer
//> timer 0
//> shell Workflow=runner Phase=inner Line=b
//> now Phase=outer
//> returned

// --- the clock points to now()
Date.now() //! failed 6 DeterminismError: …`await now()`…
