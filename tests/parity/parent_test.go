package parity

import (
	"encoding/json"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness"
)

// meta goes before a script that has none, on its first line.
const meta = `export const meta = { name: "test", description: "A test" }; `

var runID = regexp.MustCompile(`wf_[0-9a-z]+`)

// parentCommands act as the launching session's model and user. An input is
// written as KEY=VALUE words, each value JSON or else text.
var parentCommands = map[string]command{
	// launch SCRIPT [INPUT]: call the workflow tool, which sets $RUN, $DIR and $SCRIPT. With "!", it must report an error.
	"launch": func(s *scenario, neg bool, args []string) {
		script := s.text(args[0])
		if !strings.Contains(script, "export ") {
			script = meta + script
		}
		input := s.input(args[1:])
		input["script"] = script
		s.tool(neg, "workflow", input)
	},
	// resume [INPUT]: launch with only resumeFromRunId set to $RUN.
	"resume": func(s *scenario, neg bool, args []string) {
		s.tool(neg, "workflow", s.input(append([]string{"resumeFromRunId=" + s.Getenv("RUN")}, args...)))
	},
	// tool NAME [INPUT]: call any tool.
	"tool": func(s *scenario, neg bool, args []string) { s.tool(neg, args[0], s.input(args[1:])) },
	// control ACTION [INPUT]: call workflow_control on $RUN.
	"control": func(s *scenario, neg bool, args []string) {
		s.tool(neg, "workflow_control", s.input(append([]string{"action=" + args[0], "runId=" + s.Getenv("RUN")}, args[1:]...)))
	},
	// slash NAME [WORD...]: run a command, and print its text or its prompt.
	"slash": func(s *scenario, _ bool, args []string) {
		call := s.opencode().Request(hostabi.Request{Session: s.session, Command: &hostabi.CommandCall{Name: args[0], Text: strings.Join(args[1:], " ")}})
		s.world.Settle()
		s.answered(call.Response != nil && call.Response.Error != "", call)
	},
	// rpc METHOD [INPUT]: call the RPC.
	"rpc": func(s *scenario, neg bool, args []string) { s.rpc(neg, args[0], args[1:]...) },
	// viewed: print $RUN and its agents as the TUI gets them: by the RPC, or on v1 from the feed, once that has caught up.
	"viewed": func(s *scenario, _ bool, _ []string) {
		if s.host() == v2 {
			s.rpc(false, "status", "runId="+s.Getenv("RUN"))
			return
		}
		s.world.Sleep(time.Second)
		s.printf("%s\n", latestViews(s.ReadFile(s.Getenv("DIR")+"/feed.jsonl")))
	},
	// documented PAGE FILE: the page in docs/ shows this file, and the journal of $RUN in short.
	"documented": func(s *scenario, _ bool, args []string) {
		page, err := os.ReadFile("../../docs/" + args[0])
		s.Check(err)
		journal := asShown(s.ReadFile(s.Getenv("DIR") + "/journal.jsonl"))
		for _, block := range []string{s.ReadFile(args[1]), journal} {
			s.expect(false, strings.Contains(strings.ReplaceAll(string(page), "\r", ""), "\n"+block+"```"), "docs/%s does not show\n%s", args[0], block)
		}
	},
	// sessions [AGENT...]: opencode still has the sessions of exactly these. A number is a count.
	"sessions": func(s *scenario, _ bool, args []string) {
		s.sameChildren(s.world.Children, args, func(c *harness.Child) bool { return !c.Deleted && c.Session == c.ID })
	},
	// idle: the session is about to go idle.
	"idle": func(s *scenario, neg bool, _ []string) {
		s.answered(neg, s.opencode().Request(hostabi.Request{Session: s.session, Idle: &hostabi.Idle{}}))
	},
	// held: check that the last request that got no answer still has none.
	"held": func(s *scenario, neg bool, _ []string) {
		s.expect(neg, s.pending != nil && s.pending.Response == nil, "no request is held")
	},
	// answer: print the response that a held request has got since.
	"answer": func(s *scenario, neg bool, _ []string) {
		if s.pending == nil || s.pending.Response == nil {
			s.Fatalf("no held request has been answered")
		}
		s.answered(neg, s.pending)
	},
	// abort: the user cancels the held tool call.
	"abort": func(s *scenario, _ bool, _ []string) {
		s.opencode().Request(hostabi.Request{Session: s.session, Abort: &hostabi.Abort{Request: s.pending.Request.ID}})
	},
	// notified STATUS: print the next notification, which must be for this session. "! notified": there is none.
	"notified": func(s *scenario, neg bool, args []string) {
		if neg && s.read < len(s.world.Delivered) {
			s.Fatalf("unexpected notification:\n%s", s.world.Delivered[s.read].Text)
		} else if !neg {
			s.notified(args[0])
		}
	},
	// returns VALUE: the next notification is of a completed run with exactly this result.
	"returns": func(s *scenario, _ bool, args []string) {
		s.same(harness.Part(s.notified("completed"), "result"), strings.TrimSuffix(s.text(args[0]), "\n"))
	},
}

