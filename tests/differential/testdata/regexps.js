{ const m = /(?<y>\d{4})-(\d\d)(?<d>-\d\d)?/.exec('on 2024-05'); return [m, m.index, m.input, m.groups] }
['2024-05'.replace(/(?<y>\d+)-(?<m>\d+)/, '$<m>/$<y> $1 $2'), 'ab'.replace(/(?<x>a)(b)/, (...all) => JSON.stringify(all))]
/(?<a>a)(b)\2\k<a>\1/.exec('abbaa')
[...'a1b22é333'.matchAll(/(\D)(?<n>\d+)/g)].map((m) => [m, m.index, m.groups])
['$10 €20'.match(/(?<=\$)\d+/g), '$10 20'.match(/(?<![$\d])\d+/g), 'ab'.match(/a(?!c)/), /(?<=(\d+)(\d+))$/.exec('1053')]
['L', 'Lu', 'Letter', 'N', 'P', 'S', 'M', 'Script=Han', 'sc=Cyrillic', 'Emoji', 'Emoji_Presentation', 'Extended_Pictographic', 'Alphabetic', 'White_Space', 'ASCII', 'Diacritic', 'Uppercase', 'Cc'].map((name) => attempt(() => 'aÉ1!+中я😀 e\u0301\n'.match(new RegExp(`\\p{${name}}`, 'gu'))))
['a-é_1'.replace(/[^\p{L}\p{N}]+/gu, ' '), 'aé1'.match(/\P{L}/gu), /\p{L}/.test('p{L}'), /\p{L}/.test('a')]
['😀'.match(/./g), '😀'.match(/./gu), /^.$/.test('😀'), /^[😀]$/u.test('😀'), /\u{1F600}/u.test('😀'), 'a😀'.replace(/[\u{1F300}-\u{1FAFF}]/gu, ''), 'a😀'.replace(/[\ud800-\udfff]/g, '?'), '😀b'.search(/b/u), '😀'.replace(/(?:)/gu, '-')]
[/\w/, /\d/, /\s/, /\S/, /\W/, /./, /./s, /[^]/, /[]/, /[\s\S]/, /[^\W_]/, /[\w-]/, /[\d-x]/, /[^\S\n]/].map((r) => [...'aé٣_-\n\r\u2028\u00a0\ufeff\u0085\v'].map((c) => +r.test(c)).join(''))
['é a_b ü1'.replace(/\b/g, '|'), 'é a'.replace(/\B/g, '|'), /\bfoo\b/.test('éfooé'), /\bfoo\b/iu.test('中foo中')]
['a\n'.match(/a$/), 'a\r\nb\rc\u2028d'.match(/^.$/gm), 'a\r\nb'.replace(/$/gm, '|'), 'a\nb\n'.replace(/^/gm, '> '), 'a \r\nb'.replace(/\s+$/gm, '')]
[/é/i.test('É'), /ß/i.test('SS'), /k/i.test('\u212a'), /k/iu.test('\u212a'), /[a-z]/i.test('ſ'), /σ/i.test('ς'), /i/i.test('İ'), /[^a]/i.test('A')]
[/(a)|(b)/.exec('b'), /(a)?\1b/.exec('b'), /\1(a)/.exec('a'), /(a*)*/.exec('b'), /(a*)+/.exec('b')]
[/(?:(a)|(b))+/.exec('ab'), /(z)((a+)?(b+)?(c))*/.exec('zaacbbbcac')]
{ const r = /a/g, s = 'aba'; return [r.test(s), r.lastIndex, r.test(s), r.lastIndex, r.test(s), r.lastIndex] }
{ const r = /\d/y; r.lastIndex = 1; return [r.exec('a12'), r.lastIndex, '1a2'.replace(/\d/gy, '#'), r.sticky] }
{ const r = /^a|\bb/g; r.lastIndex = 1; return r.exec('aab b').index }
[/a/gimsuy.flags, /[/]\//.source, new RegExp('a/b\n').source, String(new RegExp('')), new RegExp(/a/g, 'i').flags, RegExp('é').source, /😀/.source]
['a{', 'a{,2}', '}', ']', '\\-', '\\_', '\\a', '\\e', '\\z', '\\A', '\\Z', '\\h', '\\G', '[[:alpha:]]', '[a-z-[b]]', '\\cJ', '\\8', '\\x4', '\\u12', '[\\b]', '#a b', '\\<', '\\k', '[[]'].map((source) => attempt(() => 'a{,2}]-_ez AZhG:]\n8x4u12\b#a b<k['.match(new RegExp(source))?.[0]))
['(', '[', '*', 'a**', '(?<a', '[z-a]', 'a{2,1}', '\\', '(?P<a>b)', 'a++'].map((source) => attempt(() => new RegExp(source).test('a')))
new RegExp('a', 'gg')
['a.b*c'.replace(/[.*+?^${}()|[\]\\]/g, '\\$&'), 'fooBarBaz'.replace(/([a-z])([A-Z])/g, '$1-$2'), '1234567'.replace(/\B(?=(\d{3})+(?!\d))/g, ','), 'aaa'.replace(/a*?/g, '-'), 'abc'.replace(/x*/g, '-')]
['x ```json\n{"a":1}\n``` y'.match(/```(?:json)?\s*([\s\S]*?)```/)[1], 'a/b.test.ts'.match(/([^/]+?)(\.[^.]+)?$/), 'VERDICT: Pass'.match(/verdict:\s*(pass|fail)/i)[1], 'ab'.match(/x/g)]
~ { /(\d)/.test('a1'); return RegExp.$1 }
~ /(a)(?<n>b)?(c)/d.exec('xac').indices
~ [/[\p{L}--[a-z]]/v.test('a'), /\p{RGI_Emoji}/v.test('😀')]
~ new RegExp('a', 'd').hasIndices
~ /\p{L}+/v.exec('1é')
RegExp.escape('a.b') //=> "\\x61\\.b"
// Emoji without the u flag
[/✅|❌|🚀/g, /(😀|ab)/g, /a😀/gi, /😀 x|🚀 y/g, /[a-z]+😀/g, /\ud83d\ude00|ab/g, /[🔴🚀] \w|ab/g, /😀+/g, /(?<=🔴 )\w+/g, /[^😀 ]+/g, /\\ud83d|\😀/g, /[\ud800-\udbff][\udc00-\udfff]/g].map((r) => ['a😀😀 ab 🚀 y ✅ 🔴 high'.match(r), 'x🚀 y😀'.split(r)])
{ const r = new RegExp(['🔴', 'a/b', '[🟡/]'].join('|'), 'g'); return [r.source, String(r), 'a/b 🔴'.replace(r, '!'), '🔴'.match(new RegExp(r, 'u')), '🔴'.match(RegExp(`(${r.source})`)), r instanceof RegExp] }
{ const make = () => /🚀|ab/g, a = make(); return [a.test('🚀'), a.lastIndex, make().lastIndex, a === make()] }
[/\ud83c[\udf00-\udfff]|\ud83d[\udc00-\ude4f]|\ud83d[\ude80-\udeff]|\ud83e[\udd00-\uddff]/g, /[^\ud800-\udbff][^\udc00-\udfff]/g, /[-😀][🚀-]/g].map((r) => 'a🌍😀🚀🤖--'.match(r))
