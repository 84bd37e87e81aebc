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
