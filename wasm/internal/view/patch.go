package view

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/opencode-weft/weft/wasm/internal/text"
)

// PatchLines gives a patch as it can be put before a reader. A binary file's data is left out,
// and what a terminal would act on is spelled out, since in code it must not go unseen.
func PatchLines(patch []byte) (shown []string) {
	binary := false
	for line := range strings.Lines(string(patch)) {
		line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		switch {
		case line == "GIT binary patch":
			binary, shown = true, append(shown, "Binary file changed")
		case !binary || strings.HasPrefix(line, "diff --git "):
			binary, shown = false, append(shown, spelled(line))
		}
	}
	return shown
}

func spelled(line string) string {
	if text.Clean(line) == line {
		return line
	}
	var out strings.Builder
	for line != "" {
		r, size := utf8.DecodeRuneInString(line)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, "<%02X>", line[0])
		case text.Clean(line[:size]) == "":
			fmt.Fprintf(&out, "<U+%04X>", r)
		default:
			out.WriteString(line[:size])
		}
		line = line[size:]
	}
	return out.String()
}
