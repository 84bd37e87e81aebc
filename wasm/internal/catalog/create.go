package catalog

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/types"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/textfile"
)

//go:embed starter.js
var starter string

// typesMark begins every release's copy of the types, and tells it from a user's file of that name.
const typesMark = "// Weft's types for workflow scripts."

// Created is what Create or WriteTypes has left on disk.
type Created struct {
	Name, Script string // empty after WriteTypes
	Types        string
	WroteTypes   bool
	Notes        []string
}

// NameError is a name that no workflow can have.
type NameError struct{ error }

// Create writes a new workflow to start from, and the types beside it if they are missing. It replaces no file.
func (c *Catalog) Create(name, scope string, done func(Created, error)) {
	name = withoutExtension(name)
	dir, guarded, err := c.saveFolder(scope)
	if bad := c.checkName(name); bad != nil {
		err = NameError{bad}
	} else if _, isScript := scriptStem(name); isScript {
		err = NameError{fmt.Errorf("a workflow is plain JavaScript in a .js file; give the name %q without its extension", name)}
	}
	if err != nil {
		done(Created{}, err)
		return
	}
	c.scan(func(entries []entry) {
		made := Created{Name: name, Script: dir + "/" + name + ".js", Types: dir + "/" + types.File}
		hidden, err := c.rival(entries, dir, name)
		if err == nil {
			err = c.checkTarget(guarded, made.Script, false)
		}
		if err == nil {
			err = c.create(made.Script, strings.Replace(starter, `"starter"`, strconv.Quote(name), 1))
		}
		if err != nil {
			done(Created{}, err)
			return
		}
		if hidden != nil {
			made.Notes = append(made.Notes, fmt.Sprintf("It takes the name %q from %s.", name, hidden.place()))
		}
		if clash := (Workflow{Name: name, Path: made.Script}).Clash(); clash != "" {
			made.Notes = append(made.Notes, clash)
		}
		// The script runs without its types.
		made.WroteTypes, err = c.placeTypes(made.Types, false)
		if err != nil {
			made.Notes = append(made.Notes, err.Error()+".")
		}
		done(made, nil)
	})
}

// WriteTypes puts this version's types in a scope's folder, in place of any other version's.
func (c *Catalog) WriteTypes(scope string) (made Created, err error) {
	dir, guarded, err := c.saveFolder(scope)
	made.Types = dir + "/" + types.File
	err = cmp.Or(err, c.checkTarget(guarded, made.Types, true))
	if err == nil {
		made.WroteTypes, err = c.placeTypes(made.Types, true)
	}
	return made, err
}

// rival gives the workflow that a new one in dir would hide, or an error if one would keep the name from it.
// Letter case counts for nothing, as on some disks and in Load.
func (c *Catalog) rival(entries []entry, dir, name string) (*entry, error) {
	rank := slices.IndexFunc(c.folders, func(f folder) bool { return f.dir == dir })
	for _, e := range entries {
		switch {
		case !strings.EqualFold(e.name(), name) && !strings.EqualFold(e.prefix+e.stem, name):
		case e.rank <= rank:
			return nil, fmt.Errorf("%s already has the name %q, so nothing was written; give another name", e.place(), name)
		default:
			return &e, nil
		}
	}
	return nil, nil
}

func (c *Catalog) placeTypes(file string, renew bool) (wrote bool, err error) {
	if !c.disk.Exists(file) {
		err = c.create(file, types.Declarations)
		return err == nil, err
	}
	data, err := textfile.Read(c.disk, file, hostabi.MaxScriptBytes)
	switch old := strings.ReplaceAll(string(data), "\r\n", "\n"); {
	case err != nil:
		return false, fmt.Errorf("cannot read the types in %s: %w", file, err)
	case old == types.Declarations:
		return false, nil
	case !strings.HasPrefix(old, typesMark):
		return false, fmt.Errorf("%s is not Weft's, and is left as it is; move it, and run weft init --types", file)
	case !renew:
		return false, fmt.Errorf("%s differs from this version's types; weft init --types replaces it", file)
	}
	err = c.write(file, []byte(types.Declarations))
	return err == nil, err
}

// create writes a file only where nothing is, whoever else is writing.
func (c *Catalog) create(file, content string) error {
	err := c.disk.Run(hostabi.FileOp{Verb: hostabi.FileMkdir, Path: disk.Join(file, ".."), Shared: true})
	if err == nil {
		err = c.disk.Run(hostabi.FileOp{Verb: hostabi.FileCreate, Path: file, Data: []byte(content), Shared: true})
		if err != nil && !errors.Is(err, fs.ErrExist) {
			_ = c.disk.Remove(file) // a full disk leaves part of it
		}
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", file, err)
	}
	return nil
}
