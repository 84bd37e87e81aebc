package view

import (
	"time"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// ProjectList shows the runs of all of a project's sessions in brief, to a reader in one session and directory.
func ProjectList(runs []hostabi.RunView, session, directory string, now int64) string {
	if len(runs) == 0 {
		return "No workflow runs in this project."
	}
	var out lines
	for i := range runs {
		run := &runs[i]
		whose, where := "this session", ""
		if run.ParentSessionID != session {
			whose = "session " + text.Line(run.ParentSessionID, 80)
		}
		if run.Directory != directory {
			where = "in " + text.Line(run.Directory, 200)
		}
		out.add("", overview(run, 0, ForModel, now)[0])
		out.add("  ", joinSome(" · ", Date(run.StartedAt)+" UTC", whose, where, around("resumed from ", run.ResumedFrom, "")))
	}
	return escape(out.String())
}

// Date gives a time to the minute, in UTC.
func Date(ms int64) string { return time.UnixMilli(ms).UTC().Format("2006-01-02 15:04") }
