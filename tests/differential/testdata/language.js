{ class A { static n = 0; static { A.n++ } #p = 1; q = this.#p + 1; get p() { return this.#p } set p(v) { this.#p = v } static has(o) { return #p in o } #m() { return 5 } m() { return this.#m() } } class B extends A { m() { return super.m() + 1 } } const b = new B(); b.p = 7; return [A.n, b, b.p, b.m(), A.has(b), A.has({}), B.name] }
{ class L extends Array { sum() { return this.reduce((a, b) => a + b) } } class M extends Map { get(k) { return super.get(k) ?? 0 } } return [L.from([1, 2]).map((n) => n * 2).sum(), new M().get(1)] }
{ const o = { a: null, f: () => 1 }; o.a ??= 2; o.b ||= 3; o.a &&= 4; o.a **= 2; return [o.x?.y.z, o.f?.(), o.g?.(), o?.['a'], null ?? 0, 0 ?? 1, o.b, delete o.x?.y] }
{ const o = null; return [o?.a(...[1]), o?.[0].b, (o?.a)?.b, [1, o?.f(2, 3), 4]] }
{ const fs = []; for (let i = 0; i < 3; i++) fs.push(() => i); for (var j = 0; j < 2; j++) fs.push(() => j); return fs.map((f) => f()) }
{ const out = []; a: for (const i of [1, 2, 3]) { for (const j of [1, 2]) { if (j === 2) continue a; if (i === 3) break a; out.push([i, j]) } } return out }
[1, 2, 9].map((n) => { let s = ''; switch (n) { default: s += 'd'; case 1: s += 'a'; break; case 2: s += 'b' } return s })
{ const f = () => { try { return 1 } finally { return 2 } }, g = () => { for (;;) try { throw 1 } catch { break } finally { seed = 5 } return seed }; return [f(), g()] }
{ function f(a, b = a + 1, ...c) { a = 0; return [arguments[0], arguments.length, b, c, this] } return [f(1), f(1, undefined, 3), f.length, f.name, f.bind(7, 1)(), f.call('t')[4]] }
{ function* g() { try { const x = yield 1; yield* [x, 3] } finally { yield 'f' } } const i = g(); return [i.next(), i.next(2), i.return(9), i.next(), i.next()] }
{ let [a, b = 2, , ...c] = 'w😀yz!'; [a, b] = [b, a]; return [a, b, c] }
{ const p = new Proxy({}, { get: (_, k) => String(k), has: () => true, ownKeys: () => ['a'] }); return [p.x, 'y' in p, Reflect.ownKeys(p)] }
[{ valueOf: () => 2 } * 2, `${{ toString: () => 's' }}`, { [Symbol.toPrimitive]: (hint) => hint } + '', typeof undeclared, void 0, (1, 2)]
{ const of = 1, async = 2, get = 3, type = 4, as = 5, from = 6, 名 = 7, o = { class: 1, import: 2, new: 3, await: 4 }; return of + async + get + type + as + from + 名 + o.class + o.import + o.new + o.await }
{ const a = 4, g = 2; return [a / 2 / g, a++ / 2, (a) / g] }
{ const a = 1, b = 2, c = 0; return a < b > c }
{ const f = (n) => (n ? 1 + f(n - 1) : 0); return f(900) }
~ { const f = (n) => (n ? 1 + f(n - 1) : 0); return f(5000) }
[new Function('a', 'return a + 1')(1), eval('1 + 1'), (function named(a) { return a }).toString()]
{ undeclared = 1 }
// Promises
{ const o = []; Promise.resolve().then(() => o.push(1)).then(() => o.push(4)); queueMicrotask(() => o.push(2)); (async () => { o.push(0); await null; o.push(3); await Promise.resolve(); o.push(5) })(); (async () => Promise.resolve())().then(() => o.push(6)); for (let i = 0; i < 9; i++) await 0; return o }
[await Promise.allSettled([1, Promise.reject(2)]), await Promise.any([Promise.reject(1), 2]), await Promise.race([new Promise(() => {}), 3]), await Promise.all(new Set([4])), await { then: (f) => f(5) }]
await Promise.any([Promise.reject(1)]).catch((error) => [error.name, error.errors])
await Promise.reject(1).finally(() => 2).catch((n) => n)
{ const { promise, resolve } = Promise.withResolvers(); resolve(await Promise.try(() => 1)); return promise } //=> 1
{ let n = 1; const add = async () => { n += await 1 }; await Promise.all([add(), add()]); return [n, `${await 1}${await 2}`, { [await 'k']: await 3, ...(await { z: 1 }) }, [...(await [1]), await 2], Math.max(...[1], await 2)] }
{ const out = []; for (const n of [1, 2]) try { await Promise.reject(n) } catch (e) { out.push(await e); continue } finally { out.push(await 'f') } return out }
await collect([Promise.resolve(1), 2])
{ const out = []; const it = { [Symbol.asyncIterator]: () => ({ next: async () => ({ value: 1 }), return: async () => (out.push('closed'), {}) }) }; for await (const n of it) { out.push(n); break } return out }
// Async generators
{ async function* g(n, { step = 1 } = {}) { for (var i = 0; i < n; i += step) yield await i; yield; yield Promise.resolve(arguments.length); return 9 } return [await collect(g(2)), g.length, g.name] }
{ const o = { v: 1, async *g() { yield this.v } }; class A { m() { return 2 } } class B extends A { async *[Symbol.asyncIterator]() { yield super.m() } static async *s() { yield 3 } } return [await collect(o.g()), await collect(new B()), await collect(B.s())] }
{ const out = []; async function* g() { try { yield 1; yield 2 } catch ({ message }) { out.push('caught') } finally { await 0; out.push('finally') } out.push('after') } for await (const n of g()) { out.push(n); break } return out }
{ async function* g() { try { yield (yield 1) * 2 } catch (e) { yield `caught ${e}` } return 'end' } const i = g(); return Promise.all([i.next(), i.next(4), i.throw('x'), i.next(), i.next(), i.return(5)]) }
{ async function* inner() { try { yield 1; yield 2; return 'r' } finally { seed++ } } async function* g() { yield yield* inner(); yield* [3, Promise.resolve(4)]; for await (const n of inner()) yield n } const i = g(); await i.next(); return [await collect(g()), await i.return(7), seed] }
{ async function* g() { yield 1; throw new RangeError('x') } const i = g(); return Promise.allSettled([i.next(), i.next(), i.next(), g().throw(1), g().return(2)]) }
{ let started = false; const i = (async function* () { started = true; try { yield 1 } finally { yield 2 } })(); return [started, await i.next(), await i.return(3), await i.next(), String(i)] }
{ async function* g(a) { var a; function* sync() { try { yield 1 } catch {} } yield* sync(); yield a } return collect(g(5)) }
{ async function* down(n) { if (n) { yield n; yield* down(n - 1) } } return collect(down(5)) }
// Optional calls with a spread
{ const n = null, a = [1], o = { m(...r) { return [this === o, r] }, p: {} }; let i = 0; return [n?.m(...a), o?.m(...a), o.m?.(...a), o.z?.(...a), n?.(...a), o[i++ ? 'z' : 'm']?.(...a), i, o?.p.z?.(...a).b, n?.p.z?.(...a), o?.m(...[n?.m(...a), await 2])[1]] }
{ class A { m(...r) { return [this.v, r] } } class B extends A { v = 1; #f = null; m() { return [super.m?.(...[2]), super.z?.(...[3]), this.#f?.(...[4])] } } const lists = new Map(); lists.get('k')?.push(...[1]); return new B().m() }
