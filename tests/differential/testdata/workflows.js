// Replies in Markdown
'# A\n\ntext é\n## B 🚀\nmore\n## C\n'.split(/^(?=## )/m)
'intro\n## One\na\n## Two ✅\nb'.split(/^## (.+)$/m)
[...'- [x] done ✅\n- [ ] todo — é\r\n* [X] c'.matchAll(/^[-*] \[( |x)\] (.+)$/gim)].map((m) => [m[1], m[2], m.index])
'## Summary\nok — fine\n\n## Risks\nnone'.match(/## Risks\s*\n([\s\S]*?)(?=\n## |$)/)[1]
'| a | b |\n|---|:-:|\n| 1 | é \\| 2 |'.split('\n').filter((l) => !/^\|[\s:|-]+\|$/.test(l)).map((l) => l.split(/(?<!\\)\|/).slice(1, -1).map((c) => c.trim()))
'**b** _i_ `c` [t](http://u) ~~s~~'.replace(/(\*\*|_|`|~~)(.*?)\1/g, '$2').replace(/\[([^\]]+)\]\(([^)]+)\)/g, '$1 <$2>')
[...'```js\na\n```\n→\n````\n```\n````'.matchAll(/^(`{3,})(\w*)\n(.*?)^\1$/gms)].map((m) => m.slice(2))
'1. a\n2) b\n10. ç'.split(/\n?\d+[.)]\s+/)
/^---\r?\n(?<head>[^]*?)\r?\n---\r?\n?(?<body>[^]*)$/.exec('---\r\na: 1\r\n---\r\nb').groups
'<a>1</a> 🚀 <b x="1">é\n2</b>'.replace(/<(\w+)[^>]*>([\s\S]*?)<\/\1>/g, (all, tag, body, at) => `${tag}@${at}:${body}`)
'One. Two! “Three?” Four… five'.split(/(?<=[.!?…]”?)\s+/)
['Score: 8.5/10', 'score = 7', '**Score**: 9'].map((s) => Number(s.match(/score\W*(\d+(?:\.\d+)?)/i)?.[1]))
[...'src/é.ts:12:3 and b.go:7'.matchAll(/(?<file>[^\s:]+):(?<line>\d+)(?::(?<col>\d+))?/g)].map(({ groups }) => ({ ...groups }))
Object.keys(/(?<z>.)(?<a>.)(?<m>.)(?<b>.)(?<y>.)/.exec('12345').groups)
'\x1b[31mred\x1b[0m \u001b[1;32mé'.replace(/\x1b\[[0-9;]*m/g, '')
'Ünï côde — Title!'.normalize('NFKD').replace(/[\u0300-\u036f]/g, '').toLowerCase().replace(/[^a-z0-9]+/g, '-').replace(/^-|-$/g, '')
'a\n\n\n\nb  \n \n'.replace(/[ \t]+$/gm, '').replace(/\n{3,}/g, '\n\n')
'the quick é brown fox jumps'.match(/.{1,10}(\s|$)/g)
'a,"b,c",,"d ""e"""'.split(/,(?=(?:[^"]*"[^"]*")*[^"]*$)/)
'Hi {{ name }}, {{x}} $&'.replace(/\{\{\s*(\w+)\s*\}\}/g, (_, k) => ({ name: '$1 é' })[k] ?? '')
['a X b'.replace('X', "$$ $& $` $' $1 $0 $<"), 'é X X'.replaceAll('X', '$&$&'), 'ab'.replaceAll('', '-'), 'é😀'.replaceAll('', '-'), 'ab'.replace(/(a)/, '$01$10$2')]
'diff --git a/x b/x\n@@ -1,2 +3 @@\n+a\n-b'.match(/^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/m)
['v1.2.3-rc.1+b', '1.2'].map((v) => /^v?(\d+)\.(\d+)(?:\.(\d+))?(?:-([\w.]+))?/.exec(v))
['src/a/b.ts', 'src/é.tsx'].map((p) => new RegExp(`^${'src/**/*.ts'.replace(/\./g, '\\.').replace(/\*\*\/|\*/g, (m) => (m === '*' ? '[^/]*' : '(?:.*/)?'))}$`).test(p))
'helloWorld XMLHttp é_b'.split(/(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[\s_]/)
['é\n\nb\n'.replace(/^/gm, '  '), 'é b'.replace(/\s*/g, '_'), 'éb'.split(/(?:)/), '😀b'.split(/(?:)/u), ''.split(/,/), ''.split(/(?:)/), 'a, é,c'.split(/,\s*/, 2), ' é '.split(/\s+/), 'a1é'.split(/(\d)|(x)/)]
['é'.match(/x*/g), '😀é'.match(/x*/gu), [...'a😀'.matchAll(/(?:)/gu)].map((m) => m.index), 'baac'.replace(/a*/g, '-'), 'baac'.match(/a*/g), 'baac'.split(/a*/), 'a,b'.match(/[^,]*/g), 'a\nb'.replace(/.*/g, '[$&]')]
// lastIndex
{ const r = /\w+/g, s = '🚀 ab é cd', out = []; for (let m; (m = r.exec(s)); ) out.push([m[0], m.index, r.lastIndex]); return [out, r.lastIndex] }
{ const r = /\p{L}+/gu, s = '🚀 ab 😀 é', out = []; for (let m; (m = r.exec(s)); ) out.push([m[0], m.index, r.lastIndex]); return out }
{ const r = /\s*(\d+|[+*é])/y, s = '1 + é*22 x', out = []; for (let m; (m = r.exec(s)); ) out.push(m[1], r.lastIndex); return out }
{ const r = /a/g; r.lastIndex = 2; return [[...'aéaa'.matchAll(r)].length, r.lastIndex, 'aaa'.search(r), r.lastIndex, 'aaa'.replace(r, 'b'), r.lastIndex] }
{ const r = /ok/gi; return ['OK', 'ok', 'é ok', 'ok'].filter((s) => r.test(s)) }
{ const r = /(?<=a)b|^c/gm; return ['abab', 'é\nc', 'abéb'].map((s) => { r.lastIndex = 1; return r.exec(s)?.index }) }
{ const r = /\d/g; return 'a1é2'.replace(r, (d) => 'x3y4'.replace(r, d)) }
[attempt(() => 'a'.replaceAll(/a/, '')), attempt(() => 'a'.matchAll(/a/)), attempt(() => 'a'.includes(/a/))]
// A pattern given as a string
['🚀|ab', '[🔴🚀] x', '🚀 x', 'a🚀', '\\ud83d\\ude80|ab', '🚀+'].map((p) => ['a🚀 x'.match(p), 'a🚀 x'.search(p), [...'🚀 xa🚀'.matchAll(p)].map((m) => m.index)])
['a.b'.match('.'), 'a'.match(), 'null'.match(null), 'a1'.search(1), attempt(() => 'a'.match('(')), attempt(() => ''.match.call(null, '🚀'))]
['⚠️ a ✅ b 👨‍👩‍👧 🇫🇷'.replace(/\p{Extended_Pictographic}|\uFE0F|\u200D/gu, ''), /^(✅|⚠️|❌)/.exec('⚠️ x'), '🔴 a'.split(/🔴|🟡/), /[✅❌]/.test('❌')]
// Replies in JSON
{ const s = 'Sure 🚀 {"a":{"b":"}"}} done'; return JSON.parse(s.slice(s.indexOf('{'), s.lastIndexOf('}') + 1)) }
JSON.parse("{a: 'x', b: [1,2,],}".replace(/,\s*([}\]])/g, '$1').replace(/(\w+):/g, '"$1":').replace(/'/g, '"'))
['', ' ', '{"a":1}x', '{"a":"\n"}', '[1,]', '01', '1.', "'a'", '\ufeff1', 'NaN', '"\\x"', '-0', '1e999', '12345678901234567890', ' null '].map((s) => attempt(() => JSON.parse(s)))
[undefined, null, 1, true, {}, [1]].map((v) => attempt(() => JSON.parse(v)))
JSON.parse('{"at":"2024-01-02T03:04:05Z","n":[1,2],"x":0}', (k, v) => (k === 'at' ? new Date(v) : k === 'x' || v === 1 ? undefined : v))
JSON.stringify({ a: [], b: {}, c: [[], {}], d: undefined, e: [undefined, () => 1], f: NaN, g: new Date(0), h: new Set([1]), i: -0, j: { k: undefined }, l: 1 }, null, 2)
JSON.stringify({ b: 1, a: { b: 2, c: 3 }, 1: 0 }, ['a', 'b', 1, 'a'], '\t')
JSON.stringify({ m: new Map([['a', new Set([1])]]), n: 1n }, (_, v) => (v instanceof Map ? Object.fromEntries(v) : v instanceof Set ? [...v] : typeof v === 'bigint' ? String(v) : v))
JSON.stringify(['\u2028<>&\x7f\x00\b', 'é😀'.slice(0, 2), 1e21, 1e-7, new Error('x'), /a/, Object('s'), { toJSON: (key) => key }])
{ const e = new Error('x', { cause: 1 }); e.code = 2; return [JSON.stringify(e), { ...e }, Object.getOwnPropertyNames(e).sort()] }
{ const a = {}; return [JSON.stringify([a, a]), attempt(() => JSON.stringify((a.a = a))), JSON.stringify(undefined), JSON.stringify([{}, [1]], null, 20)] }
// Text
{ const t = (s, ...v) => s.raw.join('|') + s.join('|') + v; return [t`a\n${1}é\u{1F600}${[2, 3]}`, String.raw`\d+\.${1}\``, `${[1, [2, null]]}${{}}${null}${-0}${1n}`] }
[1, 2].map((n) => `${n}. ${[n].map((m) => `\`${m > 1 ? `é${m}` : '}'}\``)} \${x} $ {`).join`\n`
['é'.padEnd(4, '·') + '|', '7'.padStart(3, 0), '😀'.padStart(3), 'abc'.padStart(2), 'a'.padEnd(4, ''), '█'.repeat(2.9) + '░'.repeat(0), attempt(() => '-'.repeat(-1))]
times(6, (_, n) => 'a👍🏽b'.slice(0, n) + '…')
times(5, (_, n) => JSON.parse(JSON.stringify({ s: 'a😀b😀'.slice(-n) })).s)
[attempt(() => encodeURIComponent('😀'.slice(1))), encodeURIComponent("a b/é😀!'*"), decodeURIComponent('%C3%A9+'), attempt(() => decodeURIComponent('100%'))]
['NFC', 'NFD', 'NFKC', 'NFKD'].map((f) => 'e\u0301é ﬁ²한…Ａ'.normalize(f))
['straße ǆ ŉ'.toUpperCase(), 'İ ΟΔΟΣ ΑΣ.'.toLowerCase(), 'élan vital'.replace(/\b\w/g, (c) => c.toUpperCase())]
['\u00a0\ufeff\u200b a\u0085\u3000'.trim(), 'é\u180e'.trim().length, 'éa'.substr(-1), 'éab'.substring(2, 0), 'éab'.slice(NaN, -1), 'é'.charAt(1), 'é'[1]]
['éaéa'.lastIndexOf('a', 2), 'éa'.indexOf('', 9), 'abc'.lastIndexOf('é'), 'éab'.endsWith('a', 2), 'éab'.startsWith('a', 1), 'éab'.includes('ab', 2), 'ééa'.indexOf('éa'), 'é'.lastIndexOf('')]
{ const key = 'éab'.slice(1); return [key === 'ab', { ab: 1 }[key], new Map([['ab', 1]]).get(key), new Set(['ab', key, 'é ab'.split(' ')[1], 'éab'.replace('é', ''), '\u00a0ab'.trim(), /é(.*)/.exec('éab')[1], 'ａｂ'.normalize('NFKC'), '\u212a'.toLowerCase(), 'k']).size, ['ab'].includes(key)] }
[Number('é12'.slice(1)), Number('\u00a012'), parseFloat('1.5é'), parseInt('12—3'), [7, 8]['é1'.slice(1)], Number('1,000'), parseFloat('.5.5'), Number('1e'), Number('0b11'), Number('1_0'), parseInt('-0'), parseFloat('1e+'), Number('infinity'), Number('-0x1')]
['a,b,,c'.split(',', 3), 'é,b'.split(',', 0), 'é'.split(), ''.split(''), ''.split(','), 'a—b—'.split('—'), 'é😀'.split('', 2), 'aaa'.split('aa')]
{ let h = 5381; for (const c of 'hash é😀 me please, twice over') h = (h * 33) ^ c.charCodeAt(0); return [h, (h >>> 0).toString(16), (h >>> 0).toString(36)] }
{ let h = 0x811c9dc5; for (const c of 'some longer text') { h ^= c.charCodeAt(0); h = (h * 16777619) >>> 0 } return h }
{ let s = 42; return times(20, () => (s = (s * 1103515245 + 12345) & 0x7fffffff)) }
{ let s = 42; return times(20, () => (s = (s * 1103515245 + 12345) % 2147483648)) }
{ let a = 9; return times(5, () => { let t = (a += 0x6d2b79f5); t = Math.imul(t ^ (t >>> 15), t | 1); t ^= t + Math.imul(t ^ (t >>> 7), t | 61); return ((t ^ (t >>> 14)) >>> 0) / 4294967296 }) }
times(30, () => random().toString(36))
// Collections
{ const c = {}; for (const w of ['b', '10', '2', 'constructor', 'b', '__proto__']) c[w] = (c[w] || 0) + 1; return Object.entries(c).map(([k, v]) => [k, typeof v]) }
Object.fromEntries([[404, 'a'], [200, 'b'], ['x', 1], [3.5, 1], [-1, 1], ['007', 1]].sort((a, b) => b[0] - a[0] || 0))
{ const m = new Map([['a', 1], ['b', 2]]), out = []; for (const [k] of m) { out.push(k); if (k === 'a') { m.delete('b'); m.set('c', 3).set('a', 0) } } return [out, m] }
{ const s = new Set([1]); for (const n of s) if (n < 5) s.add(n + 1); s.delete(1); s.add(1); return [s, [...s.entries()][0]] }
[...new Map([{ id: 1, v: 'a' }, { id: '1' }, { id: 1, v: 'b' }].map((x) => [x.id, x])).values()]
{ const o = { a: 1, b: 2, c: 3 }, out = []; for (const k in o) { out.push(k); delete o.b; o.d = 1 } return out }
{ const a = [1, 2, 3, 4]; a.forEach((n, i) => n % 2 || a.splice(i, 1)); const q = [1]; for (const n of q) if (n < 4) q.push(n + 1); return [a, q] }
[Array(3).map(() => 1), [...Array(2).keys()], Array(2).fill([]), Array(3).join('-'), [1, , 2].flat(), [[1, [2]], 3].flatMap((x) => x), Array.from('a😀', (c, i) => c + i), [1, , 3].includes(undefined)]
{ const a = [1, 2, 3, 4, 5]; return [a.splice(-2), a.splice(1, 0, 7, 8), a.splice(1, undefined), a.with(-1, 0), a.toSpliced(0, 1), a.findLast((n) => n < 3), a.at(-9), a.slice(1.9, -0), ((a.length = 2), a)] }
{ const a = [1, 2, 3]; a.shift(); a.unshift(9, 8); a.pop(); a[5] = 1; a[-1] = 0; return [a, Object.keys(a), a.reverse(), a.indexOf(undefined), a.concat([1], 2)] }
[attempt(() => [].reduce((a, b) => a + b)), Math.max(...[]), ['1', '2', '3'].map(parseInt), [] + {}, [0] == false, null >= 0, '2' > '10', '3' * '4', 1 + '2', +[], Math.max('3', null)]
[[10, 9, 1, undefined, null, 'b', 'B', 'é'].sort(), [3, 1, 2].sort((a, b) => a > b), [1, 2, 3].sort(() => -1), [0.3, 0.1, 0.2].sort((a, b) => a - b), ['😀', '～'].sort()]
{ const rank = { high: 0, low: 2 }; return times(40, (_, i) => [pick(['high', 'low', 'other']), i]).sort((a, b) => rank[a[0]] - rank[b[0]]).join() }
{ const rank = { high: 0, mid: 1, low: 2 }; return times(300, (_, i) => [pick(['high', 'mid', 'low']), i]).sort((a, b) => rank[a[0]] - rank[b[0]]).join() }
['src/a_b.ts', 'src/a-b.ts', 'src/A.ts', 'src/a.ts', 'src/a/b.ts', '.env', 'README', 'a10', 'a2', '_x', 'é'].sort((a, b) => a.localeCompare(b))
['2024-03-01', '2023-12-31T23:00:00-05:00', '2024-01-01T00:00Z'].sort((a, b) => new Date(a) - new Date(b))
{ const o = Object.freeze({ a: [1] }); return [attempt(() => { o.b = 1 }), attempt(() => Object.freeze([2, 1]).sort((a, b) => a - b)), attempt(() => Object.keys(null)), Object.entries('ab'), { ...null, ...'a', ...[7], ...(false && o) }] }
// Destructuring, scope and classes
{ const { a = 1, b: { c = 2, ...d } = {}, ['e' + 1]: e = a, ...rest } = { a: null, b: { x: 1 }, 2: 0, z: 1 }; return [a, c, d, e, rest] }
{ const key = 'a', { [key]: _, 1: one, ...rest } = { a: 1, b: 2, 1: 3, 2: 4 }, { length, 0: first } = 'éa'; return [one, rest, length, first] }
{ const a = [1, 2, 3], o = {}; [a[0], a[2]] = [a[2], a[0]]; ({ x: o.p = 5, ...o.rest } = { y: 1 }); const [, major = '0'] = 'x'.match(/(\d)/) ?? []; return [a, o, major] }
{ const f = ({ a, b = a * 2 } = { a: 1 }, [c] = [b], g = () => a + c) => { a = 10; return [b, c, g()] }; return [f(), f({ a: 2 }), attempt(() => f(null))] }
{ const out = []; for (const [i, { n = i }] of [{}, { n: 5 }].entries()) out.push(() => n); for (let i = 0, f = () => i; i < 2; i++) out.push(f); return out.map((f) => f()) }
{ const out = []; rounds: for (let r = 0; r < 3; r++) { for (const x of new Set([1, 2])) { try { switch (await x) { case 1: continue; default: if (r) break rounds; continue rounds } } finally { out.push(() => r + ':' + x) } } } return out.map((f) => f()) }
{ let n = 0; done: { do { if (++n < 3) continue; break done } while (n < 9); n = -1 } return n }
{ const f = () => later; const early = attempt(f); const later = 1; return [early, f(), hoisted(), attempt(() => { later = 2 })]; function hoisted() { return 3 } }
{ const o = { items: [1], get n() { return this.items.length }, set n(v) { this.items.length = v } }, copy = { ...o }; o.n += 2; return [copy.n, JSON.stringify(o), structuredClone(o).n] }
{ class Q { static #n = 0; id = ++Q.#n; #items = []; add = (x) => (this.#items.push(x), this); get size() { return this.#items.length } *[Symbol.iterator]() { yield* this.#items } toJSON() { return [...this] } } const q = new Q(); [1, 2].forEach(q.add); return [q.size, JSON.stringify({ q }), Object.keys(q), new Q().id, q.add.name] }
{ class A { constructor() { this.kind = new.target.name; this.init() } init() {} static of() { return new this() } } class B extends A { x = 1; init() { this.x = 2; this.y = 3 } } return B.of() }
{ class A { async m() { return 1 } } class B extends A { #n = 0; async m() { this.#n ||= 5; this.#n++; return (await super.m()) + (await (async () => this.#n + (await super.m()))()) } } return new B().m() }
{ const g = {}; for (const w of ['ab', 'ac', 'b']) (g[w[0]] ??= []).push(w); let i = 0; const a = [0, 0]; a[i++] += 5; a[i++] ||= 7; return [g, a, i] }
{ const r = { a: [{ b: null }] }; return [r.a?.[0]?.b?.c ?? 'd', r.x?.map((n) => n).join() ?? '', r.a.at(1)?.b.c.d, r.x?.length > 0, !r.x?.y, `${r.x?.trim()}`, (await r.f?.())?.z, typeof r.x?.y] }
{ const f = (...a) => a, n = null; return [f(n?.a(), 1), f(...(n?.a ?? []), n?.a.b(), ...[2]), [n?.a(), ...[1]], { a: n?.b(1), c: 2 }, f(n?.[0]?.(), n?.a?.b())] }
{ const r = { a: null }; r.a?.b(); r.x?.(); r.a?.b.c(); for (const n of [1, 2]) r.a?.push(n); r.a?.b; return r }
{ function* chunks(a, n) { for (let i = 0; i < a.length; i += n) yield a.slice(i, i + n) } const [first, ...more] = chunks([1, 2, 3, 4, 5], 2); return [first, more] }
// Errors
{ const e = new Error('outer', { cause: new TypeError('inner') }); return [e.cause, String(e), `${e.cause}`, 'cause' in new Error('x'), Object.keys(e), new Error().message, new Error({}).message, Error(null).message] }
{ class E extends Error { constructor(m, o) { super(m, o); this.name = this.constructor.name; this.code = 1 } } const e = new E('x', { cause: 2 }); return [String(e), e.cause, e instanceof Error, JSON.stringify(e), Object.prototype.toString.call(e)] }
{ const e = new AggregateError([new Error('a')], 'many', { cause: 1 }); return [e, e.errors, e.cause, Object.keys(e), structuredClone(new RangeError('r', { cause: 1 })).cause] }
[new Error('boom').stack.split('\n')[0], new TypeError('a\nb').stack.startsWith('TypeError: a\nb\n')]
await Promise.any([Promise.reject(1)]).catch((error) => error.message)
{ const o = { a: {}, n: 1 }, f = undefined; return [() => o.nope(), () => o.a.b(1), () => f(), () => o.n(), () => o.a(), () => o?.a.map((x) => x), () => nope].map((run) => { try { run() } catch ({ message }) { return message } }) }
{ const o = {}, run = async () => o.items(); return [await run().catch((e) => e.message), await run().then(null, String), (await Promise.allSettled([run()]))[0].reason] }
[() => null.a, () => undefined.f(), () => null[0]].map((f) => { try { f() } catch (error) { return error.message.replace(/of .* \(/, '(') } })
// Promises
{ const o = [], t = async (n, k) => { while (k--) await 0; o.push(n); return n }; return [await Promise.all([t('a', 3), t('b', 1), t('c', 2)]), await Promise.race([t('d', 2), t('e', 2)]), o] }
{ const o = []; (async () => Promise.resolve())().then(() => o.push('a')); (async () => await Promise.resolve())().then(() => o.push('b')); Promise.resolve().finally(() => {}).then(() => o.push('c')); Promise.all([1]).then(() => o.push('d')); Promise.allSettled([]).then(() => o.push('e')); for (let i = 0; i < 6; i++) o.push(await i); return o }
{ let next = 0; const o = []; await Promise.all(times(3, async (_, w) => { while (next < 8) { const i = next++; for (let k = 0; k <= i % 3; k++) await 0; o.push(`${w}:${i}`) } })); return o }
{ const running = new Set(), o = []; for (const n of [3, 1, 2, 0]) { const p = (async () => { for (let k = 0; k < n * 3; k++) await 0; o.push(n) })().finally(() => running.delete(p)); running.add(p); if (running.size > 1) await Promise.race(running) } await Promise.all(running); return o }
await [1, 2, 3].reduce(async (all, n) => [...(await all), await n], [])
{ const o = []; [1, 2].forEach(async (n) => o.push(await n)); return [[...o], [0, 1].filter(async (n) => n), String(Promise.resolve()), await { then: (ok) => ok(5) }] }
{ const retry = async (f, n) => { for (let i = 1; ; i++) try { return await f(i) } catch (cause) { if (i === n) throw new Error(`after ${i}`, { cause }) } }; return [await retry((i) => (i < 2 ? Promise.reject(i) : i), 3), await retry((i) => { throw i }, 2).catch((e) => [e, e.cause])] }
{ const f = async () => { try { return await Promise.reject(1) } catch { return await 2 } finally { await 3 } }, g = async (a = nope) => a; return [await f(), await g().catch((e) => e.name), await new Promise((ok, no) => { ok(1); no(2); throw 3 })] }
{ const f = (...a) => a; return [f(1, await 2, ...(await [3]), await 4), [...[1], await 2], new Set([...(await [1]), ...(await [2])]), (await f)(...[await 5])] }
// Figures
[(0.1 + 0.7) * 100, ((2 / 3) * 100).toFixed(1), (-0.04).toFixed(1), (1e21).toFixed(2), (0).toPrecision(3), (1234.5).toPrecision(2), (0.00001234).toPrecision(2), (99.99).toPrecision(3), (12345).toExponential(), (0 / 0).toFixed(1), Math.round(-2.5), Math.round(1.005 * 100) / 100]
[(1234567.891).toLocaleString(), (0.256).toLocaleString('en-US', { style: 'percent', maximumFractionDigits: 1 }), (0.0042).toLocaleString('en-US', { style: 'currency', currency: 'USD', minimumFractionDigits: 4 }), (15300).toLocaleString('en', { notation: 'compact' }), (5).toLocaleString(undefined, { minimumIntegerDigits: 2 })]
[0, 999, 1024, 1048576, 1e9, 1024 ** 4].map((n) => { const i = n && Math.floor(Math.log(n) / Math.log(1024)); return `${(n / Math.pow(1024, i)).toFixed(1)}:${i}` })
{ const a = times(50, () => Math.round(random() * 100) / 10), mean = a.reduce((x, y) => x + y) / a.length; return [mean, Math.sqrt(a.reduce((s, n) => s + (n - mean) ** 2, 0) / a.length)] }
{ let z = 0, n = -3; return [z * n, -z, n % 3, 1 / (n * z), z / n, Math.round(-0.2), Math.ceil(-0.2), 7 % -3, (z * n).toFixed(1), [n * z].includes(0), 6 / 3 === 2, [1, 2, 3][4 / 2]] }
// Dates
['2024-03-10T02:30:00', '2024-03-10 02:30', '2024-03-10T02:30:00.123456Z', '2024-03-10T02:30+0530', '2024-3-5', '03/10/2024', 'March 10, 2024', 'Sun, 10 Mar 2024 02:30:00 GMT', '2024-03-10 02:30:00 +0100', 'Sun Mar 10 02:30:00 2024 -0700', '10 Mar 2024 3:05 PM', 'unknown', ''].map((s) => new Date(s))
{ const d = new Date('2024-01-31'); d.setMonth(d.getMonth() + 1); const e = new Date(d); e.setUTCDate(e.getUTCDate() - 90); e.setHours(25, 0, 0, 0); return [d.toISOString().slice(0, 10), e.toJSON(), (d - e) / 864e5, e.getDay(), d > e, new Date(2024, 2, 0).getDate()] }
{ const d = new Date('2024-07-04T15:04:05Z'); return [`${d}`, d.toUTCString(), d.toDateString(), d.toLocaleDateString('en-US', { month: 'short', day: 'numeric', year: 'numeric' }), d.toLocaleString(), d + 1, new Date(3725e3).toISOString().substr(11, 8)] }
[attempt(() => new Date('x').toISOString()), JSON.stringify(new Date(NaN)), String(new Date(undefined)), new Date(null), isNaN(new Date('N/A')), new Date('x').toLocaleDateString()]
// Handlers, which pass through the rewording of errors
{ try { throw 1 } catch (e) { var e = 2, seen = e } try { throw { a: 1 } } catch ({ a, b = a + 1 }) { return [e, seen, a, b, hoisted()]; function hoisted() { return b } } }
{ const fail = Promise.reject(1); return Promise.allSettled([fail.catch(() => { throw 2 }), fail.catch(Array), fail.catch(class {}).catch((e) => e.name), fail.then(null, 5), fail.catch(new Proxy((n) => n + 1, {})), fail.catch(function () { return [this, arguments.length] })]) }
{ const e = Object.freeze(new TypeError('x')); return [await Promise.reject(e).catch((got) => got === e), attempt(() => Promise.prototype.then.call(1))] }
// More of what scripts do
{ const seen = new Set(); return ['A b!', 'a  B', 'É', 'é'].filter((t) => { const k = t.toLowerCase().replace(/\W+/g, ' ').trim(); return !seen.has(k) && seen.add(k) }) }
Object.entries(['b', 'a', 'b', '1'].reduce((all, v) => ({ ...all, [v]: (all[v] ?? 0) + 1 }), {})).sort(([, a], [, b]) => b - a)
{ const d = (a, b) => { const m = times(a.length + 1, (_, i) => [i]); for (let j = 1; j <= b.length; j++) m[0][j] = j; for (let i = 1; i <= a.length; i++) for (let j = 1; j <= b.length; j++) m[i][j] = Math.min(m[i - 1][j] + 1, m[i][j - 1] + 1, m[i - 1][j - 1] + (a[i - 1] !== b[j - 1])); return m.at(-1).at(-1) }; return d('kitté😀n', 'sitting') }
times(9, (_, i) => Math.round(1000 / (1 + 10 ** ((i * 50 - 200) / 400))))
[times(8, (_, i) => Math.min(30000, Math.floor(1000 * 1.5 ** i))), times(8, (_, i) => Math.ceil(100 * 1.1 ** i)), Math.ceil(Math.log2(9))]
{ const a = []; a[1000] = 1; a[5] = 2; const o = []; a.forEach((v, i) => o.push(i)); return [o, a.filter(Boolean), Object.keys(a), a.length, a.findIndex((v) => !v)] }
{ const o = {}; for (const n of [30, 4, 100, 4.5]) o[n] = n; Object.keys(o); o[7] = 0; delete o[30]; o.a = 1; o[1] = 1; return [Object.values(o), JSON.stringify(Object.assign({ z: 1 }, o)), structuredClone(o)] }
[String([]), String([null]), String(Symbol('a')), attempt(() => `${Symbol()}`), attempt(() => `${Object.create(null)}`), `${new Map()}`, `${new Set([1]).values()}`, [new Error('a'), [1, [2]]].join('; ')]
{ const m = 'é a=1'.match(/(\w)=(\d)/); return [Object.keys(m).sort(), JSON.stringify(m), m.groups, [...m], 'a'.match(/a/g).index] }
['TODO: é', 'x // fixme(a): b'].map((l) => l.match(/\b(?<tag>todo|fixme)\b(?:\((?<who>\w+)\))?:\s*(?<text>.*)/i)?.groups)
['ab'.replace(/(?<x>z)?b/, '[$<x>|$<nope>|$1|$2]'), 'éb'.replace(/(z)?b/, (...a) => a.map(String)), 'é.b'.replace('.', (...a) => a), 'a'.replace('a', undefined), 'a.é.'.replaceAll('.', (_, at) => at)]
['https://a.b/c?d=é#e).', 'mail a.b+c@d.io,'].map((s) => s.match(/https?:\/\/[^\s)>\]]+|[\w.+-]+@[\w-]+\.[\w.-]+/g))
'"a \\" é" \'b\' /* c\n */ // d'.match(/"(?:[^"\\]|\\.)*"|'[^']*'|\/\*[\s\S]*?\*\/|\/\/.*$/gm)
['漢字かな mixed'.match(/[\u4e00-\u9fff]+|[ぁ-ん]+/g), 'é😀\t'.replace(/[^\x20-\x7e]/g, '?'), 'ПРИВЕТ'.match(/[а-я]+/i), 'a😀'.replace(/[^\x00-\x7f]/gu, (c) => c.codePointAt(0))]
{ const u = new URL('../x y?b=2&a=é#h', 'https://Example.com:443/p/q/'); u.searchParams.append('c', 'a b&'); return [u.href, u.hostname, Object.fromEntries(u.searchParams), JSON.stringify({ u })] }
[new TextEncoder().encode('é😀\ud83d').length, new TextDecoder().decode(new TextEncoder().encode('a😀').slice(0, 3)), attempt(() => btoa('😀'))]
{ const out = []; for (var i = 0, n = 0; i < 1; i += 0.1) n++; for (const k in [5, 6]) out.push(k + 1); return [i, n, out, 0.1 * 3, 1.1 + 2.2, 5e-7, 123456789 * 987654321] }
{ let s = ''; switch (true) { case 1: s += 'a'; case s === '': { const x = 'b'; s += x } case false: s += 'c'; break; default: s += 'd' } return s }
{ const memo = new WeakMap(), k = {}, curry = (f) => (...a) => (a.length >= f.length ? f(...a) : curry(f.bind(null, ...a))); memo.set(k, 1); return [memo.get(k), attempt(() => memo.set('a', 1)), curry((a, b, c) => a + b + c)(1)(2)(3)] }
