package parity

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness"
	"github.com/opencode-weft/weft/tests/harness/machine"
)

// childCommands act as the children's models. An AGENT is the newest child with
// that label. A model request costs 100 input tokens, 10 output tokens and a cent.
var childCommands = map[string]command{
	// auto: from now on, every model request is answered with "<label> done". "! auto" ends that.
	"auto": func(s *scenario, neg bool, _ []string) {
		s.auto = !neg
		for _, c := range s.world.Children {
			if s.auto && c.Thinking() {
				c.Reply(c.Label() + " done")
			}
		}
	},
	// running [AGENT...]: exactly these wait for their model or a tool. A number is a count.
	"running": func(s *scenario, _ bool, args []string) {
		s.sameChildren(s.world.Children, args, func(c *harness.Child) bool { return c.Thinking() || c.InTool() })
	},
	// paid [AGENT...]: exactly these were started since the last "paid". A number is a count.
	"paid": func(s *scenario, _ bool, args []string) {
		s.sameChildren(s.world.Children[s.paid:], args, func(c *harness.Child) bool { return c.Requests > 0 })
		s.paid = len(s.world.Children)
	},
	// finish AGENT...: each in turn answers "<label> done".
	"finish": func(s *scenario, _ bool, args []string) {
		for _, label := range args {
			s.child(label).Reply(label + " done")
			s.world.Settle()
		}
	},
	// reply AGENT TEXT
	"reply": acting(func(s *scenario, c *harness.Child, args []string) { c.Reply(s.text(args[0])) }),
	// submit AGENT JSON: call workflow_submit.
	"submit": acting(func(s *scenario, c *harness.Child, args []string) { c.Call("workflow_submit", s.text(args[0])) }),
	// call AGENT TOOL [INPUT]: call another of Weft's tools.
	"call": acting(func(s *scenario, c *harness.Child, args []string) { c.Call(args[0], s.encode(s.input(args[1:]))) }),
	// fail AGENT STATUS MESSAGE: the provider's last word.
	"fail": acting(func(s *scenario, c *harness.Child, args []string) { c.Fail(s.fault(args)) }),
	// retry AGENT STATUS MESSAGE: an error after which opencode tries again. v1 tells only the message.
	"retry": acting(func(s *scenario, c *harness.Child, args []string) {
		fault := s.fault(args)
		if s.host() == v1 {
			fault = hostabi.Fault{Type: "retry", Message: fault.Message}
		}
		c.Retry(fault)
	}),
	// drop AGENT TEXT: the stream breaks after this text. v2 has the model go on, and v1 makes the request again.
	"drop": acting(func(s *scenario, c *harness.Child, args []string) {
		if s.host() == v2 {
			c.Drop(args[0])
			return
		}
		c.Stream(hostabi.ActivityText, args[0])
		c.Retry(hostabi.Fault{Type: "retry", Message: "Connection reset by server"})
	}),
	// cut AGENT TEXT FINISH: the reply ends for this reason.
	"cut": acting(func(_ *scenario, c *harness.Child, args []string) { c.Cut(args[0], args[1]) }),
	// garble AGENT: call workflow_submit with input that is not JSON.
	"garble": acting(func(_ *scenario, c *harness.Child, _ []string) { c.Garble("workflow_submit") }),
	// background AGENT COMMAND, exits AGENT: a command that goes on after its tool call.
	"background": acting(func(s *scenario, c *harness.Child, args []string) {
		s.needV2("background commands")
		c.StartBackground(args[0])
	}),
	"exits": acting(func(_ *scenario, c *harness.Child, _ []string) { c.EndBackground() }),
	// refuse PATTERN STATUS MESSAGE: from now on, that is the last word on each request of the agents whose label matches. "! refuse" ends that.
	"refuse": func(s *scenario, neg bool, args []string) {
		if s.refused = nil; !neg {
			s.refused, s.refusal = regexp.MustCompile("^(?:"+args[0]+")$"), s.fault(args[1:])
		}
	},
	// requests PATTERN LEAST MOST: the agents whose label matches have made so many model requests in all.
	"requests": func(s *scenario, _ bool, args []string) {
		count, labels := 0, regexp.MustCompile("^(?:"+args[0]+")$")
		for _, c := range s.world.Children {
			if labels.MatchString(c.Label()) {
				count += c.Requests
			}
		}
		s.expect(false, count >= s.number(args[1]) && count <= s.number(args[2]), "%d requests", count)
	},
	// stream AGENT text|reasoning TEXT
	"stream": acting(func(s *scenario, c *harness.Child, args []string) {
		c.Stream(hostabi.ActivityKind(args[0]), s.text(args[1]))
	}),
	// begin AGENT TOOL [INPUT], end AGENT: a tool call that takes a while.
	"begin": acting(func(s *scenario, c *harness.Child, args []string) { c.StartTool(args[0], s.encode(s.input(args[1:]))) }),
	"end":   acting(func(_ *scenario, c *harness.Child, _ []string) { c.EndTool("ok", true) }),
	// edit AGENT FILE LINE: replace a file in its directory with the edit tool.
	"edit": acting(func(s *scenario, c *harness.Child, args []string) {
		s.use(c, "edit", "filePath="+args[0], func(dir string) {
			file := args[0]
			if !filepath.IsAbs(file) {
				file = dir + "/" + file
			}
			s.write(file, s.text(args[1])+"\n")
		})
	}),
	// shell AGENT COMMAND: run a command in its directory.
	"shell": acting(func(s *scenario, c *harness.Child, args []string) {
		s.use(c, s.host().shellTool, "command="+args[0], func(string) {
			result, err := machine.Exec(c.Command(args[0], s.Getenv("PATH")), s.environ)
			s.printf("%s%s", result.Stdout, result.Stderr)
			s.expect(false, err == nil && result.Code == 0, "exit code %d, %v", result.Code, err)
		})
	}),
	// ask AGENT ACTION RESOURCE: call a tool that needs permission.
	"ask": acting(func(_ *scenario, c *harness.Child, args []string) { c.Ask(args[0], args[1]) }),
	// late AGENT, flush AGENT: the end of its turn reaches the engine only at flush.
	"late":  acting(func(_ *scenario, c *harness.Child, _ []string) { c.Late = true }),
	"flush": acting(func(_ *scenario, c *harness.Child, _ []string) { c.Flush() }),
	// interrupt AGENT: the user or opencode cuts its turn short.
	"interrupt": acting(func(_ *scenario, c *harness.Child, _ []string) { c.Interrupt() }),
	// revive AGENT: a restarted opencode continues it unasked.
	"revive": acting(func(s *scenario, c *harness.Child, _ []string) {
		s.needV2("revival of sessions")
		c.Revive(s.opencode())
	}),
	// fallback AGENT PROVIDER MODEL: opencode moves it to another model.
	"fallback": acting(func(_ *scenario, c *harness.Child, args []string) {
		c.Model = hostabi.Model{Provider: args[0], ID: args[1]}
	}),
	// costs AGENT OUTPUT REASONING: the tokens of each of its model requests from now on.
	"costs": acting(func(s *scenario, c *harness.Child, args []string) {
		c.PerStep.Output, c.PerStep.Reasoning = int64(s.number(args[0])), int64(s.number(args[1]))
	}),
	// forget AGENT: the user deletes its session, so that no turn can go on from it.
	"forget": acting(func(_ *scenario, c *harness.Child, _ []string) { c.Deleted = true }),
	// may AGENT ACTION RESOURCE VERDICT: check what opencode would decide.
	"may": acting(func(s *scenario, c *harness.Child, args []string) {
		s.same(string(c.May(s.opencode().Session(s.session), args[0], args[1])), args[2])
	}),
	// child AGENT: print its session, and set $CHILD and $WORKTREE.
	"child": acting(func(s *scenario, c *harness.Child, _ []string) {
		s.Setenv("CHILD", c.ID)
		s.Setenv("WORKTREE", c.Directory)
		s.printf("title: %s\nrun: %s\nparent: %s\nagent: %s\nmodel: %s\n", c.Title, c.RunID, c.Parent, c.Agent, c.Model)
		s.printf("requests: %d\nreleased: %v\nhidden: %s\n", c.Requests, c.Released, strings.Join(c.Plan.Hide, " "))
		s.printf("background: %d\n", len(c.Background))
		for _, tool := range c.Plan.Tools {
			s.printf("tool %s: %s\n", tool.Name, tool.Schema)
		}
		for _, message := range c.Past {
			s.printf("past: %s\n", oneLine(message.Text))
		}
		if c.From+c.Again != "" {
			s.printf("in place: %v\n", c.Session != c.ID)
		}
		for _, message := range c.Messages {
			if !message.Assistant {
				s.printf("user: %s\n", oneLine(message.Text))
			}
		}
		for _, result := range c.Results {
			s.printf("result: %s\n", oneLine(result))
		}
	}),
}

