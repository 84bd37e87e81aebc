// Command release turns a built checkout into what users install. Run it at the repository's root.
//
//	go run ./build/release [-o DIR]
//
// It writes DIR/opencode-weft-VERSION.tgz for npm, and commits the same files to
// the git repository DIR/opencode-weft. opencode cannot install from the source
// repository, because it refuses a git package that has a prepare script.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const maxTarballBytes = 8_000_000

// pack is what `npm pack --json` says of a package.
type pack struct {
	Name, Version, Filename string
	Size                    int
	Files                   []struct{ Path string }
}

func main() {
	log.SetFlags(0)
	out := flag.String("o", "release", "the output `folder`")
	flag.Parse()
	if err := release(*out); err != nil {
		log.Fatal(err)
	}
}

func release(out string) error {
	source, err := npmPack(".", "--dry-run")
	if err != nil {
		return err
	}
	repo := filepath.Join(out, source.Name)
	if err := stage(repo, source); err != nil {
		return err
	}
	tarball, err := npmPack(repo, "--pack-destination", "..")
	if err != nil {
		return err
	}
	if tarball.Size > maxTarballBytes {
		return fmt.Errorf("%s has %d bytes, and the limit is %d", tarball.Filename, tarball.Size, maxTarballBytes)
	}
	if err := commit(repo, "v"+source.Version); err != nil {
		return err
	}
	fmt.Printf("%s (%.2f MB)\n%s (tag v%s)\n", filepath.Join(out, tarball.Filename), float64(tarball.Size)/1e6, repo, source.Version)
	return nil
}

// stage makes the package's files the only ones in repo, and keeps any history there.
func stage(repo string, source pack) error {
	old, _ := os.ReadDir(repo)
	for _, entry := range old {
		if entry.Name() == ".git" {
			continue
		}
		if err := os.RemoveAll(filepath.Join(repo, entry.Name())); err != nil {
			return err
		}
	}
	for _, file := range source.Files {
		if err := copyFile(file.Path, filepath.Join(repo, file.Path)); err != nil {
			return err
		}
	}
	_, err := run(repo, "npm", "pkg", "delete", "scripts", "devDependencies")
	return err
}

func copyFile(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	return os.WriteFile(to, content, info.Mode())
}

func commit(repo, tag string) error {
	for _, args := range [][]string{
		{"init", "--quiet", "--initial-branch=main"},
		{"add", "--all", "--force"},
		{"-c", "user.name=Weft release", "-c", "user.email=release@weft.invalid", "commit", "--quiet", "--allow-empty", "-m", "Release " + tag},
		{"tag", "--force", "--no-sign", tag},
	} {
		if _, err := run(repo, "git", args...); err != nil {
			return err
		}
	}
	return nil
}

func npmPack(dir string, args ...string) (pack, error) {
	text, err := run(dir, "npm", append([]string{"pack", "--json", "--ignore-scripts"}, args...)...)
	if err != nil {
		return pack{}, err
	}
	var packs [1]pack
	err = json.Unmarshal(text, &packs)
	return packs[0], err
}

func run(dir, program string, args ...string) ([]byte, error) {
	command := exec.Command(program, args...)
	command.Dir, command.Stderr = dir, os.Stderr
	text, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", program, strings.Join(args, " "), err)
	}
	return text, nil
}
