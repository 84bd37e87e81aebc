// Command abigen writes plugin-js/abi.gen.ts, the TypeScript side of package hostabi.
//
//	go generate ./hostabi ./build/abigen
package main

//go:generate go run . ../../hostabi ../../plugin-js/abi.gen.ts

import (
	"log"
	"os"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: abigen PACKAGE_DIR OUTPUT.ts")
	}
	contract, err := read(os.Args[1])
	if err == nil {
		err = os.WriteFile(os.Args[2], contract.typeScript(), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}
