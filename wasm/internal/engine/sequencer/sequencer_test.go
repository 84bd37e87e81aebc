package sequencer

import (
	"fmt"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

func TestLiveResults(t *testing.T) {
	play(t, []scenario{
		{"are synced together, and then delivered as they finished", `await all(ask("a"), ask("b"), ask("c"))`, `
			run, state -> [whole]; start a; start b; start c
			state      -> [quiet whole]
			finish c, fail a, state -> [uncommitted whole]; sync(c a); got c; got a null
			state      -> [quiet resumable whole]
			throw b    -> sync(b); b threw bad; returned`},
		{"need no sync in a dry run", `await ask("a")`, `
			dry, run -> start a
			finish a -> write(a); got a; returned`},
		{"come after refusals and before timers", `await all(wait(1), ask("a").then(() => ask("refused")), ask("b"))`, `
			run -> start t1; start a; start b
			fire t1, finish a -> sync(a); got a; refused threw no; got t1
			finish b -> sync(t1 b); got b; returned`},
		{"carry what has been spent", `await agent("a"); log(budget.spent())`, `
			run      -> start a
			finish a -> sync(a); 1; returned`},
		{"share a request up to a megabyte, as reused ones do", `await all(...[..."abcdef"].map(name => agent(name)))`, `
			run -> *
			finish a b c -> sync(a b c)
			finish-large d e, finish f -> sync(d e f); returned
			requests -> 3 requests
			resume   -> write(a<0); write(b<1 c<2); write(d<3 e<4); returned; write(f<5)`},
		{"go alone if they are larger", `await all(ask("a"), ask("b"))`, `
			run -> *
			finish-huge a, finish b -> sync(a b); got a; got b; returned
			requests -> 2 requests`},
	})
}

func TestLookups(t *testing.T) {
	play(t, []scenario{
		{"go one at a time, and nothing else is delivered meanwhile", `await all(ask("a"), load("x"), ask("refused"), load("y"))`, `
			run      -> start a; start x
			finish a -> sync(a)
			state    -> [resumable whole]
			find x   -> got x; refused threw no; start y
			find y   -> got y; got a; returned`},
		{"come before the rest of a batch", `await all(ask("a").then(() => load("x")), ask("b"))`, `
			run -> start a; start b
			finish a b -> sync(a b); got a; start x
			find x     -> got x; got b; returned`},
		{"come after the refusals that were there first", `await all(ask("refused1").then(() => load("x")), ask("refused2"))`, `
			run    -> refused1 threw no; refused2 threw no; start x
			find x -> got x; returned`},
		{"are made afresh in a resume, and hold up its live work", `await load("x"); await ask("a")`, `
			run      -> start x
			find x   -> got x; start a
			finish a -> sync(a); got a; returned
			resume   -> start x
			state    -> [replaying resumable]
			meanwhile state, find x -> [replaying resumable]; got x; got a; returned; write(a<0)`},
	})
}

func TestReuse(t *testing.T) {
	play(t, []scenario{
		{"goes by old position, also for a call that is made on the way", `await all(ask("a").then(() => ask("b")), ask("c"), ask("d"), ask("e"), ask("f"))`, `
			run -> *
			finish f a -> *
			finish b e d -> *
			resume -> start c; got f; write(f<0); got a; write(a<1); got b; write(b<2); got e; got d; write(e<3 d<4)
			state  -> [quiet resumable whole]`},
		{"tries twice as many each time", `await all(...Array.from({length: 7}, (_, i) => agent("a" + i)))`, `
			run -> *
			finish a0 a1 a2 a3 a4 a5 a6 -> *
			resume -> write(a0<0); write(a1<1 a2<2); returned; write(a3<3 a4<4 a5<5 a6<6)`},
		{"keeps its order when a batch comes back", `await all(...[..."abcdef"].map(name => agent(name).then(() => name == "d" && agent("z"))))`, `
			run -> *
			finish a b c d e f -> *
			resume -> write(a<0); write(b<1 c<2); start z; write(d<3); write(e<4); write(f<5)`},
		{"holds up live work from the moment that it is granted", `const a = ask("a"); phase("state"); await a`, `
			run      -> start a; [whole]
			finish a -> *
			resume   -> [replaying resumable]; got a; returned; write(a<0)`},
		{"is not claimed for a live result on its way", `await all(ask("a"), ask("b"))`, `
			run    -> *
			resume -> start a; start b
			finish a, advance, state, write b -> sync(a); [resumable whole]; sync(b!); got a; got b; returned`},
		{"tells equal calls apart", `await ask("a"); await ask("refused"); await ask("a")`, `
			run      -> start a
			finish a -> sync(a); got a; refused threw no; start a
			touch a, session a -> write(edit:a start:a); a goes on
			resume   -> got a; write(a<0); refused threw no; start a
			place a  -> #1 a.2 touched=true "did not finish before"`},
		{"ends with a live write", `await ask("a"); await ask("b")`, `
			run -> *
			fail a -> *
			finish b -> *
			resume   -> start a
			write a  -> sync(a!); got a; start b`},
		{"survives a live result that wrote nothing", `await ask("a"); await ask("b")`, `
			run -> *
			fail a -> *
			finish b -> *
			resume   -> start a
			state    -> [quiet resumable]
			finish a -> sync(a); got a; got b; returned; write(b<1)`},
		{"ends with an old write that the call had not seen", `if (args) { await ask("a"); await ask("b") } else await all(ask("a"), ask("b"))`, `
			run -> *
			write a, finish b -> *
			resume -> got a; start b; write(a<0!)`},
		{"is claimed once in the journal before a write", `await all(ask("a"), ask("b"), ask("c"), ask("d"))`, `
			run -> *
			finish a, write b c, finish d -> *
			resume -> got a; write(a<0); got b; got c; write(held:c held:d b<1! c<2!); got d; returned; write(d<3)`},
		{"keeps a live result out of the journal until its batch is taken", `await all(ask("a"), ask("b"), ask("c"))`, `
			run -> *
			finish a b -> *
			meanwhile write c, meanwhile session c, meanwhile state, resume -> start c; [replaying resumable]; write(start:c); c goes on; got a; sync(a<0 held:b c!); got c; got b; returned; write(b<1)`},
		{"is claimed before a merge too", `await all(ask("a"), ask("b"))`, `
			run -> *
			finish a -> *
			meanwhile intend b, resume -> start b; sync(held:a merge:b!); intended: true; got a; write(a<0)`},
		{"fails the run if the old result cannot be read", `await ask("a")`, `
			run -> *
			fail a -> *
			resume-damaged -> failed: the journal of run old could not be read: it has changed; cancel a`},
	})
}

func TestTimers(t *testing.T) {
	const race = `await all(wait(1).then(() => ask("b")), ask(args == 2 ? "changed" : "a"))`
	play(t, []scenario{
		{"fire again at their old position", `await all(ask("a"), ask("b"), wait(1), ask("c"))`, `
			run -> *
			finish a b -> *
			fire t1  -> got t1
			finish c -> sync(t1 c); got c; returned
			resume   -> got a; write(a<0); got b; write(b<1); got t1; got c; returned; write(t1<2 c<3)`},
		{"get ahead of live work that they were ahead of, but not of new work", race, `
			run -> *
			fire t1  -> got t1; start b
			finish b -> *
			resume   -> start a; got t1; got b; write(t1<0 b<1)
			resume   -> start changed; start t1
			fire t1  -> got t1; got b; write(t1 b<1)`},
		{"get ahead of any work that had been started, once the new work is done", `if (args) { ask("c"); await ask("new") }; await all(wait(1).then(() => ask("b")), ask("a"), args || ask("c"), args || ask("d"))`, `
			run -> *
			session a c, fire t1 -> *
			finish b -> *
			resume -> start c; start new
			finish new -> sync(new); got new; start a; got t1; got b; write(t1<0 b<1)`},
		{"wait again as a time limit that the run failed on", `await all(wait(1), ask("a"))`, `
			run -> *
			fire t1 -> got t1
			sync    -> sync(t1)
			state   -> [quiet whole]
			resume  -> start a; start t1`},
		{"need not, once no live work is left", `await ask("a"); await wait(1)`, `
			run -> *
			fail a -> *
			fire t1 -> *
			sync     -> sync(t1)
			resume   -> start a
			finish a -> sync(a); got a; got t1; returned`},
		{"are dropped when cleared, though they have fired or are reused", `const t = setTimeout(() => log("fired"), 1); await ask("a"); if (args != 0) clearTimeout(t); await ask("b")`, `
			run -> *
			finish a, fire t1 -> sync(a); got a; start b; fired
			sync   -> sync(t1)
			resume -> got a; cancel t1; start b; write(a<0)
			sync   -> sync()
			run    -> start t1; start a
			fire t1, finish a -> sync(a); got a; cancel t1; start b
			stop, sync -> stopped; cancel b; 1 unfinished`},
	})
}

func TestAJournalThatCannotBeWritten(t *testing.T) {
	const script = `await all(ask("a"), ask("b"))`
	play(t, []scenario{
		{"keeps the result from the script, and says so once", script, `
			run -> *
			full, finish a -> journal failed; stopped; cancel b; 1 unfinished
			finish b, sync`},
		{"stops a call before it uses its session", script, `
			run -> *
			full, session a -> journal failed; stopped; cancel a; cancel b; 2 unfinished; a goes on`},
		{"refuses a merge", script, `
			run -> *
			full, intend a -> journal failed; stopped; cancel a; cancel b; 2 unfinished; intended: false`},
	})
}

func TestTheEnd(t *testing.T) {
	play(t, []scenario{
		{"cancels what has begun, and journals what still comes", `await all(ask("a"), ask("b"), ask("paid"), wait(1), load("x"), load("y"))`, `
			run -> start a; start b; start paid; start t1; start x
			finish b -> sync(b)
			stop  -> stopped; cancel t1; cancel x; cancel a; cancel paid; 1 unfinished
			finish paid -> sync(paid)
			state -> [quiet resumable whole]`},
		{"ignores what the script does after it", `await all(ask("a"), ask("b").then(() => ask("c")))`, `
			run -> *
			finish a b -> *
			meanwhile stop, resume -> stopped; cancel a; cancel b
			state -> [quiet resumable]`},
		{"comes when the sandbox is lost", `await all(ask("a"), ask("b"))`, `
			run -> *
			crash-sandbox, finish a -> sync(a); failed: the script's sandbox was closed; cancel b; 1 unfinished`},
		{"or takes nothing", `ask("a")`, `
			linger, run -> start a
			finish a -> sync(a); failed: the script's sandbox took none of its results`},
	})
}

func TestWhatTheLinesHold(t *testing.T) {
	w := newWorld(t, `await load("x"); await ask("a"); await all(ask("b"), ask("c"), wait(1))`)
	check := func(want ...string) {
		t.Helper()
		got := strings.Split(strings.TrimSpace(w.host.Read(w.dir.File(store.JournalFile))), "\n")[1:]
		if strings.Join(got, "\n") != strings.Join(want, "\n") {
			t.Fatalf("the journal is\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	}
	b, c := journal.ID{Key: "b", Occurrence: 1}.Sum(), journal.ID{Key: "c", Occurrence: 1}.Sum()
	w.play("run -> *\n touch x, find x -> *\n session a, touch a -> *")
	w.calls["a"].done(call.Result{Outcome: call.Success("1"), Impact: call.Impact{Edited: true}, Label: "A", Model: "p/m"})
	w.play("sync -> *\n fire t1 -> *")
	w.calls["b"].done(call.Result{Outcome: call.Failure("%s", strings.Repeat("e", 2001)), Steered: true})
	w.play("finish c -> *")
	check(
		`{"type":"edit","text":"file"}`,
		`{"type":"start","index":0,"key":"a","occurrence":1,"sessionID":"ses_a"}`,
		`{"type":"edit","index":0,"key":"a","occurrence":1,"text":"file"}`,
		`{"type":"result","index":0,"key":"a","occurrence":1,"began":0,"status":"completed","edited":true,"wrote":true,"label":"A","model":"p/m","result":1}`,
		fmt.Sprintf(`{"type":"timer","key":"t1","occurrence":1,"began":1,"waiting":%d}`, b^c),
		`{"type":"result","index":1,"key":"b","occurrence":1,"began":1,"status":"failed","steered":true,"error":"`+strings.Repeat("e", 1999)+`…"}`,
		`{"type":"result","index":2,"key":"c","occurrence":1,"began":1,"status":"completed","result":"c"}`,
	)
	w.play("resume keyed -> *\n find x -> *\n write b -> *")
	check(
		`{"type":"result","index":0,"key":"a","occurrence":1,"began":0,"from":0,"status":"completed","edited":true,"wrote":true,"result":1}`,
		`{"type":"result","index":2,"key":"c","occurrence":1,"began":1,"from":3,"status":"completed","result":"c"}`,
		`{"type":"result","index":1,"key":"b","occurrence":1,"began":1,"status":"completed","wrote":true,"result":"b"}`,
	)
}

func TestASessionOfACallMarkedOnceOutlastsALossOfPower(t *testing.T) {
	play(t, []scenario{{"and no other's has to", `await all(ask("once"), ask("a"))`, `
		run          -> *
		session once -> write(start:once); sync(); once goes on
		session a    -> write(start:a); a goes on`}})
}
