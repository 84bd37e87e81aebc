package terminal

import (
	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/engine/question"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

// Protocol changes when a command and an engine that differ in it could misread each other. They may be installed apart.
const Protocol = 1

// PrivateVariable tells a server that the command has started it.
const PrivateVariable = host.PrivateVariable

// Unanswered begins the reason of a run that has stopped over a question.
const Unanswered = question.Unanswered

// Order is what the command sends, as JSON. Each can be sent twice, and is answered with a State.
// One that only names its session waits until the state is newer than Seen.
type Order struct {
	Protocol int    `json:"protocol"`
	Session  string `json:"session"`
	Seen     int    `json:"seen,omitempty"`

	Job    *Job    `json:"job,omitempty"`
	Answer *Answer `json:"answer,omitempty"`
	Stop   string  `json:"stop,omitempty"` // the reason
}

// Job is a launch.
type Job struct {
	Owner store.Owner `json:"owner"` // the command, without which the run stops
	store.Terminal

	Source      hostabi.Source `json:"source"`
	Name        string         `json:"name,omitempty"`
	Args        string         `json:"args,omitempty"` // JSON
	Resume      string         `json:"resume,omitempty"`
	ResumeMode  string         `json:"resumeMode,omitempty"`
	Budget      *int64         `json:"budget,omitempty"`
	MaxCost     float64        `json:"maxCost,omitempty"`
	Concurrency int            `json:"concurrency,omitempty"`
	DataDir     string         `json:"dataDir,omitempty"` // where the run has to be stored, if that was given

	Attended bool     `json:"attended,omitempty"` // somebody is there to answer
	Auto     bool     `json:"auto,omitempty"`     // permission requests are allowed
	Answers  []string `json:"answers,omitempty"`
}

// Answer settles a Prompt. A question that gets no Text is dismissed.
type Answer struct {
	Prompt int    `json:"prompt"`
	Allow  bool   `json:"allow,omitempty"`
	Always bool   `json:"always,omitempty"` // and so is every other request for that action in this run
	Text   string `json:"text,omitempty"`
}

// State is all that the command cannot read in the run's feed.
type State struct {
	Version int      `json:"version"`
	Refusal string   `json:"refusal,omitempty"` // why nothing runs
	RunID   string   `json:"runId,omitempty"`
	DataDir string   `json:"dataDir,omitempty"`
	Notices []string `json:"notices,omitempty"`
	Prompt  *Prompt  `json:"prompt,omitempty"` // the oldest that is open
	End     *End     `json:"end,omitempty"`
}

// Prompt is a permission request, which has an Action, or a question.
type Prompt struct {
	ID      int      `json:"id"`
	Action  string   `json:"action,omitempty"`
	Text    string   `json:"text"`
	Options []string `json:"options,omitempty"`
	Default *string  `json:"default,omitempty"`
}

// End is a run of which nothing goes on any more.
type End struct {
	Run         *store.Run   `json:"run"`
	Unstored    string       `json:"unstored,omitempty"` // its result, if the disk would not take that
	Changed     view.Changed `json:"changed"`
	BudgetSpent bool         `json:"budgetSpent,omitempty"`
	Unused      []string     `json:"unused,omitempty"` // of the job's Answers
}
