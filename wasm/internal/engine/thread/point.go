package thread

import (
	"slices"

	"github.com/opencode-weft/weft/wasm/internal/journal"
)

// Point is a conversation at the end of a turn that has succeeded.
type Point struct {
	journal.Turn
	Thread string
	Prompt string
	Answer func() (json string, err error)
	// Model is the one that it ran on in this run, or "" if it is reused.
	Model string

	before *Point
	landed bool // the edits up to here are in the user's tree
}

// History gives the newest point up to p whose mark a host of this family can read, and the points after that, oldest first.
// With family 0 no mark can be read. p may be nil.
func (p *Point) History(family int) (marked *Point, rest []*Point) {
	for marked = p; marked != nil && (marked.Mark == "" || marked.Family != family || family == 0); marked = marked.before {
		rest = append(rest, marked)
	}
	slices.Reverse(rest)
	return marked, rest
}

// Land notes that the edits up to here have been merged, by this turn or by any that goes on from it. p may be nil.
func (p *Point) Land() {
	for ; p != nil && !p.landed; p = p.before {
		p.landed = true
	}
}

// Landed gives the files of the newest point up to p whose edits have been merged, or nil. p may be nil.
func (p *Point) Landed() *journal.Files {
	for ; p != nil; p = p.before {
		if p.landed {
			return p.Files
		}
	}
	return nil
}
