package recovery

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

const (
	// ShutDown is the reason of a run that opencode's own end has stopped.
	ShutDown = "opencode shut the plugin down (it quit, reloaded, or evicted the project)"
	// WhilePaused follows the reason of a run that was paused when it was cut off.
	WhilePaused = ", while it was paused"
	// MaxAutomatic is how often in a row the option autoResume resumes a run.
	MaxAutomatic = 3

	// stoppedFile is empty, and says that somebody has stopped the run. run.json says so only once its agents have ended.
	stoppedFile = "stopped"
	// resumeAfterMs lets opencode finish its start, and the children that it has revived come to a halt.
	resumeAfterMs = 2000
)

// NoteStop keeps a run that has just been stopped from passing for an interrupted one, should the process die now.
func NoteStop(dir store.Dir, record *store.Run) {
	if record.Status == hostabi.RunStopped && record.Reason != ShutDown {
		_ = dir.Disk.Write(dir.File(stoppedFile), nil) // run.json follows within seconds
	}
}

// Resumes reports whether a run that has ended is one for a location's option autoResume.
func Resumes(at *host.Location, dir store.Dir, record *store.Run) bool {
	return at.Options.AutoResume && record.Terminal == nil && cutOff(dir, record)
}

// cutOff reports whether a run would still be running, but for the end of its process.
func cutOff(dir store.Dir, record *store.Run) bool {
	killed := record.Status == hostabi.RunInterrupted && record.Reason == store.InterruptedReason
	return (killed || record.Status == hostabi.RunStopped && record.Reason == ShutDown) && !dir.Disk.Exists(dir.File(stoppedFile))
}

// wasPaused reads the status that a dead process left, which store.Dir.Run does not give.
func wasPaused(dir store.Dir) bool {
	var stored struct{ Status hostabi.RunStatus }
	data, err := dir.Disk.Read(dir.File(store.RunFile), hostabi.MaxValueBytes)
	return err == nil && json.Unmarshal(data, &stored) == nil && stored.Status == hostabi.RunPaused
}

// resume resumes a run, or tells its session why not. Until either is done its marker stays, for the next start.
func (r Recovery) resume(dir store.Dir, record *store.Run, feed *store.Feed) {
	at := r.At
	if record.Automatic >= MaxAutomatic {
		r.giveUp(dir, record, feed, fmt.Sprintf("it has done so %d times in a row, and the run was interrupted each time. The run itself may be what ends opencode", MaxAutomatic))
		return
	}
	if at.Brief {
		return
	}
	at.Loop.After(resumeAfterMs, func() {
		if at.Closing() || at.Left() {
			return
		}
		r.Resume(record, func(refusal error) {
			switch {
			case refusal == nil || r.superseded(dir, record) || r.overtaken(record):
				_ = at.Store.Unmark(record.RunID) // if the marker stays, the next start finds the run superseded
			case !at.Closing() && !r.InHand(record.RunID):
				r.giveUp(dir, record, feed, refusal.Error())
			}
		})
	})
}

// overtaken reports whether a resume died before it could claim the run that it resumed, and another has claimed that.
func (r Recovery) overtaken(record *store.Run) bool {
	if record.ResumedFrom == "" {
		return false
	}
	dir, _, err := r.At.Store.Find(record.ResumedFrom)
	if err != nil {
		return false
	}
	_, next, err := r.At.Store.Successor(dir)
	return err == nil && next.RunID != record.RunID
}

func (r Recovery) giveUp(dir store.Dir, record *store.Run, feed *store.Feed, why string) {
	if warning := "The option autoResume does not resume this run: " + why + "."; !slices.Contains(record.Warnings, warning) {
		record.Warnings = slices.Insert(record.Warnings, 0, warning)
	}
	r.Notifier.Redeliver(record, r.saveNotice(dir, record, feed))
}
