package view

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// PatchLines gives a patch as it can be put before a reader. A binary file's data is left out,
// and what a terminal would act on is spelled out, since in code it must not go unseen.
func PatchLines(patch []byte) (shown []hostabi.SheetLine) {
	binary, header := false, false
	for line := range strings.Lines(string(patch)) {
		line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		begins := strings.HasPrefix(line, "diff --git ")
		header = begins || header && !strings.HasPrefix(line, "@@")
		switch {
		case line == "GIT binary patch":
			binary, shown = true, append(shown, hostabi.SheetLine{Text: "Binary file changed", Style: hostabi.LineHeading})
		case !binary || begins:
			binary, shown = false, append(shown, hostabi.SheetLine{Text: spelled(line), Style: styleOf(line, header)})
		}
	}
	return shown
}

func styleOf(line string, header bool) hostabi.LineStyle {
	switch {
	case header:
		return hostabi.LineHeading
	case strings.HasPrefix(line, "@@"):
		return hostabi.LineHunk
	case strings.HasPrefix(line, "+"):
		return hostabi.LineAdded
	case strings.HasPrefix(line, "-"):
		return hostabi.LineRemoved
	}
	return hostabi.LinePlain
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
