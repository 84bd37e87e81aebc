package sim

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness"
)

// ledger is what the checks know. It comes from the host's side of the ABI alone.
type ledger struct {
	children  map[string]*facts
	working   map[*harness.Child]bool // in a tool that the simulator will end
	attempts  map[harness.Sandbox]*attempt
	journals  []string // in the order they were made
	started   []started
	launched  []string                    // runs that the tool's output named
	ended     map[string]bool             // by run ID
	notices   map[string][]string         // by run ID
	read      [2]int                      // of the world's deliveries and events
	answering map[int]*job                // by request
	unsynced  map[string]bool             // as in facts, for children that have none yet
	owners    map[string]*harness.Process // of the runs that have made a child
	moments   int
	messages  int
}

// facts are what a child really did.
type facts struct {
	*harness.Child
	job              *job
	began, answered  int // moments
	edited, changed  bool
	usedTool         bool // that may have an effect
	delivered, acted bool
	unsynced         bool // the power or the disk failed before it had a result, which may have cost a message its line
	prompt           string
}

type started struct {
	process        *harness.Process
	session, runID string
}

// attempt is one run as its script saw it.
type attempt struct {
	job       *job
	runID     string
	calls     map[int]call
	sources   map[string]*facts // of its results, by prompt
	lastWrite *facts            // of the agents whose results it has had, the last to finish changing the tree
	version   int               // of the tree, after the last of the commands whose changes it has had
	flawed    bool              // some call cannot be reused
	result    string
}

func (a *attempt) flawless() bool { return a != nil && a.result != "" && !a.flawed }

type call struct {
	prompt    string
	lastWrite *facts
	version   int
	errand    *hostabi.Errand
}

var (
	valueOf      = regexp.MustCompile(`ses_child\d+`)
	promptOf     = regexp.MustCompile(`(?m)^([AB])(\d+ .*| vote)$`)
	commandBegun = regexp.MustCompile(`\{"type":"edit",("index":\d+,"key":"shell:)`)
	agentCount   = regexp.MustCompile(`agent_count: (\d+)`)
)

func newLedger() ledger {
	return ledger{
		children: map[string]*facts{}, working: map[*harness.Child]bool{}, attempts: map[harness.Sandbox]*attempt{},
		ended: map[string]bool{}, notices: map[string][]string{}, answering: map[int]*job{}, unsynced: map[string]bool{},
		owners: map[string]*harness.Process{},
	}
}

func (l *ledger) moment() int {
	l.moments++
	return l.moments
}

// safe reports whether all its resumes are in safe mode.
func (j *job) safe() bool { return j.mode == "safe" && !j.resumedKeyed }

// reusesAll reports whether a resume has no excuse for paying again for a result.
func (j *job) reusesAll() bool {
	return j.mode == "keyed" && !j.resumedSafely || j.mode != "prefix" && !j.wrote
}

// requested checks each model request, which is where money is spent.
func (s *sim) requested(c *harness.Child) {
	if s.notices[c.RunID] != nil {
		s.fatalf("%s makes a model request after the notification of %s", c.ID, c.RunID)
	}
	s.working[c] = false
	busy := 0
	for _, other := range s.world.Children {
		if other.RunID == c.RunID && !isProviderCheck(other) && (other.Thinking() || other.InTool()) {
			busy++
		}
	}
	if busy > s.concurrency {
		s.fatalf("%d agents run at once, and the limit is %d", busy, s.concurrency)
	}
	if s.children[c.ID] != nil || isProviderCheck(c) || s.wentOn(c) {
		return
	}
	var found []string
	for _, message := range c.Messages {
		if all := promptOf.FindAllStringSubmatch(message.Text, -1); found == nil && all != nil {
			found = all[len(all)-1] // after any turns that it is told as text
		}
	}
	if found == nil {
		s.fatalf("%s makes a model request without its task", c.ID)
	}
	j := s.jobs[found[1][0]-'A']
	s.children[c.ID] = &facts{Child: c, job: j, began: s.moment(), prompt: strings.TrimSpace(found[0]), unsynced: s.unsynced[c.ID]}
	s.checkStartOver(s.children[c.ID])
	if j.bought[strings.TrimSpace(found[0])] && j.reusesAll() {
		s.fatalf("%s pays again for %q", c.ID, found[0])
	}
}

