package merge

import (
	"cmp"
	"crypto/sha1"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// Content is what a path held at one moment. The zero Content is nothing, or a folder.
type Content struct {
	Version string // "link" or a file's mode, a colon, and the SHA-1 that git would give its bytes
	Copy    string // a file or link with those bytes, whose own mode says nothing
}

// Absent reports whether there was nothing.
func (c Content) Absent() bool { return c.Version == "" }

// Same reports whether both have the same bytes and mode.
func (c Content) Same(other Content) bool { return c.Version == other.Version }

// Blob names the bytes alone.
func (c Content) Blob() string { return version(c.Version).blob() }

// IsLink reports whether the bytes are the text of a link.
func (c Content) IsLink() bool { return version(c.Version).isLink() }

// Mode is a file's permission bits, and 0 for anything else.
func (c Content) Mode() int {
	octal, _, _ := strings.Cut(c.Version, ":")
	mode, _ := strconv.ParseInt(octal, 8, 32)
	return int(mode)
}

// WithMode gives the same bytes as a file with these permission bits.
func (c Content) WithMode(mode int) Content {
	return Content{fmt.Sprintf("%o:%s", mode, c.Blob()), c.Copy}
}

// Check fails if the copy no longer holds the bytes.
func (c Content) Check(d disk.Disk) error {
	if c.Absent() {
		return nil
	}
	found, err := Identify(d, c.Copy)
	if err == nil && (found.Blob() != c.Blob() || found.IsLink() != c.IsLink()) {
		err = fmt.Errorf("the copy %s is missing or damaged", c.Copy)
	}
	return err
}

// Identify reads what is at a path, which is then its Copy.
func Identify(d disk.Disk, file string) (Content, error) {
	found, err := (&transaction{disk: d}).identify(file)
	if found == absent || err != nil {
		return Content{}, err
	}
	return Content{string(found), file}, nil
}

// BlobOf is the Blob of a file with these bytes.
func BlobOf(data []byte) string {
	hash := sha1.New()
	fmt.Fprintf(hash, "blob %d\x00", len(data))
	hash.Write(data)
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// Swap is what a merge does to one path.
type Swap struct {
	Path     string // absolute
	Old, New Content
	Index    int      // of the call whose work it is
	Made     []string // the folders that it makes for the file
}

// ReadSwaps reads the plan of a merge that is in this state, and gives the root of its checkout.
// A path that several members change has a swap for each, in their order.
func ReadSwaps(folder store.Merge, state store.MergeState) (root string, swaps []Swap, err error) {
	p := &transaction{disk: folder.Disk, folder: folder}
	data, err := folder.Disk.Read(folder.Plan(state), maxPlan)
	if err == nil {
		err = errors.Join(store.Decode(data, &p.plan), store.CheckFormat(folder.Plan(state), p.Format))
	}
	content := func(v version, stored string) Content {
		if v == absent {
			return Content{}
		} else if len(v.blob()) == 2*sha1.Size {
			return Content{string(v), stored}
		}
		found, failed := Identify(folder.Disk, stored) // the repository names its objects by SHA-256
		err = cmp.Or(err, failed)
		return Content{strings.TrimSuffix(string(v), v.blob()) + found.Blob(), stored}
	}
	for _, f := range p.Files {
		swap := Swap{Path: disk.Join(p.Root, f.Path), Old: content(f.Old, folder.Old()+"/"+f.Path), New: content(f.New, folder.New()+"/"+f.Path)}
		for dir := path.Dir(f.Path); f.Old == absent && dir != f.Spot && dir != "." && dir != "/"; dir = path.Dir(dir) {
			swap.Made = append(swap.Made, disk.Join(p.Root, dir))
		}
		parts, failed := p.divide(swap, f.Path)
		swaps, err = append(swaps, parts...), cmp.Or(err, failed)
	}
	if err != nil {
		return "", nil, fmt.Errorf("the record of a merge could not be read: %w", err)
	}
	return p.Root, swaps, nil
}

// Blend gives ours, with the change from base to theirs. It writes to the file out, and beside it.
// A mode that ours has changed stays, and so do its line endings.
func Blend(c *git.Checkout, out string, base, ours, theirs Content) (blended Content, clean bool, err error) {
	switch {
	case ours.Same(base):
		return theirs, true, nil
	case ours.Same(theirs) || base.Same(theirs):
		return ours, true, nil
	case theirs.Absent() && !ours.IsLink() && !base.IsLink() && ours.Blob() == base.Blob():
		return theirs, true, nil
	case base.Mode() == 0 || ours.Mode() == 0 || theirs.Mode() == 0:
		return ours, false, nil
	}
	flipped := (base.Mode() ^ theirs.Mode()) &^ (base.Mode() ^ ours.Mode())
	switch {
	case ours.Blob() == base.Blob():
		blended, clean = theirs, true
	case ours.Blob() == theirs.Blob() || base.Blob() == theirs.Blob():
		blended, clean = ours, true
	default:
		blended, clean, err = blendLines(c, out, base, ours, theirs)
	}
	return blended.WithMode(ours.Mode() ^ flipped), clean, err
}

func blendLines(c *git.Checkout, out string, base, ours, theirs Content) (Content, bool, error) {
	const mostConflicts = 127
	d := c.Disk
	texts, err := (&transaction{disk: d}).readTexts(ours.Copy, base.Copy, theirs.Copy)
	if err := cmp.Or(base.Check(d), theirs.Check(d), err, d.Mkdir(path.Dir(out))); err != nil || texts == nil {
		return ours, false, err
	}
	// The second try is for a file that has got other line endings since, as from a checkout.
	for _, fit := range []func(model, text []byte) []byte{func(_, text []byte) []byte { return text }, withEndings} {
		err := cmp.Or(d.Write(out, texts[0]), d.Write(out+".base", fit(texts[0], texts[1])), d.Write(out+".theirs", fit(texts[0], texts[2])))
		if err != nil {
			return ours, false, err
		}
		merged, err := c.Run(git.Command{Args: []string{"merge-file", "--quiet", "--", out, out + ".base", out + ".theirs"}, Soft: mostConflicts})
		if err != nil {
			return ours, false, err
		} else if merged.Code == 0 {
			blended, err := Identify(d, out)
			return blended, err == nil, err
		}
	}
	return ours, false, nil
}
