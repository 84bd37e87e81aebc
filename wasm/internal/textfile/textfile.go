// Package textfile finds and reads files that people write, however their editor saved them.
package textfile

import (
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/opencode-weft/weft/wasm/internal/disk"
)

// Read returns a file of at most limit bytes as UTF-8 without a byte order mark.
func Read(d disk.Disk, file string, limit int64) ([]byte, error) {
	data, err := d.Read(file, limit)
	if err != nil {
		return nil, err
	}
	return Decode(data)
}

// Decode is Read for a file's bytes.
func Decode(data []byte) ([]byte, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return data, err
}

// Ancestors lists where such files are looked for: dir, then each folder above it.
func Ancestors(dir string) []string {
	dirs := []string{dir}
	for {
		cut := strings.LastIndex(strings.TrimSuffix(dir, "/"), "/")
		// Above a Windows share there is only its host.
		if cut < 0 || strings.HasPrefix(dir, "//") && strings.Count(dir, "/") <= 3 {
			return dirs
		}
		dir = dir[:cut]
		if !strings.Contains(dir, "/") {
			dir += "/"
		}
		dirs = append(dirs, dir)
	}
}
