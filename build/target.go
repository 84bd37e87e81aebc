package main

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// target is one file of the output.
type target struct {
	file    string
	inputs  func() ([]string, error) // the files that decide its content, besides this program
	produce func() ([]byte, error)
}

func (t target) name() string { return strings.TrimSuffix(t.file, filepath.Ext(t.file)) }

// update rebuilds the file unless it was built from the same inputs. Readers see the old file or the new.
func (t target) update(out string) (built bool, err error) {
	file, state := filepath.Join(out, t.file), filepath.Join(out, ".state", t.file)
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o777), os.MkdirAll(filepath.Dir(state), 0o777)); err != nil {
		return false, err
	}
	unlock, err := lockedfile.MutexAt(state + ".lock").Lock()
	if err != nil {
		return false, err
	}
	defer unlock()

	inputs, err := t.inputs()
	if err != nil {
		return false, err
	}
	digest, err := digestOf(inputs)
	if err != nil {
		return false, err
	}
	stampOf := func(content []byte) []byte { return fmt.Appendf(nil, "%x %x\n", digest, sha256.Sum256(content)) }
	old, _ := os.ReadFile(file)
	if stamp, _ := os.ReadFile(state + ".stamp"); bytes.Equal(stamp, stampOf(old)) {
		return false, nil
	}
	content, err := t.produce()
	if err != nil {
		return false, err
	}
	// opencode reloads a plugin whose files are touched.
	if built = !bytes.Equal(content, old); built {
		if err := replace(file, state+".draft", content); err != nil {
			return false, err
		}
	}
	return built, os.WriteFile(state+".stamp", stampOf(content), 0o666)
}

func replace(file, draft string, content []byte) error {
	mode := fs.FileMode(0o644)
	if bytes.HasPrefix(content, []byte("#!")) {
		mode = 0o755
	}
	if err := os.WriteFile(draft, content, mode); err != nil {
		return err
	}
	return os.Rename(draft, file)
}

// digestOf hashes files together with this program, which holds the flags, the meter and Go's version.
func digestOf(files []string) ([]byte, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	digest := sha256.New()
	for _, file := range append(files, self) {
		content, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(digest, "%s %d\n", filepath.Base(file), len(content))
		digest.Write(content)
	}
	return digest.Sum(nil), nil
}

// output runs a program and returns what it printed. The error holds what it said on failure.
func output(command *exec.Cmd) ([]byte, error) {
	var stderr bytes.Buffer
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", command.Args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return stdout, nil
}
