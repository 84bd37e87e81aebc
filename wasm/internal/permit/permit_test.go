package permit

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness/machine"
)

var v1, v2 = DialectOf(hostabi.TraitsOf("1")), DialectOf(hostabi.TraitsOf("2.2.5"))

// parse reads rules such as "shell git * allow; edit * deny".
func parse(list string) (rules []hostabi.Rule) {
	for item := range strings.SplitSeq(list, ";") {
		if words := strings.Fields(item); len(words) > 0 {
			last := len(words) - 1
			rules = append(rules, hostabi.Rule{Action: words[0], Resource: strings.Join(words[1:last], " "), Effect: hostabi.Verdict(words[last])})
		}
	}
	return rules
}

// stock is a session of one of opencode's own agents.
func stock(agent, sessionRules string) *hostabi.Parent {
	const env = "read *.env ask; read *.env.* ask; read *.env.example allow;"
	return &hostabi.Parent{Agent: agent, Rules: parse(sessionRules), Agents: []hostabi.AgentInfo{
		{ID: "build", Rules: parse("* * allow; external_directory * ask;" + env)},
		{ID: "plan", Rules: parse("* * allow;" + env + "edit * deny; edit plans/* allow")},
		{ID: "general", Rules: parse("* * allow;" + env + "todowrite * deny")},
		{ID: "explore", Rules: parse("* * deny; shell * allow; grep * allow; read * allow;" + env + "external_directory * allow")},
	}}
}

func tools(names ...string) [][]string { return [][]string{names} }

func TestForChild(t *testing.T) {
	for _, c := range []struct {
		name    string
		dialect Dialect
		parent  *hostabi.Parent
		child   Child
		want    string // as rules, whose resources are values
		hidden  string
	}{
		{"no child starts agents or asks", v2, stock("build", "workflow * allow"), Child{Agent: "build"},
			"shell ls allow; read .env ask; read .env.example allow",
			"workflow workflow_control workflow_status workflow_stop workflow_save_run workflow_submit question subagent plan_enter plan_exit"},
		{"v1 names", v1, stock("build", ""), Child{ToolLists: tools("shell", "Task")}, "bash ls allow", "task read"},
		{"plan mode carries through", v2, stock("plan", ""), Child{Agent: "general"}, "edit a.go deny; edit plans/a allow; shell ls allow", "todowrite"},
		{"an ask does not lift a deny", v2, stock("build", "edit * ask"), Child{Agent: "explore"}, "edit a deny; external_directory /x/* ask", "edit"},
		{"a session's allow does not lift a deny", v2, stock("build", "edit docs/* allow"), Child{Agent: "explore"}, "edit docs/a deny", "edit"},
		{"a list grants nothing", v2, stock("build", "shell * deny"), Child{ToolLists: tools("Bash", "Read", "workflow")},
			"read a allow; read .env ask; external_directory /x/* ask; doom_loop x allow", "shell edit grep execute workflow"},
		{"an empty list leaves only the answer", v2, stock("build", "* * deny"), Child{ToolLists: tools(), Submit: true}, "workflow_submit x allow", "read shell"},
		{"lists intersect", v2, stock("build", ""), Child{ToolLists: [][]string{{"Read", "Grep"}, {"grep", "WebSearch"}}}, "grep x allow", "read websearch"},
		{"scoped entries", v2, stock("build", "shell *--force* deny"), Child{ToolLists: tools("Bash(git push:*)")},
			"shell git push allow; shell git push -u allow; shell git push --force deny; shell rm x deny", "read"},
		{"MCP names", v2, stock("build", "gh_delete * deny"), Child{ToolLists: tools("mcp__gh", "mcp__my.db__query", "exa")},
			"gh_list x allow; my_db_query x allow; exa_search x allow", "gh_delete my_db_drop"},
		{"taking away", v2, stock("build", ""), Child{ToolLists: tools("*", "!Write", "!Bash(rm:*)")}, "shell ls allow; shell rm a deny; gh_list x allow", "edit"},
		{"a scope without a prefix", v2, stock("build", ""), Child{ToolLists: tools("Edit(./docs/*)")}, "edit docs/a allow; edit a.go deny", ""},
		{"what a list denies is hidden behind any rule", v2, stock("build", "* secret deny"), Child{ToolLists: tools("*", "!gh_delete")}, "gh_list x allow", "gh_delete"},
		{"the parent's own agent keeps the session's exception", v2, stock("plan", "edit docs/* allow"), Child{Agent: "plan"}, "edit docs/a allow; edit a.go deny", ""},
		{"one that never asks", v2, stock("build", ""), Child{NeverAsks: true}, "read .env deny; external_directory /x/* deny; read a allow", ""},
		{"a fence on v2", v2, stock("build", ""), Child{Fence: v2.Fence("/data/w", "/p")},
			"edit /p/a deny; edit a allow; read /p/a allow", "opencode_session_move opencode_worktree_remove"},
		{"a fence on v1", v1, stock("build", ""), Child{Fence: v1.Fence("/data/w", "/p")}, "edit ../../p/a deny; edit a allow", ""},
		{"a fence on another drive", v1, stock("build", ""), Child{Fence: v1.Fence("C:/data/w", "D:/p")}, "edit D:/p/a deny; edit a allow", ""},
		{"no fence", v2, stock("build", ""), Child{}, "opencode_session_move x allow", ""},
	} {
		rules := ForChild(c.dialect, c.parent, c.child)
		for _, want := range parse(c.want) {
			if got := Evaluate(rules, want.Action, want.Resource); got != want.Effect || got != hostabi.Deny && hides(rules, want.Action) {
				t.Errorf("%s: %v is %s by %v", c.name, want, got, rules)
			}
		}
		for action := range strings.FieldsSeq(c.hidden) {
			if !hides(rules, action) {
				t.Errorf("%s: %s is offered by %v", c.name, action, rules)
			}
		}
	}
}

