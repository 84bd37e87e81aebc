package merge

import (
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
)

const readChunk = 1 << 20

// version names what is at a path: "link" or a file's mode, and the name that git would give its unfiltered bytes.
type version string

// absent is nothing, or a folder.
const absent version = ""

func (v version) blob() string {
	_, id, _ := strings.Cut(string(v), ":")
	return id
}

func (v version) isLink() bool { return strings.HasPrefix(string(v), "link:") }

func (t *transaction) identify(path string) (version, error) {
	v, err := t.digest(path)
	if errors.Is(err, fs.ErrNotExist) {
		return absent, nil
	}
	return v, err
}

func (t *transaction) digest(path string) (version, error) {
	found, err := t.disk.Stat(path)
	if err != nil || found.Kind == hostabi.KindDir {
		return absent, err
	}
	hash := sha1.New()
	if t.Hash == 2*sha256.Size {
		hash = sha256.New()
	}
	switch found.Kind {
	case hostabi.KindOther:
		return "special", nil
	case hostabi.KindLink:
		target, err := t.disk.ReadLink(path)
		fmt.Fprintf(hash, "blob %d\x00%s", len(target), target)
		return version(fmt.Sprintf("link:%x", hash.Sum(nil))), err
	}
	fmt.Fprintf(hash, "blob %d\x00", found.Size)
	for at, more := int64(0), true; more; at += readChunk {
		data, err := t.disk.ReadAt(path, at, readChunk)
		if err != nil {
			return absent, err
		}
		hash.Write(data)
		more = len(data) == readChunk
	}
	return version(fmt.Sprintf("%o:%x", found.Access.Mode, hash.Sum(nil))), nil
}

// foreign reports whether something other than the expected version is at a path.
func (t *transaction) foreign(path string, expected version) bool {
	found, err := t.identify(path)
	return err != nil || found != absent && found != expected
}
