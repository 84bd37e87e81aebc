// Command receivers gives some of msgp's generated methods a value receiver again.
//
//	receivers FILE TYPE...
//
// msgp changes to a pointer once a struct grows. A program that calls such a method on a value would no longer compile.
package main

import (
	"log"
	"os"
	"regexp"
	"strings"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: receivers FILE TYPE...")
	}
	code, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	method := regexp.MustCompile(`(?m)^func \(z \*(` + strings.Join(os.Args[2:], "|") + `)\) (MarshalMsg|Msgsize)\(`)
	if err := os.WriteFile(os.Args[1], method.ReplaceAll(code, []byte("func (z $1) $2(")), 0o644); err != nil {
		log.Fatal(err)
	}
}
