package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func assertFresh(t *testing.T, file string, want []byte) {
	t.Helper()
	got, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(got, want) {
		t.Errorf("%s is stale: run `make generate`", file)
	}
}

func TestTypeScriptIsFresh(t *testing.T) {
	contract, err := read("../../hostabi")
	if err != nil {
		t.Fatal(err)
	}
	assertFresh(t, "../../plugin-js/abi.gen.ts", contract.typeScript())
}

func TestCodecsAreFresh(t *testing.T) {
	output := filepath.Join(t.TempDir(), "codec_gen.go")
	generate := exec.Command("go", "tool", "msgp", "-file", ".", "-o", output, "-io=false", "-tests=false")
	generate.Dir = "../../hostabi"
	if log, err := generate.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, log)
	}
	mend := exec.Command("go", "run", "../receivers", output)
	if log, err := mend.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, log)
	}
	want, err := os.ReadFile(output)
	if err != nil {
		t.Fatal(err)
	}
	assertFresh(t, "../../hostabi/codec_gen.go", want)
}
