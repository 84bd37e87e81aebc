package permit

import (
	"slices"
	"strings"
)

// A glob is a set of strings: * is any text and ? any character. opencode's
// patterns add one case, a trailing " *" that also matches the bare command, so
// a pattern is one or two globs.
func globs(pattern string) []string {
	pattern = strings.ReplaceAll(pattern, `\`, "/")
	if bare, ok := strings.CutSuffix(pattern, " *"); ok {
		return []string{pattern, bare}
	}
	return []string{pattern}
}

// match reports whether one of opencode's patterns matches a value.
func match(pattern, value string) bool {
	value = strings.ReplaceAll(value, `\`, "/")
	return slices.ContainsFunc(globs(pattern), func(glob string) bool { return fits(glob, value, false) })
}

// covers reports whether outer is certain to match all that inner matches.
func covers(outer, inner string) bool {
	if outer == "*" || outer == inner {
		return true
	} else if apart(outer, inner) {
		return false
	}
	for _, part := range globs(inner) {
		if !slices.ContainsFunc(globs(outer), func(glob string) bool { return fits(glob, part, true) }) {
			return false
		}
	}
	return true
}

// fits matches text against a glob. If text is a glob too, only a * can take its *.
func fits(glob, text string, textIsGlob bool) bool {
	g, t := []rune(glob), []rune(text)
	gi, ti, star, mark := 0, 0, -1, 0
	for ti < len(t) {
		switch {
		case gi < len(g) && g[gi] == '*':
			star, mark = gi, ti
			gi++
		case gi < len(g) && (g[gi] == t[ti] || g[gi] == '?' && !(textIsGlob && t[ti] == '*')):
			gi, ti = gi+1, ti+1
		case star >= 0:
			mark++
			gi, ti = star+1, mark
		default:
			return false
		}
	}
	return strings.Trim(string(g[gi:]), "*") == ""
}

// apart is a quick test that two patterns share no value, by how they begin and end.
func apart(a, b string) bool {
	special := func(c byte) bool { return c == '*' || c == '?' || c == '\\' }
	for i := 0; i < len(a) && i < len(b) && !special(a[i]) && !special(b[i]); i++ {
		if a[i] != b[i] {
			return true
		}
	}
	for i, j := len(a)-1, len(b)-1; i >= 0 && j >= 0 && !special(a[i]) && !special(b[j]); i, j = i-1, j-1 {
		if a[i] != b[j] {
			return true
		}
	}
	return !strings.ContainsAny(a, `*?\`) && !strings.ContainsAny(b, `*?\`) && a != b
}

// The work that one intersection may take. Patterns with many wildcards can
// interleave in exponentially many ways.
const (
	maxParts = 16
	maxSteps = 1 << 16
)

// intersect gives patterns that together match exactly what both a and b match.
// It reports false if that takes too many.
func intersect(a, b string) ([]string, bool) {
	switch {
	case covers(b, a):
		return []string{a}, true
	case covers(a, b):
		return []string{b}, true
	case apart(a, b):
		return nil, true
	}
	var parts []string
	for _, x := range globs(a) {
		for _, y := range globs(b) {
			common, ok := meet([]rune(x), []rune(y))
			if !ok {
				return nil, false
			}
			parts = union(parts, "", common)
		}
	}
	for i, part := range parts {
		if strings.HasSuffix(part, " *") {
			parts[i] += "*" // or it would match the bare command too
		}
	}
	return parts, len(parts) <= maxParts
}

// meet intersects two globs, working back from their ends: row[j] holds the
// globs common to a[i:] and b[j:], and below[j] those for a[i+1:].
func meet(a, b []rune) ([]string, bool) {
	if len(a)*len(b) > maxSteps {
		return nil, false
	}
	var below [][]string
	for i := len(a); i >= 0; i-- {
		row := make([][]string, len(b)+1)
		for j := len(b); j >= 0; j-- {
			moreA, moreB := i < len(a), j < len(b)
			starA, starB := moreA && a[i] == '*', moreB && b[j] == '*'
			switch {
			case !moreA && !moreB:
				row[j] = []string{""}
			case starA && starB:
				row[j] = union(union(nil, "*", below[j]), "*", row[j+1])
			case starA && moreB:
				row[j] = union(slices.Clone(below[j]), string(b[j]), row[j+1])
			case starB && moreA:
				row[j] = union(slices.Clone(row[j+1]), string(a[i]), below[j])
			case starA:
				row[j] = below[j]
			case starB:
				row[j] = row[j+1]
			case moreA && moreB && (a[i] == b[j] || b[j] == '?'):
				row[j] = union(nil, string(a[i]), below[j+1])
			case moreA && moreB && a[i] == '?':
				row[j] = union(nil, string(b[j]), below[j+1])
			}
			if len(row[j]) > maxParts {
				return nil, false
			}
		}
		below = row
	}
	return below[0], true
}

// union adds head+tail to set for each tail, keeping no glob that another contains.
func union(set []string, head string, tails []string) []string {
	for _, tail := range tails {
		glob := head + tail
		if head == "*" {
			glob = head + strings.TrimLeft(tail, "*")
		}
		if !slices.ContainsFunc(set, func(old string) bool { return fits(old, glob, true) }) {
			set = append(slices.DeleteFunc(set, func(old string) bool { return fits(glob, old, true) }), glob)
		}
	}
	return set
}
