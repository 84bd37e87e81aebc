package git

import (
	"cmp"
	"path"
)

// Apply makes changes in the files and the Index of a checkout that is Weft's own. It leaves submodules as they are.
func (c *Checkout) Apply(changes []Change) error {
	all, written, idLength := map[string]Entry{}, map[string]Entry{}, 0
	for _, change := range changes {
		if change.Old.Mode == ModeSubmodule || change.New.Mode == ModeSubmodule {
			continue
		}
		all[change.Path], idLength = change.New, len(cmp.Or(change.New.ID, change.Old.ID))
		if !change.New.Absent() {
			written[change.Path] = change.New
			continue
		}
		if err := c.Disk.Remove(c.Root + "/" + change.Path); err != nil {
			return err
		}
		for dir := path.Dir(change.Path); dir != "." && c.Disk.RemoveDir(c.Root+"/"+dir) == nil; {
			dir = path.Dir(dir)
		}
	}
	if err := c.Export(written, c.Root); err != nil {
		return err
	}
	return c.setEntries(c.Index, all, idLength)
}
