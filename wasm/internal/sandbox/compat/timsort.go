package compat

import (
	"slices"
	"sort"

	"github.com/dop251/goja"
)

// A comparator such as a.n > b.n ? 1 : -1 contradicts itself on ties, so its order depends on
// which pairs are compared. This is TimSort with V8's parameters, which compares the same pairs.
const (
	oneRun      = 64 // shorter arrays merge nothing
	gallopWorth = 7  // items from one run in a row that make searching worthwhile
)

type sorter struct {
	precedes  func(later, earlier goja.Value) bool
	runs      [][]goja.Value // adjacent parts of the array, each sorted
	minGallop int
}

func timSort(values []goja.Value, precedes func(later, earlier goja.Value) bool) {
	s := sorter{precedes: precedes, minGallop: gallopWorth}
	shortest, odd := len(values), 0
	for ; shortest >= oneRun; shortest /= 2 {
		odd |= shortest % 2
	}
	for len(values) > 0 {
		length := s.sortStart(values, min(shortest+odd, len(values)))
		s.runs, values = append(s.runs, values[:length]), values[length:]
		s.collapse(false)
	}
	s.collapse(true)
}

// sortStart finds the run at the start, reverses it if it falls, and extends it to atLeast items by insertion.
func (s *sorter) sortStart(values []goja.Value, atLeast int) (sorted int) {
	if len(values) == 1 {
		return 1
	}
	sorted, falls := 2, s.precedes(values[1], values[0])
	for sorted < len(values) && s.precedes(values[sorted], values[sorted-1]) == falls {
		sorted++
	}
	if falls {
		slices.Reverse(values[:sorted])
	}
	for ; sorted < atLeast; sorted++ {
		value := values[sorted]
		at := sort.Search(sorted, func(i int) bool { return s.precedes(value, values[i]) })
		copy(values[at+1:sorted+1], values[at:sorted])
		values[at] = value
	}
	return sorted
}

// collapse merges runs until each is longer than the next two together, or until one is left.
func (s *sorter) collapse(all bool) {
	outgrown := func(i int) bool { return i >= 0 && len(s.runs[i]) <= len(s.runs[i+1])+len(s.runs[i+2]) }
	for len(s.runs) > 1 {
		i := len(s.runs) - 2
		if all || outgrown(i-1) || outgrown(i-2) {
			if i > 0 && len(s.runs[i-1]) < len(s.runs[i+1]) {
				i--
			}
		} else if len(s.runs[i]) > len(s.runs[i+1]) {
			return
		}
		a, b := s.runs[i], s.runs[i+1]
		s.runs = slices.Replace(s.runs, i, i+2, a[:len(a)+len(b)])
		if a = a[s.placeInEarlier(b[0], a, false):]; len(a) > 0 {
			if b = b[:s.placeInLater(a[len(a)-1], b, true)]; len(b) > 0 {
				s.merge(a, b)
			}
		}
	}
}

func (s *sorter) placeInEarlier(value goja.Value, run []goja.Value, backward bool) int {
	return gallop(len(run), backward, func(i int) bool { return s.precedes(value, run[i]) })
}

func (s *sorter) placeInLater(value goja.Value, run []goja.Value, backward bool) int {
	return gallop(len(run), backward, func(i int) bool { return !s.precedes(run[i], value) })
}

// gallop is sort.Search after doubling steps from one end.
func gallop(n int, backward bool, past func(int) bool) int {
	low, high := 0, n
	for step := 0; step < n; step = step*2 + 1 {
		i := step
		if backward {
			i = n - 1 - step
		}
		isPast := past(i)
		if isPast {
			high = i
		} else {
			low = i + 1
		}
		if isPast != backward {
			break
		}
	}
	return low + sort.Search(high-low, func(i int) bool { return past(low + i) })
}

// merger fills out from its start, or from its end if the later run is the shorter.
type merger struct {
	out, a, b   []goja.Value
	short, long *[]goja.Value
	backward    bool
}

func (m *merger) next(run []goja.Value) goja.Value {
	if m.backward {
		return run[len(run)-1]
	}
	return run[0]
}

// take moves n items and reports whether there is still something to compare.
func (m *merger) take(run *[]goja.Value, n int) bool {
	if m.backward {
		copy(m.out[len(m.out)-n:], (*run)[len(*run)-n:])
		m.out, *run = m.out[:len(m.out)-n], (*run)[:len(*run)-n]
	} else {
		copy(m.out, (*run)[:n])
		m.out, *run = m.out[n:], (*run)[n:]
	}
	return len(*m.short) > 1 && len(*m.long) > 0
}

// merge joins adjacent runs, given that b's first item comes first and a's last comes last.
func (s *sorter) merge(a, b []goja.Value) {
	m := &merger{out: a[:len(a)+len(b)], a: a, b: b, backward: len(a) > len(b)}
	if m.short, m.long = &m.a, &m.b; m.backward {
		m.short, m.long = m.long, m.short
	}
	*m.short = slices.Clone(*m.short)
	for more := m.take(m.long, 1); more; {
		more = s.mergeSingly(m) && s.mergeInLeaps(m)
	}
	m.take(m.long, len(*m.long))
	m.take(m.short, len(*m.short))
}

func (s *sorter) mergeSingly(m *merger) (more bool) {
	var last *[]goja.Value
	for streak := 0; streak < s.minGallop; streak++ {
		run := m.short
		if s.precedes(m.next(m.b), m.next(m.a)) {
			run = m.long
		}
		if run != last {
			last, streak = run, 0
		}
		if !m.take(run, 1) {
			return false
		}
	}
	return true
}

func (s *sorter) mergeInLeaps(m *merger) (more bool) {
	worthwhile := true
	leap := func(run, other *[]goja.Value, place func(goja.Value, []goja.Value, bool) int) bool {
		n := place(m.next(*other), *run, m.backward)
		if m.backward {
			n = len(*run) - n
		}
		worthwhile = worthwhile || n >= gallopWorth
		return m.take(run, n) && m.take(other, 1)
	}
	for s.minGallop++; worthwhile; {
		s.minGallop, worthwhile = max(1, s.minGallop-1), false
		if !leap(&m.a, &m.b, s.placeInEarlier) || !leap(&m.b, &m.a, s.placeInLater) {
			return false
		}
	}
	s.minGallop++
	return true
}
