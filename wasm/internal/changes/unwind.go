package changes

import (
	"fmt"
	"slices"

	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/merge"
)

// Unwinder takes steps out of files. Its calls are made inside a task.
type Unwinder struct {
	Git     *git.Checkout // any
	Scratch string        // the folder for what it gives

	// Left are the steps in doubt that would not come out.
	Left   []Step
	blends int
}

// Unwind gives a file's content without the steps of its path, and with all else that was done to it before,
// between and after them. If a step will not come out, it goes on from before that step, and is not clean.
func (u *Unwinder) Unwind(now merge.Content, steps []Step) (earlier merge.Content, clean bool, err error) {
	earlier, clean = now, true
	for _, step := range slices.Backward(joined(steps)) {
		u.blends++
		blended, ok, err := merge.Blend(u.Git, fmt.Sprint(u.Scratch, "/blend-", u.blends), step.After, earlier, step.Before)
		if err != nil {
			return now, false, err
		}
		if step.Unsure && (!ok || blended.Same(earlier) && !earlier.Same(step.Before)) {
			u.Left = append(u.Left, step)
		}
		if ok {
			earlier = blended
		} else if !step.Unsure {
			earlier, clean = step.Before, false
		}
	}
	if !clean && now.Same(steps[0].Before) { // the user has put it back themselves
		return now, true, nil
	}
	return earlier, clean, nil
}