// heard follows what each script is given and what it asks for.
func (s *sim) heard(sandbox harness.Sandbox, encoded []byte, answer hostabi.SandboxResult) {
	var request hostabi.SandboxRequest
	if _, err := request.UnmarshalMsg(encoded); err != nil {
		s.fatalf("a sandbox request cannot be read: %v", err)
	}
	if answer.Trap != "" {
		return
	}
	if request.Inspect != nil {
		for _, j := range s.jobs {
			if string(request.Inspect.Source.Text) == j.script {
				s.attempts[sandbox] = &attempt{job: j, calls: map[int]call{}, sources: map[string]*facts{}}
			}
		}
	}
	a := s.attempts[sandbox]
	if request.Start != nil {
		s.begin(a)
	}
	for notes, taken := answer.Notes, 0; len(notes) > 0; {
		var note hostabi.Note
		var err error
		if notes, err = note.UnmarshalMsg(notes); err != nil {
			s.fatalf("a note cannot be read: %v", err)
		}
		switch {
		case note.Took:
			s.took(a, request.Settle.Results[taken])
			taken++
		case note.Call != nil:
			s.logf("the script calls %d: %s", note.Call.ID, note.Call.Prompt)
			a.calls[note.Call.ID] = call{prompt: strings.TrimSpace(note.Call.Prompt), lastWrite: a.lastWrite}
		case note.Errand != nil:
			s.logf("the script calls %d: %s %s %+v %+v", note.Errand.ID, note.Errand.Kind, note.Errand.Path, note.Errand.Shell, note.Errand.Ask)
			a.calls[note.Errand.ID] = call{errand: note.Errand, version: a.version}
		case note.Refused != nil:
			a.flawed = true
		case note.Returned != nil:
			a.result = note.Returned.Value
		}
	}
}

// begin finds the run that a starting script belongs to: the session's newest.
func (s *sim) begin(a *attempt) {
	for _, journal := range s.journals {
		// One that has lost the race to resume a run has no marker. Nor has one that was stopped and reported at once.
		dir := path.Dir(journal)
		marker := s.disk.File(hostabi.FileOp{Verb: hostabi.FileStat, Path: path.Dir(path.Dir(dir)) + "/active/" + path.Base(dir) + ".json"})
		reported := s.notices[path.Base(dir)] != nil || slices.ContainsFunc(s.world.Delivered, func(d hostabi.Deliver) bool { return d.Key == path.Base(dir) })
		if path.Base(path.Dir(dir)) == a.job.session && (marker.Code == "" || reported || a.runID == "") {
			a.runID = path.Base(dir)
		}
		a.job.wrote = a.job.wrote || path.Base(path.Dir(dir)) == a.job.session && s.cutOffInAResume(journal)
	}
	a.job.attempt, s.started = a, append(s.started, started{s.location.Process, a.job.session, a.runID})
	if s.open.OneShot && s.open.HostVersion == harness.V1 { // the tool call has yet to return
		a.job.runs = append(a.job.runs, a.runID)
	}
}

// cutOffInAResume reports whether a command began ahead of old results, and has none itself. The next resume takes it for a writer.
func (s *sim) cutOffInAResume(journal string) bool {
	lines := s.disk.File(hostabi.FileOp{Verb: hostabi.FileRead, Path: journal, Length: 1 << 30}).Data
	return slices.ContainsFunc(commandBegun.FindAllSubmatch(lines, -1), func(found [][]byte) bool {
		_, rest, _ := bytes.Cut(lines, slices.Concat([]byte(`{"type":"result",`), found[1]))
		return !bytes.Contains(rest, []byte("\n")) // a torn line is none
	})
}

// took checks a result as the script receives it.
func (s *sim) took(a *attempt, result hostabi.Result) {
	made, isAgent := a.calls[result.ID]
	if made.errand != nil {
		s.tookErrand(a, made, result)
		return
	}
	source := s.children[valueOf.FindString(result.Value)]
	s.logf("the script gets %d: %s %v", result.ID, result.Value, result.Throw)
	if source == nil || strings.HasPrefix(result.Value, `{"ok":false`) { // whose error may quote the child
		a.flawed = a.flawed || isAgent || result.Throw != nil
		return
	}
	// A resume may also find a line that was written just before a kill, and never synced.
	durable := s.durable(source.ID)
	if !durable && source.RunID == a.runID {
		s.fatalf("the script got the result of %s before it was synced", source.ID)
	}
	if !slices.ContainsFunc(said(source.Child), func(m hostabi.Message) bool { return strings.Contains(m.Text, made.prompt) }) {
		s.fatalf("%q got the result of %s, which was asked something else", made.prompt, source.ID)
	}
	a.sources[made.prompt] = source
	follows := s.checkHistory(a, source)
	if source.once() {
		a.job.done[made.prompt] = durable
	}
	if write := made.lastWrite; a.job.safe() && !source.once() && write != nil && !source.edited && source.began < write.answered {
		s.fatalf("%q got the result of %s, from before %s changed the tree", made.prompt, source.ID, write.ID)
	}
	if source.changed && (a.lastWrite == nil || source.answered > a.lastWrite.answered) {
		a.lastWrite = source
	}
	steered := s.steered(source)
	if source.delivered {
		s.tally["results reused"]++
	} else if source.RunID != a.runID && s.journaledIn(a.runID, source.ID) {
		s.tally["answers taken"]++
	}
	source.delivered = durable
	if steered {
		a.flawed = true
	} else if durable && !follows && !strings.HasSuffix(made.prompt, "vote") {
		a.job.bought[made.prompt] = true
	}
}

func (s *sim) durable(child string) bool { return s.journaledIn("", child) }