func acting(act func(s *scenario, c *harness.Child, args []string)) command {
	return func(s *scenario, _ bool, args []string) { act(s, s.child(args[0]), args[1:]) }
}

func (s *scenario) child(label string) *harness.Child {
	var labels []string
	for _, c := range slices.Backward(s.world.Children) {
		if labels = append(labels, c.Label()); c.Label() == label {
			return c
		}
	}
	s.Fatalf("no child is labelled %q; there are %q", label, labels)
	return nil
}

func (s *scenario) sameChildren(children []*harness.Child, want []string, keep func(*harness.Child) bool) {
	var got []string
	for _, c := range children {
		if keep(c) {
			got = append(got, c.Label())
		}
	}
	if _, err := strconv.Atoi(strings.Join(want, " ")); err == nil {
		got = []string{strconv.Itoa(len(got))}
	}
	s.same(strings.Join(slices.Sorted(slices.Values(got)), " "), strings.Join(slices.Sorted(slices.Values(want)), " "))
}

func (s *scenario) use(c *harness.Child, tool, input string, act func(dir string)) {
	c.Use(tool, s.encode(s.input([]string{input})), func() string {
		act(cmp.Or(c.Directory, s.open.Directory))
		return "ok"
	})
}

func (s *scenario) fault(args []string) hostabi.Fault {
	status := s.number(args[0])
	kinds := map[int]string{400: "provider.invalid-request", 401: "provider.auth", 429: "provider.rate-limit"}
	return hostabi.Fault{Type: cmp.Or(kinds[status], "provider.internal"), Status: status, Message: s.text(args[1])}
}
