package compat

import (
	"embed"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"
)

//go:embed js/*.js
var libraries embed.FS

// Evaluate runs JavaScript of Weft's own and returns its value.
func (r *Realm) Evaluate(name, code string) goja.Value {
	tree, err := goja.Parse(name, code, parser.WithDisableSourceMaps)
	Must(err)
	program, err := goja.CompileAST(tree, true)
	Must(err)
	value, err := r.RunProgram(program)
	Must(err)
	return value
}

// Library returns what js/NAME.js gives. Most scripts need none, so each is compiled on first use.
func (r *Realm) Library(name string) *goja.Object {
	if r.libraries[name] == nil {
		code, err := libraries.ReadFile("js/" + name + ".js")
		Must(err)
		r.libraries[name] = Call(Direct(r.Evaluate("weft:"+name, string(code))), r.nativeFunctions()).(*goja.Object)
	}
	return r.libraries[name]
}

func (r *Realm) nativeFunctions() *goja.Object { return r.natives }

func (r *Realm) install() {
	r.natives = r.NewObject()
	Must(r.GlobalObject().Delete("GoError"))
	Hide(r.Object("JSON"), "parse", r.Function("parse", r.jsonParse))
}

// Unsupported reports whether Node has a member of a global, such as "Intl.DisplayNames", that a script lacks.
func Unsupported(path string) bool { return path == "Intl.DisplayNames" }
