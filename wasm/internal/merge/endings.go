package merge

import "bytes"

var crlf, lf = []byte("\r\n"), []byte("\n")

func sameLines(a, b []byte) bool {
	return bytes.Equal(bytes.ReplaceAll(a, crlf, lf), bytes.ReplaceAll(b, crlf, lf))
}

// keptEndings undoes what a careless tool does to a file's line endings. They stand if
// changing them is the whole edit, or if the edit only brings some CRs into a file without any.
func keptEndings(old, edited []byte) []byte {
	hasCR := bytes.Contains(old, crlf)
	allCR := func(text []byte) bool { return bytes.Count(text, crlf) == bytes.Count(text, lf) }
	switch {
	case !bytes.Contains(old, lf), !hasCR && !allCR(edited), sameLines(old, edited):
		return edited
	case hasCR && !allCR(old) && bytes.Contains(edited, crlf) && !allCR(edited):
		return edited
	}
	return withEndings(old, edited)
}

// withEndings gives each line the ending that it has in model, and a new line that of the line before.
func withEndings(model, text []byte) []byte {
	endings := map[string][][]byte{}
	var last []byte
	for line := range bytes.Lines(model) {
		if body, ending := splitEnding(line); len(ending) > 0 {
			endings[string(body)] = append(endings[string(body)], ending)
			if last == nil {
				last = ending
			}
		}
	}
	if last == nil {
		return text
	}
	out := make([]byte, 0, len(text))
	for line := range bytes.Lines(text) {
		body, ending := splitEnding(line)
		if known := endings[string(body)]; len(known) > 0 {
			last, endings[string(body)] = known[0], known[1:]
		}
		out = append(out, body...)
		if len(ending) > 0 {
			out = append(out, last...)
		}
	}
	return out
}

func splitEnding(line []byte) (body, ending []byte) {
	if body, ok := bytes.CutSuffix(line, crlf); ok {
		return body, crlf
	}
	body = bytes.TrimSuffix(line, lf)
	return body, line[len(body):]
}
