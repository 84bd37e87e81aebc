package permit

import (
	"slices"
	"strings"
	"testing"
)

// These two interleave in too many ways to be intersected.
const tangled, knotted = "*a*b*c*d*", "*e*f*g*h*"

func TestProductDropsRulesThatChangeNothing(t *testing.T) {
	for _, c := range []struct{ a, b, want string }{
		{"* * deny; shell * allow; shell *--force* deny", "* * deny; shell git * allow", "* * deny; shell git * allow; shell *--force* deny"},
		{"* * allow; edit a* deny; edit ab allow", "* * allow; edit c* deny", "* * allow; edit c* deny; edit a* deny; edit ab allow"},
		{"* * allow", "* * allow; edit * deny; read * allow", "* * allow; edit * deny"},
		{"* * allow", "* * allow; edit a* deny; edit b* allow", "* * allow; edit a* deny"},
		{"* * allow", "* * allow; edit *a deny; edit *b allow", "* * allow; edit *a deny"},
		{"* * allow", "* * allow; edit a deny; edit *b allow", "* * allow; edit a deny"},
		{"* * allow", "* * allow; edit *a deny; edit b allow", "* * allow; edit *a deny"},
		{"* * allow", "* * deny; edit a* allow; edit *b allow; edit ac* allow", "* * deny; edit a* allow; edit *b allow"},
		{"* * allow", "* * deny; edit ab* allow; edit ac ask; edit a?* ask", "* * deny; edit a?* ask"},
		{"* * allow; edit " + tangled + " deny", "* * allow; read " + knotted + " ask", "* * allow; read " + knotted + " ask; edit " + tangled + " deny"},
		{"* * allow; edit " + tangled + " deny", "* * allow; edit " + knotted + " deny; edit efgh allow", "* * allow; edit " + knotted + " deny; edit efgh allow; edit " + tangled + " deny"},
	} {
		if got := product(parse(c.a), parse(c.b)); !slices.Equal(got, parse(c.want)) {
			t.Errorf("%s\nand %s\ngive %v, want %s", c.a, c.b, got, c.want)
		}
	}
}

func TestRulesThatCannotBeIntersectedAllowNothing(t *testing.T) {
	spell := strings.NewReplacer("T", tangled, "K", knotted).Replace
	for _, c := range []struct{ a, b, want string }{
		{"edit T allow", "edit K allow", ""},
		{"edit T ask", "edit K allow", "edit T deny"},
		{"edit T allow", "edit K ask", "edit K deny"},
		{"edit T ask", "edit K deny", "edit K deny"},
		{"T x allow", "K x deny", "K x deny"},
		{"edit T allow", "read K deny", ""},
	} {
		if got := both(parse(spell(c.a))[0], parse(spell(c.b))[0]); !slices.Equal(got, parse(spell(c.want))) {
			t.Errorf("%s and %s give %v, want %q", c.a, c.b, got, c.want)
		}
	}
}

func TestIntersect(t *testing.T) {
	long := strings.Repeat("a", 300)
	for _, c := range []struct{ a, b, want string }{
		{"a*", "*b", "a*b"},
		{"*a*", "*b*", "*a*b*|*b*a*"},
		{"*a*", "*a*b", "*a*b"},
		{"*a**", "**b", "*a*b"},
		{`a\b*`, "a/*c", "a/b*c"},
		{long + "*", long + "b*", long + "b*"},
		{"a*" + long, "b*" + long, ""},
		{long + "*", "*b" + long, "too much"},
		{"*a*b*c*d*e*f*g*h*i*j*k*l*", "*m*n*o*p*q*r*s*t*u*v*w*x*", "too much"},
	} {
		parts, exact := intersect(c.a, c.b)
		got := strings.Join(slices.Sorted(slices.Values(parts)), "|")
		if !exact {
			got = "too much"
		}
		if got != c.want {
			t.Errorf("%.30s and %.30s give %.60s, want %.60s", c.a, c.b, got, c.want)
		}
	}
}

func TestAUnionDropsOnlyWhatAnotherGlobContains(t *testing.T) {
	for tails, want := range map[string]string{"? *": "a*", "* ?": "a*", "*b ??": "a*b a??"} {
		if got := union(nil, "a", strings.Fields(tails)); strings.Join(got, " ") != want {
			t.Errorf("%s give %q, want %s", tails, got, want)
		}
	}
}

func TestAValueHasNoWildcards(t *testing.T) {
	if !match("a?", "a*") || match("ab", "a*") || covers("a?", "a*") {
		t.Error("? must take a star in a value, and not one in a pattern")
	}
}