// journaledIn reports whether a child's answer is durably a result, or a merge's, in the journal of a run or with "" of any.
func (s *sim) journaledIn(runID, child string) bool {
	for _, journal := range s.journals {
		for line := range bytes.Lines(s.disk.Durable(journal)) {
			if strings.Contains(journal, runID) && !bytes.HasPrefix(line, []byte(`{"type":"progress"`)) && bytes.Contains(line, []byte("<"+child+">")) {
				return true
			}
		}
	}
	return false
}

// steered goes by the agent's journal line, since a message can be accepted and then fail to arrive.
func (s *sim) steered(f *facts) bool {
	told := slices.ContainsFunc(said(f.Child), func(m hostabi.Message) bool { return strings.Contains(m.Text, "<orchestrator-message from") })
	told = told && !f.unsynced
	if f.delivered && told && !f.once() {
		s.fatalf("the result of %s was reused, though it was steered", f.ID)
	}
	if told || s.messages == 0 {
		return told
	}
	for _, journal := range s.journals {
		for line := range bytes.Lines(s.disk.Durable(journal)) {
			if bytes.Contains(line, []byte("<"+f.ID+">\"")) && bytes.Contains(line, []byte(`"steered":true`)) {
				return true
			}
		}
	}
	return false
}

func (s *sim) readNotifications() {
	for ; s.read[0] < len(s.world.Delivered); s.read[0]++ {
		s.notice(s.world.Delivered[s.read[0]].Session, s.world.Delivered[s.read[0]].Text)
	}
	for ; s.read[1] < len(s.world.Published); s.read[1]++ {
		if event := s.world.Published[s.read[1]]; event.Event == "finished" {
			_, rest, _ := strings.Cut(event.Data, `"runId":"`)
			id, _, _ := strings.Cut(rest, `"`)
			s.ended[id] = true
		}
	}
}

func (s *sim) notice(session, text string) {
	id := harness.Part(text, "run-id")
	s.tally[harness.Part(text, "status")]++
	s.ended[id], s.notices[id] = true, append(s.notices[id], text)
	if !strings.Contains(harness.Part(text, "script-path"), "/"+session+"/") {
		s.fatalf("%s got another session's notification", session)
	}
	if strings.Contains(text, "replaced by another version") {
		s.fatalf("%s was stopped by a reload", id)
	}
	// A row that a loss of power has taken is counted as an agent's, though it may have been an errand's.
	unsure := s.errandRate > 0 && strings.Contains(text, "(not recorded)")
	if count, _ := strconv.Atoi(agentCount.FindStringSubmatch(text)[1]); count > s.maxAgents && !unsure {
		s.fatalf("%s had %d agents, and the limit is %d", id, count, s.maxAgents)
	}
}

// checkAtRest looks for what ended runs have left behind.
func (s *sim) checkAtRest() {
	// On v1 an hour of looking for orders would take a fifth of the simulator's time.
	if s.open.HostVersion == harness.V1 {
		s.world.Sleep(2 * time.Minute)
	} else {
		s.world.Sleep(time.Hour)
	}
	process := s.location.Process
	for _, request := range process.Unanswered() {
		s.fatalf("request %d has no response: %+v", request.ID, request)
	}
	for _, c := range s.world.Children {
		if c.Busy() || s.owners[c.RunID] == process && (!c.Released || len(c.Background) > 0 && s.refusals == 0) {
			s.fatalf("%s was left running or unreleased", c.ID)
		}
	}
	if process.Sandboxes() > 0 || len(s.world.Prompts)+len(s.world.Forms) > 0 {
		s.fatalf("%d sandboxes, %d prompts and %d forms were left open", process.Sandboxes(), len(s.world.Prompts), len(s.world.Forms))
	}
	if s.world.Skip(s.world.Now+time.Hour.Milliseconds()) && s.open.HostVersion != harness.V1 {
		s.fatalf("the engine still sets alarms with nothing to do")
	}
}

func (s *sim) checkNotifications() {
	s.world.Sleep(time.Minute)
	s.readNotifications()
	// A tool's response has no key, so a host cannot drop one that is sent again.
	if s.open.OneShot && s.open.HostVersion == harness.V1 && (s.crashed || s.diskErrors > 0) {
		return
	}
	for _, run := range s.started {
		s.launched = append(s.launched, run.runID)
	}
	for _, id := range s.launched {
		// A run that was killed, or could not store its end, is not reported any more once it has been resumed.
		cutOff := s.crashed || s.diskErrors > 0 && s.storedAs(id, "interrupted")
		if count := len(s.notices[id]); count > 1 || count == 0 && !(cutOff && s.superseded(id)) {
			s.fatalf("%s had %d notifications", id, count)
		}
	}
}

func (s *sim) storedAs(id, status string) bool {
	return slices.ContainsFunc(s.journals, func(journal string) bool {
		dir := path.Dir(journal)
		return path.Base(dir) == id && bytes.Contains(s.disk.Durable(dir+"/run.json"), []byte(`"status":"`+status+`"`))
	})
}

func (s *sim) superseded(id string) bool {
	return slices.ContainsFunc(s.journals, func(journal string) bool {
		return bytes.Contains(s.disk.Durable(path.Dir(journal)+"/run.json"), []byte(`"resumedFrom":"`+id))
	})
}
