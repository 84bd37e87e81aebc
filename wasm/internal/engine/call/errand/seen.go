package errand

import (
	"hash/crc32"
	"path"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// seen is a checksum of each file's text as the script last read or wrote it, in this run or one that it resumes.
type seen map[string]uint32

// note takes an errand's value, which is JSON.
func (s seen) note(c *hostabi.Errand, value string) {
	switch c.Kind {
	case hostabi.ErrandReadFile:
		s[path.Clean(c.Path)] = crc32.ChecksumIEEE([]byte(value))
	case hostabi.ErrandWriteFile:
		s[path.Clean(c.Path)] = crc32.ChecksumIEEE([]byte(store.JSON(c.Text)))
	}
}

// outdated reports whether the script knows the file, and it now holds something else. read gives its text.
func (s seen) outdated(file string, read func() *string) bool {
	sum, known := s[path.Clean(file)]
	return known && sum != crc32.ChecksumIEEE([]byte(store.JSON(read())))
}
