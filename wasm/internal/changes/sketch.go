package changes

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/merge"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// maxSketched bounds a file whose lines are compared, in bytes.
const maxSketched = 4 << 20

// ByCall sorts steps by the index that their call has in the newest run. A call that it has not made is left out.
func (h *History) ByCall(steps []Step) map[int][]Step {
	newest, indexes, ids := h.Newest(), map[journal.ID]int{}, map[string]map[int]journal.ID{}
	if len(steps) > 0 && len(h.Line) > 1 {
		for _, run := range h.Line {
			ids[run.Record.RunID], _ = journal.Calls(run.Dir) // a resume names a journal that cannot be read
		}
	}
	for index, id := range ids[newest.Record.RunID] {
		indexes[id] = index
	}
	calls := map[int][]Step{}
	for _, step := range steps {
		for _, by := range step.By {
			if by.RunID == newest.Record.RunID {
				calls[by.Index] = append(calls[by.Index], step)
			} else if index, made := indexes[ids[by.RunID][by.Index]]; made {
				calls[index] = append(calls[index], step)
			}
		}
	}
	return calls
}

// Sketch gives steps in the form of a patch that is only for reading, and what is to be said of it. Unlike MakePatch it runs no
// program, so a page can have thousands. A file appears again where something else has changed it between two steps.
func (h *History) Sketch(steps []Step) (patch []byte, notes []string) {
	paths, files := ByPath(steps), Changed(steps)
	names := h.Named(files)
	for i, file := range files {
		name := text.Line(names[i], 1000)
		if slices.ContainsFunc(paths[file], func(s Step) bool { return len(s.By) > 1 }) {
			notes = append(notes, "Another agent edited "+name+" at the same moment, and its edits are shown too.")
		}
		for _, stretch := range joined(paths[file]) {
			if !stretch.Unsure && !stretch.Before.Same(stretch.After) {
				patch = append(fmt.Appendf(patch, "diff --git a/%s b/%[1]s\n", name), h.compare(stretch.Before, stretch.After)...)
			}
		}
	}
	if slices.ContainsFunc(steps, func(s Step) bool { return s.Unsure }) {
		notes = append(notes, "An edit that failed or was cut off may have written, and is not shown.")
	}
	return patch, notes
}

func (h *History) compare(before, after merge.Content) (lines []byte) {
	switch {
	case before.Absent():
		lines = []byte("new file\n")
	case after.Absent():
		lines = []byte("deleted file\n")
	case before.Mode() != after.Mode():
		lines = fmt.Appendf(nil, "old mode %o\nnew mode %o\n", before.Mode(), after.Mode())
	}
	old, oldErr := h.bytesOf(before)
	now, nowErr := h.bytesOf(after)
	if err := cmp.Or(oldErr, nowErr); err != nil {
		return fmt.Appendf(lines, "Not compared: %s\n", text.Line(err.Error(), 500))
	} else if bytes.IndexByte(old, 0) >= 0 || bytes.IndexByte(now, 0) >= 0 {
		return append(lines, "GIT binary patch\n"...)
	}
	compared := diff.Diff("", old, "", now)
	return append(lines, compared[max(0, bytes.Index(compared, []byte("@@"))):]...)
}

func (h *History) bytesOf(c merge.Content) ([]byte, error) {
	if c.Absent() {
		return nil, nil
	} else if c.IsLink() {
		target, err := h.disk.ReadLink(c.Copy)
		return []byte("link to " + target + "\n"), err
	}
	return h.disk.Read(c.Copy, maxSketched)
}
