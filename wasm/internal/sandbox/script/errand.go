package script

import (
	"cmp"
	"slices"

	"github.com/dop251/goja"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/compat"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/digest"
)

// Errands are the globals that send an Errand. Each is named after its kind.
var Errands = []hostabi.ErrandKind{
	hostabi.ErrandShell, hostabi.ErrandReadFile, hostabi.ErrandWriteFile, hostabi.ErrandGlob, hostabi.ErrandNow, hostabi.ErrandAsk,
	hostabi.ErrandMerge,
}

// installErrands makes them properties of globalThis and nothing else, so that a script
// can replace one in any way. The strand says which workflow is calling.
func (r *Run) installErrands() {
	r.errandGlobals = map[string]goja.Value{}
	if r.start.NoAccess {
		r.realm.NoClock = compat.ClockCause + " Pass the time in through args: now() needs the option scriptAccess."
	}
	for _, kind := range Errands {
		if name := string(kind); !r.withheld(name) {
			begin := func(call goja.FunctionCall, pending *wait) { r.errand(kind, call, pending) }
			r.errandGlobals[name] = r.realm.Function(name, r.promised(begin, func(goja.Value) { r.countRefusal() }))
			compat.Hide(r.realm.GlobalObject(), name, r.errandGlobals[name])
		}
	}
}

// withheld reports whether a name is missing only because of Start.NoAccess.
func (r *Run) withheld(name string) bool {
	kind := hostabi.ErrandKind(name)
	return r.start.NoAccess && kind != hostabi.ErrandAsk && kind != hostabi.ErrandMerge && slices.Contains(Errands, kind)
}

// giveWay removes the errands whose names a script assigns on globalThis, so that `globalThis.now ??= x` does assign.
func (r *Run) giveWay(names []string) {
	global := r.realm.GlobalObject()
	for _, name := range names {
		if own := r.errandGlobals[name]; own != nil && own == global.Get(name) {
			_ = global.Delete(name) // it stays if the script has frozen globalThis
		}
	}
}

func (r *Run) errand(kind hostabi.ErrandKind, call goja.FunctionCall, pending *wait) {
	w := r.strand.workflow
	e := &errand{run: r, Errand: hostabi.Errand{Kind: kind, Stage: r.strand.stage, Workflow: w.child}}
	e.Key = string(kind) + ":" + digest.Of(e.read(call))
	e.Phase = cmp.Or(e.Phase, w.phase)
	r.admit(pending, e.bytes)
	if kind == hostabi.ErrandWriteFile {
		pending.accept = func(*hostabi.Result) { compat.Must(pending.resolve(goja.Undefined())) }
	}
	r.errands++
	if r.errands > hostabi.MaxErrands {
		r.exceed("The script passed the limit of %d calls of shell, readFile, writeFile, glob, now, ask and mergeWorktree per run.", hostabi.MaxErrands)
	}
	e.ID = r.await(pending)
	r.note(&hostabi.Note{Errand: &e.Errand})
}