func TestHidden(t *testing.T) {
	for _, c := range []struct {
		child           Child
		hidden, offered string
	}{
		{Child{}, "workflow workflow_submit subagent question", "read write shell execute"},
		{Child{ToolLists: tools("Edit", "Bash(ls)"), Submit: true}, "write read execute", "edit apply_patch shell workflow_submit"},
		{Child{ToolLists: tools("*", "!Grep", "!Bash(rm:*)")}, "grep", "read shell"},
		{Child{ToolLists: tools("Read", "!Bash(rm:*)")}, "shell", "read"},
	} {
		hidden := Hidden(v2, c.child)
		for tool := range strings.FieldsSeq(c.hidden + " " + c.offered) {
			if want := slices.Contains(strings.Fields(c.hidden), tool); slices.Contains(hidden, tool) != want {
				t.Errorf("%+v: %s hidden should be %v", c.child, tool, want)
			}
		}
	}
}

func TestEffectOf(t *testing.T) {
	for tool, want := range map[string]Effect{
		"read": ReadOnly, "workflow_submit": ReadOnly, "write": Edits, "apply_patch": Edits, "bash": Unknown, "execute": Unknown, "gh_list": Unknown,
	} {
		if got := EffectOf(tool); got != want {
			t.Errorf("%s is %d, want %d", tool, got, want)
		}
	}
}

func TestMisspelt(t *testing.T) {
	for entry, want := range map[string]string{
		"Raed": "read", "!grpe": "grep", "Bsah(ls)": "bash", "Read": "", "Bash": "", "github": "", "rea*": "", "read_": "", "bread": "",
	} {
		if got := v2.Misspelt(entry); got != want {
			t.Errorf("%s is taken for %q, want %q", entry, got, want)
		}
	}
}

func TestToRead(t *testing.T) {
	rules := parse("* * allow; external_directory * ask; external_directory /open/* allow; external_directory /shut/* deny; read secret/* deny; read *.env ask")
	for _, c := range []struct {
		dialect             Dialect
		project, file, want string
	}{
		{v2, "/p", "/p/a.js", "[]"},
		{v2, "/p", "/runs/s/a.js", "[]"},
		{v2, "/p", "/open/deep/a.js", "[]"},
		{v2, "/p", "/p2/a.js", "[{external_directory /p2/*}]"},
		{v2, "/", "/x/a.env", "[{external_directory /x/*} {read /x/a.env}]"},
		{v1, "/p", "/x/a.env", "[{external_directory /x/*} {read ../x/a.env}]"},
		{v2, "/p", "/p/a.env", "[{read ../a.env}]"},
		{v2, "/p", "/shut/a.js", "external_directory permission denies /shut/*"},
		{v2, "/p", "/p/sub/secret/a.js", "read permission denies secret/a.js"},
		{v1, "/p", "/p/secret/a.js", "read permission denies secret/a.js"},
	} {
		s := Session{Rules: rules, Dialect: c.dialect, Disk: machine.NewMemory().File, Project: c.project, Directory: "/p/sub"}
		_, asks, err := s.ToRead(c.file, "/runs/s")
		got := strings.ReplaceAll(fmt.Sprint(asks), " false", "")
		if err != nil {
			got = err.Error()
		}
		if !strings.HasSuffix(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.file, got, c.want)
		}
	}
}

func TestCheckPath(t *testing.T) {
	for _, path := range []string{`\\host\share\a.js`, "//host/a.js", `/\host/a`, `\\.\pipe\x`, `\\?\C:\a.js`, `\??\C:\a`, "NUL", `dir\com1`, "/dev/zero", "/tmp/../dev/stdin", "a\x00.js"} {
		if err := CheckPath(path); err == nil || !strings.Contains(err.Error(), " is a ") {
			t.Errorf("%q is not refused as what it is: %v", path, err)
		}
	}
	for _, path := range []string{"a.js", `C:\a b\a.js`, "/developer/a.js", "dev/a.js", "/dev/shm/a.js", "console.js", "a//b.js"} {
		if err := CheckPath(path); err != nil {
			t.Error(err)
		}
	}
}
