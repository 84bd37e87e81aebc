package script

import (
	"slices"
	"sync"

	"github.com/dop251/goja"

	"github.com/opencode-weft/weft/wasm/internal/sandbox/compat"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/source"
)

// surroundings is what a script finds when it starts. No script runs in it, so all that are read can share it.
type surroundings struct {
	sync.Mutex // for the sandboxes of a native test
	global     *goja.Object
	globals    []string
	members    map[string][]string // by global
}

var shared = sync.OnceValue(func() *surroundings {
	r := &Run{realm: compat.New()}
	r.installGlobals()
	global := r.realm.GlobalObject()
	for name, value := range (&workflow{run: r}).globals(goja.Undefined()) {
		compat.Hide(global, name, value)
	}
	own := func(name string) bool { return slices.Contains(source.OwnNames, name) }
	return &surroundings{global: global, globals: slices.Concat(source.OwnNames, slices.DeleteFunc(namesOf(global), own)), members: map[string][]string{}}
})

// Globals lists every global, in the same order each time.
func Globals() []string { return slices.Clone(shared().globals) }

// Members lists what a global has, or gives nil if it is no object. The caller must not change the list.
func Members(global string) []string {
	s := shared()
	s.Lock()
	defer s.Unlock()
	if _, known := s.members[global]; !known && slices.Contains(s.globals, global) {
		object, _ := s.global.Get(global).(*goja.Object)
		s.members[global] = namesOf(object)
	}
	return s.members[global]
}

func namesOf(object *goja.Object) (names []string) {
	for ; object != nil; object = object.Prototype() {
		names = append(names, object.GetOwnPropertyNames()...)
	}
	return names
}
