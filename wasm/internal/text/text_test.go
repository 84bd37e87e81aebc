package text

import "testing"

func TestLine(t *testing.T) {
	for _, c := range []struct {
		in    string
		limit int
		want  string
	}{
		{"  a \r\n\tb  ", 10, "a b"},
		{"\x1b[31mred\u202e\u009b", 10, "[31mred"},
		{"12345", 5, "12345"},
		{"123456", 5, "1234…"},
		{"12345   ", 5, "12345"},
		{"日本語😀です", 5, "日本語😀…"},
		{"\xff", 5, "\ufffd"},
	} {
		if got := Line(c.in, c.limit); got != c.want {
			t.Errorf("Line(%q, %d) = %q, want %q", c.in, c.limit, got, c.want)
		}
	}
}

func TestDepthIgnoresBracketsInStrings(t *testing.T) {
	if got := Depth(`[{"a":"[[\"[[\\"},[[]]]`); got != 3 {
		t.Errorf("got %d, want 3", got)
	}
}

func TestNear(t *testing.T) {
	for name, want := range map[string]string{"lable": "label", "SCHEMA": "schema", "timeout": ""} {
		if got := Near(name, []string{"label", "schema", "model"}); got != want {
			t.Errorf("Near(%q) = %q, want %q", name, got, want)
		}
	}
}
