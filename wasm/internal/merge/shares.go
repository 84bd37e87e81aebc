package merge

import (
	"fmt"
	"slices"

	"github.com/opencode-weft/weft/wasm/internal/git"
)

// share holds the files that a later member of the batch changes too, as this one has left them.
func (t *transaction) share(member Member) string {
	return fmt.Sprintf("%s/shares/%d", t.folder.Path, member.Index)
}

// changedAfter reports whether a member after the one at this place changes the path.
func (t *transaction) changedAfter(place int, path string) bool {
	return slices.ContainsFunc(t.Members[place+1:], func(later Member) bool {
		_, changes := slices.BinarySearch(later.Paths, path)
		return changes
	})
}

// storeShares lets each member's own part of a file be shown later.
func (p *preparation) storeShares([]git.Change) error {
	for place, member := range p.Members {
		shared := map[string]git.Entry{}
		for _, c := range p.stages[place] {
			if !c.New.Absent() && p.files[c.Path] != nil && p.changedAfter(place, c.Path) {
				shared[c.Path] = c.New
			}
		}
		if err := p.main.Export(shared, p.share(member)); err != nil {
			return err
		}
		for _, path := range member.Paths {
			if err := p.fitShare(member, path, shared[path]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *preparation) fitShare(member Member, path string, shared git.Entry) error {
	if shared.Absent() || p.files[path].Old == absent || p.files[path].Old.isLink() || shared.Mode == "120000" {
		return nil
	}
	stored := p.share(member) + "/" + path
	texts, err := p.readTexts(p.folder.Old()+"/"+path, stored)
	if texts == nil {
		return err
	}
	return p.rewrite(stored, texts[1], keptEndings(texts[0], texts[1]))
}

// divide gives each member's part of what the merge does to a file.
func (t *transaction) divide(whole Swap, path string) (parts []Swap, err error) {
	for place, member := range t.Members {
		if _, own := slices.BinarySearch(member.Paths, path); !own {
			continue
		}
		part := whole
		part.Index = member.Index
		if t.changedAfter(place, path) {
			part.New, err = Identify(t.disk, t.share(member)+"/"+path)
			if err != nil {
				return nil, err
			} else if part.New.Mode() != 0 && whole.Old.Mode() != 0 && (part.New.Mode()^whole.Old.Mode())&0o100 == 0 {
				part.New = part.New.WithMode(whole.Old.Mode())
			}
		}
		parts, whole.Old = append(parts, part), part.New
	}
	if parts == nil {
		return []Swap{whole}, nil
	}
	return parts, nil
}
