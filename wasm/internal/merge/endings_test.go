package merge

import "testing"

func TestKeptEndings(t *testing.T) {
	for name, c := range map[string]struct{ old, edited, want string }{
		"a tool drops the CRs":          {"a\r\nb\r\n", "a\nB\n", "a\r\nB\r\n"},
		"a tool adds them":              {"a\nb\n", "a\r\nB\r\n", "a\nB\n"},
		"an appended line has none":     {"a\r\n", "a\r\nb\n", "a\r\nb\r\n"},
		"mixed endings stay by line":    {"a\r\nb\nc\r\n", "a\nb\nnew\nc\n", "a\r\nb\nnew\nc\r\n"},
		"no ending is added to the end": {"a\r\nb", "a\nB", "a\r\nB"},
		"converting is the whole edit":  {"a\r\nb\r\n", "a\nb\n", "a\nb\n"},
		"one new line has a CR":         {"a\nb\n", "a\nHTTP\r\nb\n", "a\nHTTP\r\nb\n"},
		"the file had no line":          {"a", "a\r\nb\r\n", "a\r\nb\r\n"},
	} {
		if got := string(keptEndings([]byte(c.old), []byte(c.edited))); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
