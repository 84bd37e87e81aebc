package disk

import (
	"bytes"
	"fmt"
)

// BOM is the UTF-8 byte order mark that some editors put before a file.
var BOM = []byte("\xef\xbb\xbf")

const chunk = 1 << 20

// Lines calls visit with each line of a file and the offset where it starts,
// holding little more than one line in memory. Only the last line can be torn,
// which is to lack its newline. The bytes are valid during the call.
func (d Disk) Lines(file string, limit int, visit func(line []byte, offset int64, torn bool) error) error {
	return d.LinesFrom(file, 0, limit, visit)
}

// LinesFrom is Lines for the part of a file after an offset.
func (d Disk) LinesFrom(file string, offset int64, limit int, visit func(line []byte, offset int64, torn bool) error) error {
	var pending []byte
	for start, next := offset, offset; ; {
		data, err := d.ReadAt(file, next, chunk)
		if err != nil {
			return err
		}
		next += int64(len(data))
		last := len(data) < chunk
		for {
			line, rest, whole := bytes.Cut(data, []byte{'\n'})
			if len(pending) > 0 || !whole {
				pending = append(pending, line...)
				line = pending
			}
			if len(line) > limit {
				return fmt.Errorf("%s has a line that is %w", file, ErrTooLarge)
			}
			if !whole {
				break
			}
			if err := visit(line, start, false); err != nil {
				return err
			}
			start, pending, data = start+int64(len(line))+1, pending[:0], rest
		}
		if last && len(pending) > 0 {
			return visit(pending, start, true)
		} else if last {
			return nil
		}
	}
}
