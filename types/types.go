// Package types holds the TypeScript declarations for scripts, which the npm package ships and weft init copies.
package types

import _ "embed"

// File is the declarations' name, in the package and beside a script.
const File = "weft.d.ts"

// Declarations is that file's content.
//
//go:embed weft.d.ts
var Declarations string