func (s *scenario) notified(status string) string {
	if s.read == len(s.world.Delivered) {
		s.Fatalf("no notification has arrived")
	}
	delivered := s.world.Delivered[s.read]
	s.read++
	s.printf("%s\n", delivered.Text)
	if delivered.Session != s.session || !strings.Contains(delivered.Text, "<status>"+status+"</status>") {
		s.Fatalf("want status %s in %s, got this in %s", status, s.session, delivered.Session)
	}
	return delivered.Text
}

func (s *scenario) tool(neg bool, name string, input map[string]any) {
	s.answered(neg, s.opencode().Tool(s.session, name, input))
}

func (s *scenario) rpc(neg bool, method string, input ...string) {
	s.needV2("plugin RPC")
	s.answered(neg, s.opencode().Request(hostabi.Request{RPC: &hostabi.RPCCall{Method: method, Input: s.encode(s.input(input))}}))
}

// latestViews keeps the lines of a feed that no later one replaces: the run's, then each agent's.
func latestViews(feed string) string {
	latest := map[int]string{}
	for text := range strings.Lines(feed) {
		var line hostabi.FeedLine
		if err := json.Unmarshal([]byte(text), &line); err == nil && line.Run != nil {
			latest[-1] = text
		} else if err == nil && line.Agent != nil {
			latest[line.Agent.Index] = text
		}
	}
	var views strings.Builder
	for _, index := range slices.Sorted(maps.Keys(latest)) {
		views.WriteString(latest[index])
	}
	return views.String()
}

// answered prints a call's response, or keeps the call as the held one.
func (s *scenario) answered(neg bool, call *harness.Call) {
	if s.world.Settle(); call.Response == nil {
		s.pending = call
		s.expect(neg, true, "")
		return
	}
	response := call.Response
	s.printf("%s%s%s\n", response.Text, response.Prompt, response.Error)
	output := call.Launched()
	if output.TranscriptDir != "" {
		s.Setenv("RUN", output.RunID)
		s.Setenv("DIR", output.TranscriptDir)
		s.Setenv("SCRIPT", output.ScriptPath)
	} else if id := harness.Part(response.Text, "run-id"); id != "" { // a headless v1 answers with the notification
		s.Setenv("RUN", id)
	}
	s.expect(neg, output.Error == "" && !strings.HasPrefix(response.Text, `{"ok":false`), "the call was refused")
}

func (s *scenario) input(args []string) map[string]any {
	input := map[string]any{}
	for _, arg := range args {
		key, value, _ := strings.Cut(arg, "=")
		if value = s.text(value); json.Valid([]byte(value)) {
			input[key] = json.RawMessage(value)
		} else {
			input[key] = value
		}
	}
	return input
}

func (s *scenario) encode(input map[string]any) string {
	text, err := json.Marshal(input)
	s.Check(err)
	return string(text)
}
