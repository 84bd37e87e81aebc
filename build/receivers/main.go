// Command receivers gives some of msgp's generated methods a value receiver again.
//
//	receivers FILE
//
// msgp changes to a pointer once a struct grows. A program that calls such a method on a value would no longer compile.
package main

import (
	"log"
	"os"
	"regexp"
)

// method matches those of the types that were small in a release, and have grown since.
var method = regexp.MustCompile(`(?m)^func \(z \*(Print|Step|Tool|ToolCall|Validate)\) (MarshalMsg|Msgsize)\(`)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: receivers FILE")
	}
	code, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(os.Args[1], method.ReplaceAll(code, []byte("func (z $1) $2(")), 0o644); err != nil {
		log.Fatal(err)
	}
}
