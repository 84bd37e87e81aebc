package store

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Last stands for the ID of the newest run.
const Last = "last"

const candidatesListed = 10

// ErrAmbiguous is wrapped by the error for a short ID that several runs have.
var ErrAmbiguous = errors.New("ambiguous")

// Resolve finds the run that a whole ID, Last, or a prefix or suffix of an ID names, among the runs of a
// session, or with "" of all, that are in reach. A run that cannot be read counts only if no other does.
// elsewhere are runs of other data directories that count too.
func (s Store) Resolve(session, asked string, inReach func(*Run) bool, elsewhere ...Entry) (Entry, error) {
	asked = strings.ToLower(asked)
	entries, err := s.list(session, elsewhere, func(id string) bool {
		return asked == Last || asked != "" && (strings.HasPrefix(id, asked) || strings.HasPrefix(id, RunIDPrefix+asked) || strings.HasSuffix(id, asked))
	})
	var found, unreadable []Entry
	for entry := range entries {
		switch {
		case entry.Err != nil:
			unreadable = append(unreadable, entry)
		case !inReach(entry.Run):
		case asked == Last || entry.ID == asked:
			return entry, nil
		default:
			found = append(found, entry)
		}
	}
	switch {
	case len(found) > 1:
		return Entry{}, ambiguous(asked, found)
	case len(found) == 1:
		return found[0], nil
	case len(unreadable) > 0 && asked != Last:
		return unreadable[0], unreadable[0].Err
	}
	return Entry{}, cmp.Or(err, ErrNotFound)
}

func ambiguous(asked string, found []Entry) error {
	list := ""
	for _, entry := range found[:min(candidatesListed, len(found))] {
		list += fmt.Sprintf("\n  %s %s · %s", entry.ID, text.Line(entry.Run.Name, 80), text.Line(string(entry.Run.Status), 20))
	}
	if len(found) > candidatesListed {
		list += fmt.Sprintf("\n  and %d more", len(found)-candidatesListed)
	}
	return fmt.Errorf("%q is %w, as it matches %d runs:%s", asked, ErrAmbiguous, len(found), list)
}
